/* The Salsa20 and ChaCha cores. `one` is 1, from an argument: see multiply_add. */

INLINE uint arx_add(uint a, uint b, uint one) { return FAST_NVIDIA && MULTIPLIER_ADDS ? multiply_add(a, one, b) : a + b; }

INLINE uint arx_xor_rotated(uint x, uint y, const uint bits, const bool wide, uint one)
{
#if FAST_NVIDIA
    if (wide) {
        ulong product;
        asm("mul.wide.u32 %0, %1, %2;" : "=l"(product) : "r"(y), "r"(one << bits));
        return x ^ (uint)product ^ (uint)(product >> 32);
    }
#endif
    return x ^ rotl(y, bits);
}

INLINE void salsa_quarter(uint x[16], const int a, const int b, const int c, const int d, const int wide, uint one)
{
    x[b] = arx_xor_rotated(x[b], arx_add(x[a], x[d], one), 7, wide & 1, one);
    x[c] = arx_xor_rotated(x[c], arx_add(x[b], x[a], one), 9, wide & 2, one);
    x[d] = arx_xor_rotated(x[d], arx_add(x[c], x[b], one), 13, wide & 4, one);
    x[a] = arx_xor_rotated(x[a], arx_add(x[d], x[c], one), 18, wide & 8, one);
}

INLINE void salsa_double_round(uint x[16], uint one)
{
    UNROLL for (int i = 0; i < 4; i++) salsa_quarter(x, 5 * i, (5 * i + 4) % 16, (5 * i + 8) % 16, (5 * i + 12) % 16, WIDE >> 4 * i, one);
    UNROLL for (int i = 0; i < 4; i++)
        salsa_quarter(x, 5 * i, 4 * i + (i + 1) % 4, 4 * i + (i + 2) % 4, 4 * i + (i + 3) % 4, WIDE >> 4 * i, one);
}

INLINE void chacha_quarter(uint x[16], const int a, const int b, const int c, const int d, const int wide, uint one)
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
    UNROLL for (int i = 0; i < 4; i++) chacha_quarter(x, i, 4 + i, 8 + i, 12 + i, WIDE >> 4 * i, one);
    UNROLL for (int i = 0; i < 4; i++) chacha_quarter(x, i, 4 + (i + 1) % 4, 8 + (i + 2) % 4, 12 + (i + 3) % 4, WIDE >> 4 * i, one);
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
