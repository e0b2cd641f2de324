/* BLAKE3's compression function. */

#define CHUNK_START 1
#define CHUNK_END 2
#define PARENT 4
#define ROOT 8
#define KEYED 16
#define ONE_BLOCK (CHUNK_START | CHUNK_END | ROOT)
#define BLAKE3_ROUNDS 7
#define BLAKE3_IV \
    (uint8)(0x6A09E667, 0xBB67AE85, 0x3C6EF372, 0xA54FF53A, 0x510E527F, 0x9B05688C, 0x1F83D9AB, 0x5BE0CD19)

INLINE void split_words(uint8 value, uint *words)
{
    words[0] = value.s0, words[1] = value.s1, words[2] = value.s2, words[3] = value.s3;
    words[4] = value.s4, words[5] = value.s5, words[6] = value.s6, words[7] = value.s7;
}

/* Every block in Pearl is 64 bytes long, and every chunk number fits 32 bits. */
INLINE void blake3_start(uint *v, uint8 chain, uint chunk, uint flags)
{
    split_words(chain, v);
    split_words((uint8)(BLAKE3_IV.lo, chunk, 0, 64, flags), v + 8);
}

INLINE void blake3_mix(uint *v, const int a, const int b, const int c, const int d, uint x, uint y)
{
    v[a] += v[b] + x, v[d] = rotr(v[d] ^ v[a], 16);
    v[c] += v[d], v[b] = rotr(v[b] ^ v[c], 12);
    v[a] += v[b] + y, v[d] = rotr(v[d] ^ v[a], 8);
    v[c] += v[d], v[b] = rotr(v[b] ^ v[c], 7);
}

INLINE void blake3_round(uint *v, const uint *block, const int round)
{
    /* Hex digit i, from the left, is the word of the block that this round takes i-th. */
    const ulong order = round == 0 ? 0x0123456789ABCDEFUL : round == 1 ? 0x263A704D1BC59EF8UL
                      : round == 2 ? 0x34ACD27E6590BF81UL : round == 3 ? 0xA7C9E3DF40B25816UL
                      : round == 4 ? 0xCD9BFAE872530164UL : round == 5 ? 0x9EB58CF1D30A2647UL
                                   : 0xBF501986EA2C347DUL;
#define WORD(i) block[order >> (60 - 4 * (i)) & 15]
    UNROLL for (int i = 0; i < 4; i++)
        blake3_mix(v, i, 4 + i, 8 + i, 12 + i, WORD(2 * i), WORD(2 * i + 1));
    UNROLL for (int i = 0; i < 4; i++)
        blake3_mix(v, i, 4 + (i + 1) % 4, 8 + (i + 2) % 4, 12 + (i + 3) % 4, WORD(2 * i + 8), WORD(2 * i + 9));
#undef WORD
}

INLINE uint8 blake3_finish(const uint *v)
{
    return (uint8)(v[0] ^ v[8], v[1] ^ v[9], v[2] ^ v[10], v[3] ^ v[11],
                   v[4] ^ v[12], v[5] ^ v[13], v[6] ^ v[14], v[7] ^ v[15]);
}

INLINE uint8 compress(uint8 chain, const uint *block, uint chunk, uint flags)
{
    uint v[16];
    blake3_start(v, chain, chunk, flags);
    UNROLL for (int round = 0; round < BLAKE3_ROUNDS; round++)
        blake3_round(v, block, round);
    return blake3_finish(v);
}

INLINE uint8 compress_pair(uint8 chain, uint8 left, uint8 right, uint flags)
{
    uint block[16];
    split_words(left, block);
    split_words(right, block + 8);
    return compress(chain, block, 0, flags);
}
