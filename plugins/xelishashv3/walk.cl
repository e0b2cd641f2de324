/* The walk through each pad, one work item for each. A launch takes SLICE_STEPS steps. */

#include "pads.cl"
#include "arithmetic.cl"
#include "aes.cl"

/* The two halves of the text "xelishash-pow-v3". */
#define FOLDED_KEY (0x73616873696c6578UL ^ 0x33762d776f702d68UL)

typedef struct { ulong result, p, q; } Walk;

INLINE ulong turn_left(ulong x, uint bits) { return rotate(x, (ulong)(bits & 63)); }
INLINE ulong turn_right(ulong x, uint bits) { return turn_left(x, -bits); }

INLINE uint index_of(ulong x)
{
    x = (x ^ x >> 33) * 0xff51afd7ed558ccdUL;
    return ((x >> 32) * HALF_WORDS + mul_hi((uint)x, (uint)HALF_WORDS)) >> 32;
}

INLINE ulong murmur(ulong x)
{
    x = (x ^ x >> 55) * 0xff51afd7ed558ccdUL;
    x = (x ^ x >> 32) * 0xc4ceb9fe1a85ec53UL;
    return x ^ x >> 15;
}

INLINE ulong product_modulo(ulong x, ulong y, ulong modulus)
{
    return divide(wide(mul_hi(x, y), x * y), wide(0, modulus)).remainder;
}

INLINE ulong power_modulo(ulong base, ulong exponent, ulong modulus)
{
    ulong power = 1;
    UNROLL_BY(1) for (; exponent; exponent >>= 1) {
        if (exponent & 1) power = product_modulo(power, base, modulus);
        base = product_modulo(base, base, modulus);
    }
    return power;
}

KERNEL begin_pass(SEARCH_ARGS, global Walk *walks, PAD_ARGS, const uint pass)
{
    const uint hash = get_global_id(0);
    if (hash >= count) return;
    global const ulong *pad = PAD_OF(hash);
    Walk walk;
    if (pass == 0) {
        walk.p = WORD(PAD_WORDS - 1);
        walk.q = WORD(HALF_WORDS - 1) >> 32;
    } else {
        walk = walks[hash];
        walk.p = power_modulo(walk.p, walk.q, walk.result);
        walk.q = square_root(walk.result) * (HALF_WORDS + 1) * square_root(walk.p);
    }
    const ulong x = WORD(index_of(walk.p)), y = WORD(HALF_WORDS + index_of(x ^ walk.q));
    walk.result = ~(folded_aes_round(y, x) ^ FOLDED_KEY);
    walks[hash] = walk;
}

INLINE ulong pick(uint bit, ulong if_clear, ulong if_set) { return bit ? if_set : if_clear; }

/* A step's value. Every lane takes two square roots and one division, of the operands that it needs. */
INLINE ulong operation(ulong a, ulong b, ulong c, ulong result, uint i, uint j, uint r)
{
    const uint kind = turn_left(result, (uint)c) & 15, odd = kind & 1;
    const ulong turned = turn_left(result, r);
    const ulong root1 = square_root(pick(kind & 2, pick(odd, b + j, b | 2), a + i));
    const ulong root2 = square_root(pick(odd, c, a) + j);

    /* The kinds 0 and 1, 10 and 11, and 12 and 13 divide. */
    const bool early = kind < 2, middle = kind & 2;
    const Wide x = wide(
        early ? pick(odd, a + i, 0) : middle ? pick(odd, a, b) : pick(odd, c, turned),
        early ? pick(odd, root1, c + i) : middle ? pick(odd, b, c) : pick(odd, a, b));
    const Wide y = wide(
        early ? 0 : pick(odd, 0, middle ? turned : a),
        early ? pick(odd, murmur(c ^ result ^ i ^ j) | 1, root1) : middle ? pick(odd, c | 1, a | 2) : pick(odd, b | 4, c | 8));
    const Division division = divide(x, y);

    const ulong ab = a * b, bc = b * c, ca = c * a;
    const ulong values[16] = {
        division.remainder,
        turn_left(division.remainder, i + j) * root2,
        root1 * root2 ^ (b + i + j),
        ca + bc,
        ab - ca,
        c - a + b,
        a - b + c,
        bc + a,
        ca + b,
        ab * c,
        division.remainder,
        division.remainder,
        division.quotient,
        below(y, x) ? division.quotient : a ^ b,
        mul_hi(a, c) + bc,
        mul_hi(b, c) + ab + c * turn_right(result, r),
    };
    ulong eighths[8], quarters[4];
    UNROLL for (int k = 0; k < 8; k++) eighths[k] = pick(odd, values[2 * k], values[2 * k + 1]);
    UNROLL for (int k = 0; k < 4; k++) quarters[k] = pick(kind & 2, eighths[2 * k], eighths[2 * k + 1]);
    return pick(kind & 8, pick(kind & 4, quarters[0], quarters[1]), pick(kind & 4, quarters[2], quarters[3]));
}

/* A step has four reads that each wait for the last. Its final two run together with the next step's first two,
 * which halves the waiting. The next step's words are then read before this step's are written, so they are
 * replaced where the addresses meet. */
KERNEL walk(SEARCH_ARGS, global Walk *walks, PAD_ARGS, const uint pass, const uint first_step)
{
    const uint hash = get_global_id(0);
    if (hash >= count) return;
    global ulong *pad = PAD_OF(hash);
    ulong result = walks[hash].result;
    uint r = pass * HALF_WORDS + first_step;
    ulong a = WORD(index_of(result)), c = WORD(r);
    ulong b = WORD(HALF_WORDS + index_of(a ^ ~turn_right(result, r)));

    UNROLL_BY(1) for (uint j = first_step; j < first_step + SLICE_STEPS; j++) {
        r = r + 1 == PAD_WORDS ? 0 : r + 1;
        const ulong v = operation(a, b, c, result, pass, j, r), seed = v ^ result;
        result = turn_left(seed, r);

        const uint a_index = index_of(result);
        a = WORD(a_index);
        const ulong u = WORD(index_of(seed) + (murmur(v) >> 58 & 1 ? HALF_WORDS : 0)), t = u ^ result;
        c = WORD(r);

        const uint m = index_of(u ^ 0x9e3779b97f4a7c15UL);
        const uint n = HALF_WORDS + index_of(m ^ ~result ^ 0xd2b74407b1ce6e93UL);
        a = a_index == m ? t : a;
        const uint b_index = HALF_WORDS + index_of(a ^ ~turn_right(result, r));
        b = WORD(b_index);
        const ulong mixed = WORD(m) ^ WORD(n) ^ turn_right(t, pass + j);
        WORD(m) = t;
        WORD(n) = mixed;
        b = b_index == n ? mixed : b;
        c = r == m ? t : r == n ? mixed : c;
    }
    walks[hash].result = result;
}
