/* NeoScrypt's memory-hard middle: scrypt's ROMix with N = 128 and r = 2, once with ChaCha and once with Salsa. */

#define ROWS 128
#define ROW_VECTORS 16
#include "scratch.cl"

INLINE void block_mix(uint x[64], const bool chacha, uint one)
{
    UNROLL for (int i = 0; i < 4; i++) arx_mix(x + 16 * i, x + 16 * ((i + 3) % 4), chacha, 20, one);
    UNROLL for (int i = 16; i < 32; i++) {
        const uint second = x[i];
        x[i] = x[i + 16];
        x[i + 16] = second;
    }
}

INLINE void ro_mix(uint x[64], __global uint4 *scratch, __local uint4 *tile, const bool chacha, uint one)
{
    scratch = crew_scratch(scratch);
    tile = crew_tile(tile);
    /* One loop for both halves keeps the code within the instruction cache. */
    UNROLL_BY(1) for (uint step = 0; step < 2 * ROWS; step++) {
        if (step < ROWS) write_row(scratch, tile, step, x);
        else xor_row(scratch, tile, x[48] % ROWS, x);
        block_mix(x, chacha, one);
    }
}
