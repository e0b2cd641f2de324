/* scrypt with r = 1 and p = 1. Only every GAP-th row is stored, and the others are worked out again when they
 * are wanted. Every work item of a launch runs, also past `count`: the plan has room. */

#define STEPS 1024
#define ROWS ((STEPS + GAP - 1) / GAP)
#define ROW_VECTORS 8

#include "pbkdf2.cl"
#include "salsa.cl"
#include "scratch.cl"

typedef struct { uint header[19], one; } Job; /* the header as big-endian words */

INLINE void block_mix(uint x[32], uint one)
{
    arx_mix(x, x + 16, false, 8, one);
    arx_mix(x + 16, x, false, 8, one);
}

INLINE void ro_mix(uint x[32], __global uint4 *scratch, __local uint4 *tile, uint one)
{
    UNROLL_BY(1) for (uint step = 0; step < STEPS; step++) {
        if (step % GAP == 0) write_row(scratch, tile, step / GAP, x);
        block_mix(x, one);
    }
    UNROLL_BY(1) for (uint step = 0; step < STEPS; step++) {
        const uint wanted = x[16] % STEPS;
        uint row[32] = {0};
        xor_row(scratch, tile, wanted / GAP, row);
        UNROLL_BY(1) for (uint behind = wanted % GAP; behind; behind--) block_mix(row, one);
        UNROLL for (int i = 0; i < 32; i++) x[i] ^= row[i];
        block_mix(x, one);
    }
}

KERNEL search(SEARCH_ARGS, __global uint4 *scratch)
{
    __local uint4 tile[TILE_VECTORS];
    const uint offset = get_global_id(0);
    uint header[20], x[32] = {0};
    copy_words(header, job.header, 19);
    header[19] = swap_bytes((uint)first + offset);
    const Hmac hmac = hmac_start(header);
    pbkdf2_expand(&hmac, header, x);
    ro_mix(x, crew_scratch(scratch), crew_tile(tile), job.one);
    const ulong top = pbkdf2_top(&hmac, x);
    if (top <= target && offset < count) report(results, offset, 0, top);
}
