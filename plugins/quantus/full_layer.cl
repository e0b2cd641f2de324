/* The linear layer of a full round. Its factors are small, so it sums whole elements and lets the sums wrap. The
 * same sums of the elements' top bits then tell how often each one wrapped. */

#include "field.cl"

#define DOT_PRODUCTS (NVIDIA_SM >= 70)

/* The constants that are added after a layer, and their top bytes plus 128. */
typedef struct { ulong values[12]; uint tops[12]; } Addends;

__constant static const Addends NO_ADDENDS = {{0}, {128, 128, 128, 128, 128, 128, 128, 128, 128, 128, 128, 128}};

#if DOT_PRODUCTS
/* `sum` plus the four bytes of `bytes` times the four signed bytes of `factors`. */
INLINE uint dot_bytes(uint bytes, uint factors, uint sum)
{
    uint result;
    asm("dp4a.u32.s32 %0, %1, %2, %3;" : "=r"(result) : "r"(bytes), "r"(factors), "r"(sum));
    return result;
}

/* Written as one, the two additions stay together and become a three-way one. */
INLINE ulong add_three(ulong a, ulong b, ulong c)
{
    ulong sum;
    asm("{ .reg .u64 pair;  add.u64 pair, %1, %2;  add.u64 %0, pair, %3; }" : "=l"(sum) : "l"(a), "l"(b), "l"(c));
    return sum;
}
#else
#define add_three(a, b, c) ((a) + (b) + (c))
#endif

/* The element for a sum that has wrapped. `top` exceeds the true sum over 2^56 by less than 256. */
INLINE ulong unwrap(ulong sum, uint top)
{
#if DOT_PRODUCTS
    const uint wraps_in_byte_1 = dot_bytes(high_word(sum), 0xff000000, top);
    return from_words(dot_bytes(wraps_in_byte_1, 0xff00, low_word(sum)),
                      dot_bytes(wraps_in_byte_1, 0x0100, high_word(sum)));
#else
    const uint wraps = (top - (high_word(sum) >> 24)) >> 8;
    return from_words(low_word(sum) - wraps, high_word(sum) + wraps);
#endif
}

/* The layer in wrapping arithmetic, on the twelve numbers `x`. */
#define MIX(Number, x, addends)                                                                      \
    UNROLL for (int i = 0; i < 12; i += 4) {                                                         \
        const Number a = x[i], b = x[i + 1], c = x[i + 2], d = x[i + 3], three = add_three(a, b, c); \
        const Number all_and_b = add_three(three, b, d), all_and_d = three + 2 * d;                  \
        x[i] = add_three(all_and_b, a, b);                                                           \
        x[i + 1] = all_and_b + 2 * c;                                                                \
        x[i + 2] = add_three(all_and_d, c, d);                                                       \
        x[i + 3] = all_and_d + 2 * a;                                                                \
    }                                                                                                \
    UNROLL for (int i = 0; i < 4; i++) {                                                             \
        const Number column = add_three(x[i], x[i + 4], x[i + 8]);                                   \
        UNROLL for (int j = i; j < 12; j += 4) x[j] = add_three(x[j], column, addends[j]);           \
    }

INLINE void mix_tops(uint tops[12], const ulong state[12], __constant const uint *addends)
{
#if DOT_PRODUCTS
    /* With six bits of each, a group's four elements fit in a word, and so do the sums over the groups. */
    uint groups[3];
    UNROLL for (int i = 0; i < 3; i++) {
        const uint front = permute_bytes(high_word(state[4 * i]), high_word(state[4 * i + 1]), 0x73);
        const uint back = permute_bytes(high_word(state[4 * i + 2]), high_word(state[4 * i + 3]), 0x73);
        groups[i] = permute_bytes(front, back, 0x5410) >> 2 & 0x3f3f3f3f;
    }
    const uint all = groups[0] + groups[1] + groups[2];
    const uint rows[4] = {0x01010302, 0x01030201, 0x03020101, 0x02010103};
    UNROLL for (int i = 0; i < 12; i++) tops[i] = dot_bytes(groups[i / 4] + all, 4 * rows[i % 4], addends[i]);
#else
    UNROLL for (int i = 0; i < 12; i++) tops[i] = high_word(state[i]) >> 24;
    MIX(uint, tops, addends)
#endif
}

INLINE void full_layer(ulong state[12], __constant const Addends *addends)
{
    uint tops[12];
    mix_tops(tops, state, addends->tops);
    MIX(ulong, state, addends->values)
    UNROLL for (int i = 0; i < 12; i++) state[i] = unwrap(state[i], tops[i]);
}
