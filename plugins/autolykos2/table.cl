/* Builds a block's table. An element is stored as a little-endian number of 32 bytes, ready to be added. */

#include "dag.cl"
#include "blake2b.cl"

KERNEL build_table(SETUP_ARGS, DAG_ARGS, const uint height)
{
    if (get_global_id(0) >= count) return;
    const uint index = first + get_global_id(0);
    ulong h[8], m[16];
    blake2b_start(h);
    /* The input is the index and the height, and then the numbers from 0 to 1023. */
    UNROLL_BY(1) for (uint block = 0; block <= 64; block++) {
        const bool last = block == 64;
        UNROLL for (uint i = 1; i < 16; i++) m[i] = upsample(last ? 0 : swap_bytes(16 * block + i - 1), 0u);
        m[0] = block ? upsample(swap_bytes(16 * block - 1), 0u) : upsample(swap_bytes(height), swap_bytes(index));
        blake2b_compress(h, m, 128 * block + (last ? 8 : 128), last);
    }
    __global uint4 *element = dag_page(index, job.part_pages, DAG_PARTS);
    element[0] = as_uint4((ulong2)(big_endian(h[3]), big_endian(h[2])));
    element[1] = as_uint4((ulong2)(big_endian(h[1]), big_endian(h[0] & ~255UL)));
}
