/* BLAKE3's compression function, without a key. */

#define CHUNK_START 1
#define CHUNK_END 2
#define PARENT 4
#define ROOT 8

INLINE void blake3_start(uint value[8])
{
    const uint iv[8] = {0x6a09e667, 0xbb67ae85, 0x3c6ef372, 0xa54ff53a, 0x510e527f, 0x9b05688c, 0x1f83d9ab, 0x5be0cd19};
    UNROLL for (int i = 0; i < 8; i++) value[i] = iv[i];
}

INLINE void blake3_half_mix(uint v[16], const int i, uint word, const uint far, const uint near)
{
    const int a = i % 4, turn = i / 4, b = 4 + (a + turn) % 4, c = 8 + (a + 2 * turn) % 4, d = 12 + (a + 3 * turn) % 4;
    v[a] += v[b] + word;
    v[d] = rotr(v[d] ^ v[a], far);
    v[c] += v[d];
    v[b] = rotr(v[b] ^ v[c], near);
}

INLINE void blake3_compress(uint value[8], const uint block[16], uint chunk, uint length, uint flags)
{
    uint v[16], m[16];
    blake3_start(v + 8);
    UNROLL for (int i = 0; i < 8; i++) v[i] = value[i];
    v[12] = chunk, v[13] = 0, v[14] = length, v[15] = flags;
    UNROLL for (int i = 0; i < 16; i++) m[i] = block[i];
    UNROLL_BY(BLAKE3_UNROLL) for (int round = 0; round < 7; round++) {
        UNROLL for (int i = 0; i < 8; i++) {
            blake3_half_mix(v, i, m[2 * i], 16, 12);
            blake3_half_mix(v, i, m[2 * i + 1], 8, 7);
        }
        const uint next[16] = {m[2], m[6], m[3], m[10], m[7], m[0], m[4], m[13], m[1], m[11], m[12], m[5], m[9], m[14], m[15], m[8]};
        UNROLL for (int i = 0; i < 16; i++) m[i] = next[i];
    }
    UNROLL for (int i = 0; i < 8; i++) value[i] = v[i] ^ v[8 + i];
}
