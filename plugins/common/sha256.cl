/* SHA-256 (FIPS 180-4), on big-endian words. */

__constant static const uint SHA256_K[64] = {
    0x428a2f98, 0x71374491, 0xb5c0fbcf, 0xe9b5dba5, 0x3956c25b, 0x59f111f1, 0x923f82a4, 0xab1c5ed5,
    0xd807aa98, 0x12835b01, 0x243185be, 0x550c7dc3, 0x72be5d74, 0x80deb1fe, 0x9bdc06a7, 0xc19bf174,
    0xe49b69c1, 0xefbe4786, 0x0fc19dc6, 0x240ca1cc, 0x2de92c6f, 0x4a7484aa, 0x5cb0a9dc, 0x76f988da,
    0x983e5152, 0xa831c66d, 0xb00327c8, 0xbf597fc7, 0xc6e00bf3, 0xd5a79147, 0x06ca6351, 0x14292967,
    0x27b70a85, 0x2e1b2138, 0x4d2c6dfc, 0x53380d13, 0x650a7354, 0x766a0abb, 0x81c2c92e, 0x92722c85,
    0xa2bfe8a1, 0xa81a664b, 0xc24b8b70, 0xc76c51a3, 0xd192e819, 0xd6990624, 0xf40e3585, 0x106aa070,
    0x19a4c116, 0x1e376c08, 0x2748774c, 0x34b0bcb5, 0x391c0cb3, 0x4ed8aa4a, 0x5b9cca4f, 0x682e6ff3,
    0x748f82ee, 0x78a5636f, 0x84c87814, 0x8cc70208, 0x90befffa, 0xa4506ceb, 0xbef9a3f7, 0xc67178f2,
};

#define SHA256_IV {0x6a09e667, 0xbb67ae85, 0x3c6ef372, 0xa54ff53a, 0x510e527f, 0x9b05688c, 0x1f83d9ab, 0x5be0cd19}

INLINE uint sha256_sum0(uint x) { return rotr(x, 2) ^ rotr(x, 13) ^ rotr(x, 22); }
INLINE uint sha256_sum1(uint x) { return rotr(x, 6) ^ rotr(x, 11) ^ rotr(x, 25); }
INLINE uint sha256_sigma0(uint x) { return rotr(x, 7) ^ rotr(x, 18) ^ x >> 3; }
INLINE uint sha256_sigma1(uint x) { return rotr(x, 17) ^ rotr(x, 19) ^ x >> 10; }
INLINE uint sha256_choose(uint e, uint f, uint g) { return g ^ (e & (f ^ g)); }
INLINE uint sha256_majority(uint a, uint b, uint c) { return (a & b) | (c & (a | b)); }

#ifndef SHA256_UNROLL
#define SHA256_UNROLL 1 /* 4 lets the compiler work out constant words, for four times the code */
#endif

/* Adds one block to `state`, and overwrites the block. */
INLINE void sha256_compress(uint state[8], uint w[16])
{
    uint s[8];
    UNROLL for (int j = 0; j < 8; j++) s[j] = state[j];
    UNROLL_BY(SHA256_UNROLL) for (int done = 0; done < 64; done += 16) {
        if (done) {
            UNROLL for (int i = 0; i < 16; i++)
                w[i] += sha256_sigma0(w[(i + 1) % 16]) + w[(i + 9) % 16] + sha256_sigma1(w[(i + 14) % 16]);
        }
        UNROLL for (int i = 0; i < 16; i++) {
            const uint t = s[7] + SHA256_K[done + i] + w[i] + sha256_choose(s[4], s[5], s[6]) + sha256_sum1(s[4]);
            UNROLL for (int j = 7; j > 0; j--) s[j] = s[j - 1];
            s[4] += t;
            s[0] = t + sha256_majority(s[1], s[2], s[3]) + sha256_sum0(s[1]);
        }
    }
    UNROLL for (int j = 0; j < 8; j++) state[j] += s[j];
}

/* Ends a message of `bytes` in all, whose last `words` (at most 13) are at the start of `w`. */
INLINE void sha256_finish(uint state[8], uint w[16], const int words, const uint bytes)
{
    UNROLL for (int i = 0; i < 15; i++) w[i] = i < words ? w[i] : i == words ? 0x80000000 : 0;
    w[15] = 8 * bytes;
    sha256_compress(state, w);
}

/* The top 64 bits of a digest that is read as a little-endian number. */
INLINE ulong sha256_top(const uint state[8]) { return upsample(swap_bytes(state[7]), swap_bytes(state[6])); }
