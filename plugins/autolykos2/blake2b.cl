/* BLAKE2b with a digest of 32 bytes. */

#define BLAKE2B_IV { \
    0x6a09e667f3bcc908UL, 0xbb67ae8584caa73bUL, 0x3c6ef372fe94f82bUL, 0xa54ff53a5f1d36f1UL, \
    0x510e527fade682d1UL, 0x9b05688c2b3e6c1fUL, 0x1f83d9abfb41bd6bUL, 0x5be0cd19137e2179UL}

/* Each round's order of the message words, a hex digit to a word, from the left. */
#define BLAKE2B_ORDERS { \
    0x0123456789abcdefUL, 0xea489fd61c02b753UL, 0xb8c052fdae367194UL, 0x7931dcbe265a40f8UL, 0x905724afe1bc683dUL, \
    0x2c6a0b834d75fe19UL, 0xc51fed4a0763928bUL, 0xdb7ec13950f4862aUL, 0x6fe9b308c2d714a5UL, 0xa2847615fb9e3cd0UL}

INLINE void blake2b_start(ulong h[8])
{
    const ulong iv[8] = BLAKE2B_IV;
    UNROLL for (int i = 0; i < 8; i++) h[i] = iv[i];
    h[0] ^= 0x01010020;
}

INLINE void blake2b_mix(ulong *a, ulong *b, ulong *c, ulong *d, ulong x, ulong y)
{
    *a += *b + x;
    *d = as_ulong(as_uint2(*d ^ *a).yx);
    *c += *d;
    *b = rotl64(*b ^ *c, 40);
    *a += *b + y;
    *d = rotl64(*d ^ *a, 48);
    *c += *d;
    *b = rotl64(*b ^ *c, 1);
}

/* `bytes` counts the input up to the end of this block. */
INLINE void blake2b_compress(ulong h[8], const ulong m[16], uint bytes, bool last)
{
    const ulong iv[8] = BLAKE2B_IV, orders[10] = BLAKE2B_ORDERS;
    ulong v[16];
    UNROLL for (int i = 0; i < 8; i++) {
        v[i] = h[i];
        v[8 + i] = iv[i];
    }
    v[12] ^= bytes;
    v[14] = last ? ~v[14] : v[14];
    UNROLL for (int round = 0; round < 12; round++) {
        UNROLL for (int step = 0; step < 8; step++) {
            const int column = step % 4, slant = step / 4;
            const uint pair = orders[round % 10] >> (56 - 8 * step) & 255;
            blake2b_mix(v + column, v + 4 + (column + slant) % 4, v + 8 + (column + 2 * slant) % 4,
                        v + 12 + (column + 3 * slant) % 4, m[pair / 16], m[pair % 16]);
        }
    }
    UNROLL for (int i = 0; i < 8; i++) h[i] ^= v[i] ^ v[8 + i];
}

/* The hash of at most one block, which is padded with zeros. */
INLINE void blake2b(ulong h[8], const ulong m[16], uint bytes)
{
    blake2b_start(h);
    blake2b_compress(h, m, bytes, true);
}

INLINE ulong big_endian(ulong x) { return upsample(swap_bytes(x), swap_bytes(x >> 32)); }
