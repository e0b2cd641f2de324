/* Follows the prelude. Each part is there only for a plan that asks for it. */

/* `Plan.job_memory` is "constant" or "global", so `job` is a pointer into a buffer. */
#ifdef JOB_MEMORY
#undef SEARCH_ARGS
#undef SETUP_ARGS
#define SEARCH_ARGS JOB_MEMORY const Job *job, const ulong first, const uint count, const ulong target, __global Results *results
#define SETUP_ARGS JOB_MEMORY const Job *job, const uint first, const uint count
#endif

#ifdef SOLUTION_WORDS
/* Like `report`. The caller writes the solution's SOLUTION_WORDS words to the address that it returns. */
INLINE __global uint *report_solution(__global Results *results, uint offset, ulong prefix)
{
    const uint slot = min(atomic_inc(&results->count), (uint)HIT_CAPACITY);
    if (slot < HIT_CAPACITY) {
        results->hits[slot].offset = offset;
        results->hits[slot].header = 0;
        results->hits[slot].prefix = prefix;
    }
    /* One spare slot after the others takes the solutions that do not fit. */
    return (__global uint *)(results + 1) + slot * SOLUTION_WORDS;
}
#endif
