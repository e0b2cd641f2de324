/* Ethash's dataset builder, under a plan whose jobs lie in global memory. */

#undef SETUP_ARGS
#define SETUP_ARGS __global const Job *stored_job, const uint first, const uint count
#define job (*stored_job)

#include "dag.cl"
