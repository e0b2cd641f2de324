/* Exact square roots and 128-bit division with no branch and no double precision, so that all the lanes of a
 * warp do the same work whichever of the 16 operations each has drawn. */

typedef struct { ulong low, high; } Wide;
typedef struct { ulong quotient, remainder; } Division;

INLINE Wide wide(ulong high, ulong low)
{
    const Wide x = {low, high};
    return x;
}

INLINE bool below(Wide x, Wide y) { return (x.high < y.high) | ((x.high == y.high) & (x.low < y.low)); }

/* The integer square root, with the reference's two results where its correction wraps round. */
INLINE ulong square_root(ulong n)
{
    const float rounded = (float)(n | 1), inverse = rsqrt(rounded);
    const uint estimate = (uint)fmin(rounded * inverse + 0.5f, 4294967040.0f);
    /* One step of Newton's, to the nearest whole number, gives the root or one more. */
    const float step = (float)(long)(n - (ulong)estimate * estimate) * (0.5f * inverse);
    const uint nearest = estimate + (uint)(step + 16384.5f) - 16384;
    const uint root = nearest - ((ulong)nearest * nearest > n);
    return n < 0xfffffffe00000001UL ? root : 0x100000000UL + (n >= 0xfffffffffffffc00UL);
}

/* (2^128 - 1) / d - 2^64, for a d whose top bit is set. This and `divide_step` are the method of Moller and
 * Granlund, "Improved division by invariant integers". */
INLINE ulong reciprocal(ulong d)
{
    const ulong top = (d >> 24) + 1, odd = d & 1;
    const uint v0 = 0x7fd00u / (uint)(d >> 55);
    const uint v1 = (v0 << 11) - (uint)(v0 * v0 * top >> 40) - 1;
    const ulong v2 = ((ulong)v1 << 13) + (v1 * ((1UL << 60) - v1 * top) >> 47);
    const ulong error = (v2 >> 1 & -odd) - v2 * ((d >> 1) + odd);
    const ulong v3 = (v2 << 31) + (mul_hi(v2, error) >> 1);
    return v3 - mul_hi(v3, d) - d - (v3 * d + d < d);
}

/* high:low over d, where high is below d. */
INLINE Division divide_step(ulong high, ulong low, ulong d, ulong inverse)
{
    const ulong fraction = inverse * high + low;
    const ulong guess = mul_hi(inverse, high) + high + (fraction < low) + 1;
    const ulong rest = low - guess * d;
    const bool over = rest > fraction;
    const ulong restored = over ? rest + d : rest;
    const bool under = restored >= d;
    const Division result = {guess - over + under, under ? restored - d : restored};
    return result;
}

/* The top word of high:low shifted left by 0 to 63 bits. */
INLINE ulong shifted(ulong high, ulong low, uint bits) { return high << bits | low >> 1 >> (63 - bits); }

/* The low words of the quotient and the remainder. `y` is not 0. */
INLINE Division divide(Wide x, Wide y)
{
    const bool long_divisor = y.high != 0;
    const ulong top = long_divisor ? y.high : y.low;
    const uint bits = (uint)clz(top);
    const ulong d = shifted(top, long_divisor ? y.low : 0, bits), inverse = reciprocal(d);
    const Division upper = divide_step(shifted(0, x.high, bits), shifted(x.high, x.low, bits), d, inverse);
    const Division lower = divide_step(upper.remainder, x.low << bits, d, inverse);

    /* With a long divisor, the first step has given the quotient or one more. */
    const ulong least = upper.quotient - (upper.quotient != 0), taken = least * y.low;
    const Wide rest = wide(x.high - mul_hi(least, y.low) - least * y.high - (x.low < taken), x.low - taken);
    const bool once_more = !below(rest, y);
    const Division result = {
        long_divisor ? least + once_more : lower.quotient,
        long_divisor ? rest.low - (once_more ? y.low : 0) : lower.remainder >> bits,
    };
    return result;
}
