/* NeoScrypt's FastKDF: 32 rounds of keyed BLAKE2s that wander over two rings of 256 bytes, the password and the
 * salt. Rings are read at any byte, so they live in local memory. */

#define BLAKE2S_IV {0x6a09e667, 0xbb67ae85, 0x3c6ef372, 0xa54ff53a, 0x510e527f, 0x9b05688c, 0x1f83d9ab, 0x5be0cd19}

INLINE void blake2s_compress(uint h[8], const uint m[16], const uint length, const bool last, uint one)
{
    /* Each round's order of the message words, as hex digits. */
    const ulong orders[10] = {
        0x0123456789abcdef, 0xea489fd61c02b753, 0xb8c052fdae367194, 0x7931dcbe265a40f8, 0x905724afe1bc683d,
        0x2c6a0b834d75fe19, 0xc51fed4a0763928b, 0xdb7ec13950f4862a, 0x6fe9b308c2d714a5, 0xa2847615fb9e3cd0,
    };
    const uint iv[8] = BLAKE2S_IV;
    uint v[16];
    UNROLL for (int i = 0; i < 16; i++) v[i] = i < 8 ? h[i] : iv[i - 8];
    v[12] ^= length;
    if (last) v[14] = ~v[14];
    UNROLL for (int round = 0; round < 10; round++) {
        UNROLL for (int step = 0; step < 16; step++) {
            const int i = step / 2 % 4, slant = step / 8, word = orders[round] >> (60 - 4 * step) & 15;
            const int a = i, b = 4 + (i + slant) % 4, c = 8 + (i + 2 * slant) % 4, d = 12 + (i + 3 * slant) % 4;
            /* The first block is the key, whose second half is zero. */
            v[a] = arx_add(v[b], last || word < 8 ? arx_add(m[word], v[a], one) : v[a], one);
            v[d] = rotr(v[d] ^ v[a], step % 2 ? 8 : 16);
            v[c] = arx_add(v[c], v[d], one);
            v[b] = rotr(v[b] ^ v[c], step % 2 ? 7 : 12);
        }
    }
    UNROLL for (int i = 0; i < 8; i++) h[i] ^= v[i] ^ v[i + 8];
}

/* The password ring is the header over and over, the same for a whole work-group but for the nonce: each entry
 * is a word, and a mask of where the nonce goes. It runs on past its end, so that reads need not wrap. */
#define PASSWORD_WORDS (64 + 16)

INLINE void fill_password(__local uint2 *password, const uint header[19])
{
    if (get_local_id(0) == 0) {
        UNROLL for (int i = 0; i < PASSWORD_WORDS; i++)
            password[i] = i % 64 % 20 == 19 ? (uint2)(0, ~0u) : (uint2)(header[i % 64 % 20], 0);
    }
    barrier(CLK_LOCAL_MEM_FENCE);
}

INLINE uint password_word(__local const uint2 *password, uint i, uint nonce)
{
    const uint2 entry = password[i];
    return entry.x | (entry.y & nonce);
}

/* Salt rings are interleaved by word, so that lanes never share a bank. */
#define SALT(i) salt[(i) % 64 * WORK_GROUP]

INLINE uint salt_word(__local const uint *salt, uint position, uint i)
{
    return funnel_right(SALT(position / 4 + i), SALT(position / 4 + i + 1), position % 4 * 8);
}

/* Stirs the salt, and returns the position from which the output is read. */
INLINE uint fastkdf(__local const uint2 *password, __local uint *salt, uint nonce, uint one)
{
    uint position = 0;
    UNROLL_BY(1) for (int round = 0; round < 32; round++) {
        uint h[8] = BLAKE2S_IV, m[16], at = position / 4;
        h[0] ^= 0x01012020; /* a key and a digest of 32 bytes */
        UNROLL for (int i = 0; i < 8; i++) m[i] = salt_word(salt, position, i);
        blake2s_compress(h, m, 64, false, one);
        UNROLL for (int i = 0; i < 16; i++)
            m[i] = funnel_right(password_word(password + at, i, nonce), password_word(password + at, i + 1, nonce), position % 4 * 8);
        blake2s_compress(h, m, 128, true, one);

        uint sums = 0;
        UNROLL for (int i = 0; i < 8; i++) sums += (h[i] & 0x00ff00ff) + (h[i] >> 8 & 0x00ff00ff);
        position = (sums + (sums >> 16)) & 0xff;
        /* Shifting left by 0 to 3 bytes is shifting right by the rest of a word, from one word earlier. */
        at = (position + 255) / 4 + 1;
        UNROLL for (int i = -1; i < 8; i++)
            SALT(at + i) ^= funnel_right(i < 0 ? 0 : h[i], i < 7 ? h[i + 1] : 0, -position % 4 * 8);
    }
    return position;
}
