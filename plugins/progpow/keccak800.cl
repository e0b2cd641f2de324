/* Keccak-f[800], with lanes at [x + 5 * y]. Its constants are those of Keccak-f[1600], cut to 32 bits. */

#include "keccak.cl"

INLINE void keccak800_round(uint a[25], uint round)
{
    const uint rotations[25] = KECCAK_ROTATIONS;
    uint column[5] = {0}, b[5][5];
    UNROLL for (int i = 0; i < 25; i++) column[i % 5] ^= a[i];
    UNROLL for (int y = 0; y < 5; y++) {
        UNROLL for (int x = 0; x < 5; x++) {
            const uint word = a[x + 5 * y] ^ column[(x + 4) % 5] ^ rotl(column[(x + 1) % 5], 1);
            b[(2 * x + 3 * y) % 5][y] = x + y ? rotl(word, rotations[x + 5 * y] % 32) : word;
        }
    }
    UNROLL for (int i = 0; i < 25; i++) a[i] = b[i / 5][i % 5] ^ (~b[i / 5][(i + 1) % 5] & b[i / 5][(i + 2) % 5]);
    a[0] ^= (uint)KECCAK_ROUND_CONSTANTS[round];
}

/* Fills the state after its first `words` with `padding`, and permutes it. */
INLINE void keccak800(uint a[25], const int words, const uint padding[])
{
    /* With a loop that starts at `words`, clang keeps the state in memory. */
    UNROLL for (int i = 0; i < 25; i++) {
        if (i >= words) a[i] = padding[i - words];
    }
    UNROLL_BY(1) for (uint round = 0; round < 21; round++) keccak800_round(a, round);
    keccak800_round(a, 21);
}
