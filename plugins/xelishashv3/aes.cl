/* One AES round. It runs twice in a hash, so the S-box is computed instead of stored. */

INLINE uint times_two(uint x) { return (x << 1 ^ (x >> 7) * 0x1b) & 0xff; }

INLINE uint field_product(uint x, uint y)
{
    uint product = 0;
    for (; y; y >>= 1, x = times_two(x)) product ^= (y & 1) * x;
    return product;
}

INLINE uint substitute(uint x)
{
    uint inverse = 1;
    UNROLL_BY(1) for (int i = 0; i < 7; i++) {
        x = field_product(x, x);
        inverse = field_product(inverse, x);
    }
    const uint spread = inverse * 0x101;
    return (inverse ^ spread >> 4 ^ spread >> 5 ^ spread >> 6 ^ spread >> 7 ^ 0x63) & 0xff;
}

/* The XOR of the two halves of the round's output, before the key is added. */
INLINE ulong folded_aes_round(ulong low, ulong high)
{
    ulong folded = 0;
    UNROLL_BY(1) for (uint i = 0; i < 16; i++) {
        const uint row = i % 4, column = (i / 4 - row) % 4;
        const uint x = substitute((i < 8 ? low : high) >> i % 8 * 8 & 0xff), twice = times_two(x);
        const ulong mixed = twice | x << 8 | x << 16 | (twice ^ x) << 24;
        folded ^= (ulong)(uint)((mixed << 32 | mixed) >> (32 - 8 * row)) << column % 2 * 32;
    }
    return folded;
}
