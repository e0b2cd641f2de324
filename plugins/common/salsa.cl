/* The Salsa20 and ChaCha cores. `one` is 1, from an argument: see multiply_add. */

INLINE uint arx_add(uint a, uint b, uint one) { return FAST_NVIDIA ? multiply_add(a, one, b) : a + b; }

INLINE void salsa_quarter(uint x[16], const int a, const int b, const int c, const int d, uint one)
{
    x[b] ^= rotl(arx_add(x[a], x[d], one), 7);
    x[c] ^= rotl(arx_add(x[b], x[a], one), 9);
    x[d] ^= rotl(arx_add(x[c], x[b], one), 13);
    x[a] ^= rotl(arx_add(x[d], x[c], one), 18);
}

INLINE void salsa_double_round(uint x[16], uint one)
{
    UNROLL for (int i = 0; i < 4; i++) salsa_quarter(x, 5 * i, (5 * i + 4) % 16, (5 * i + 8) % 16, (5 * i + 12) % 16, one);
    UNROLL for (int i = 0; i < 4; i++)
        salsa_quarter(x, 5 * i, 4 * i + (i + 1) % 4, 4 * i + (i + 2) % 4, 4 * i + (i + 3) % 4, one);
}

INLINE void chacha_quarter(uint x[16], const int a, const int b, const int c, const int d, uint one)
{
    x[a] = arx_add(x[a], x[b], one);
    x[d] = rotl(x[d] ^ x[a], 16);
    x[c] = arx_add(x[c], x[d], one);
    x[b] = rotl(x[b] ^ x[c], 12);
    x[a] = arx_add(x[a], x[b], one);
    x[d] = rotl(x[d] ^ x[a], 8);
    x[c] = arx_add(x[c], x[d], one);
    x[b] = rotl(x[b] ^ x[c], 7);
}

INLINE void chacha_double_round(uint x[16], uint one)
{
    UNROLL for (int i = 0; i < 4; i++) chacha_quarter(x, i, 4 + i, 8 + i, 12 + i, one);
    UNROLL for (int i = 0; i < 4; i++) chacha_quarter(x, i, 4 + (i + 1) % 4, 8 + (i + 2) % 4, 12 + (i + 3) % 4, one);
}

/* block = core(block ^ other), the step of scrypt's BlockMix. */
INLINE void arx_mix(uint block[16], const uint other[16], const bool chacha, const int rounds, uint one)
{
    uint x[16];
    UNROLL for (int i = 0; i < 16; i++) x[i] = block[i] ^= other[i];
    UNROLL_BY(ROUND_UNROLL) for (int round = 0; round < rounds; round += 2) {
        if (chacha) chacha_double_round(x, one);
        else salsa_double_round(x, one);
    }
    UNROLL for (int i = 0; i < 16; i++) block[i] = arx_add(x[i], block[i], one);
}
