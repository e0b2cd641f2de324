/* Keccak-f[1600], with lanes at [x + 5 * y]. */

__constant static const ulong KECCAK_ROUND_CONSTANTS[24] = {
    0x0000000000000001, 0x0000000000008082, 0x800000000000808a, 0x8000000080008000, 0x000000000000808b,
    0x0000000080000001, 0x8000000080008081, 0x8000000000008009, 0x000000000000008a, 0x0000000000000088,
    0x0000000080008009, 0x000000008000000a, 0x000000008000808b, 0x800000000000008b, 0x8000000000008089,
    0x8000000000008003, 0x8000000000008002, 0x8000000000000080, 0x000000000000800a, 0x800000008000000a,
    0x8000000080008081, 0x8000000000008080, 0x0000000080000001, 0x8000000080008008,
};

#define KECCAK_ROTATIONS {0, 1, 62, 28, 27, 36, 44, 6, 55, 20, 3, 10, 43, 25, 39, 41, 45, 15, 21, 8, 18, 2, 61, 56, 14}

INLINE void keccak_round(ulong a[25], ulong constant_)
{
    const uint rotations[25] = KECCAK_ROTATIONS;
    ulong parity[5], moved[25];
    UNROLL for (int x = 0; x < 5; x++) parity[x] = a[x] ^ a[x + 5] ^ a[x + 10] ^ a[x + 15] ^ a[x + 20];
    UNROLL for (int i = 0; i < 25; i++) {
        const int x = i % 5, y = i / 5;
        const ulong lane = a[i] ^ parity[(x + 4) % 5] ^ rotl64(parity[(x + 1) % 5], 1);
        moved[y + 5 * ((2 * x + 3 * y) % 5)] = i ? rotl64(lane, rotations[i]) : lane;
    }
    UNROLL for (int i = 0; i < 25; i++) {
        const int row = i - i % 5;
        a[i] = moved[i] ^ (~moved[row + (i + 1) % 5] & moved[row + (i + 2) % 5]);
    }
    a[0] ^= constant_;
}

/* Hashes the first `lanes` lanes of `a` in place, as Keccak-256 (a `rate` of 17) or Keccak-512 (9).
 * The last round stands apart so that the compiler drops the lanes that the caller does not read. */
INLINE void keccak(ulong a[25], const int lanes, const int rate)
{
    UNROLL for (int i = lanes; i < 25; i++) a[i] = i == lanes;
    a[rate - 1] ^= 1UL << 63;
    UNROLL_BY(1) for (int round = 0; round < 23; round++) keccak_round(a, KECCAK_ROUND_CONSTANTS[round]);
    keccak_round(a, KECCAK_ROUND_CONSTANTS[23]);
}
