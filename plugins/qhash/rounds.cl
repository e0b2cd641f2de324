/* Unrolled SHA-256 rounds that leave NVIDIA's logic pipe only the rotations and the logic.
 *
 * Additions go to the multiplier, as a * one + b. Each round's two outer rotations take their addition along in
 * the same instruction. In the first rounds of a block much is constant, and is left to the compiler. */

#include "sha256.cl"

INLINE uint add(uint a, uint b, const bool tuned, uint one)
{
    return FAST_NVIDIA && tuned ? multiply_add(a, one, b) : a + b;
}

/* b plus the XOR of x rotated right by three counts. */
INLINE uint add_rotations(uint x, const uint least, const uint middle, const uint most, uint b, const bool tuned)
{
#if FAST_NVIDIA
    if (tuned) {
        uint sum;
        asm("{ .reg .u32 rotated;  shf.l.wrap.b32 rotated, %1, %1, %2;  add.u32 %0, rotated, %3; }"
            : "=r"(sum) : "r"(x ^ rotr(x, middle - least) ^ rotr(x, most - least)), "r"(32 - least), "r"(b));
        return sum;
    }
#endif
    return (rotr(x, least) ^ rotr(x, middle) ^ rotr(x, most)) + b;
}

/* `input` is the round's constant plus its word of the schedule. */
INLINE void run_round(uint s[8], uint input, const bool tuned, uint one)
{
    uint t = add(sha256_choose(s[4], s[5], s[6]), add(s[7], input, tuned, one), tuned, one);
    t = add_rotations(s[4], 6, 11, 25, t, tuned);
    const uint a = add_rotations(s[0], 2, 13, 22, add(sha256_majority(s[0], s[1], s[2]), t, tuned, one), tuned);
    UNROLL for (int j = 7; j > 0; j--) s[j] = s[j - 1];
    s[4] = add(s[4], t, tuned, one);
    s[0] = a;
}

/* Word i of the schedule. Bit j of `varying` is set where word j depends on the nonce. The terms that do not are
 * summed first, so that they leave the nonce loop. */
INLINE uint schedule_word(const uint w[64], const int i, const ulong varying, uint one)
{
    const int distances[4] = {16, 7, 15, 2};
    const uint terms[4] = {w[i - 16], w[i - 7], sha256_sigma0(w[i - 15]), sha256_sigma1(w[i - 2])};
    uint word = 0, varying_terms = 0;
    UNROLL for (int pass = 0; pass < 2; pass++) {
        UNROLL for (int t = 0; t < 4; t++)
            if ((varying >> (i - distances[t]) & 1) == pass)
                word = add(terms[t], word, pass && varying_terms++, one);
    }
    return word;
}

/* Rounds `from` to 63, of which those before `plain` are not tuned. The first 16 words of `w` are the block. */
INLINE void run_block(uint s[8], uint w[64], const int from, const int plain, const ulong varying, uint one)
{
    UNROLL for (int i = from; i < 64; i++) {
        if (i >= 16) w[i] = schedule_word(w, i, varying, one);
        run_round(s, SHA256_K[i] + w[i], i >= plain, one);
    }
}
