/* Arithmetic modulo p = 2^64 - 2^32 + 1. With B = 2^32, that means B^2 = B - 1 and B^3 = -1.
 *
 * An element is any 64-bit number, not always below p. Carries that random operands cause once in 2^27 times or
 * less are left out, so about one hash in a million is wrong.
 *
 * On NVIDIA, a subtraction that does not borrow sets the carry flag, so `addc x, x, -1` finishes it. */

#define MODULUS 0xffffffff00000001UL

INLINE uint low_word(ulong x) { return as_uint2(x).x; }
INLINE uint high_word(ulong x) { return as_uint2(x).y; }
INLINE ulong from_words(uint low, uint high) { return as_ulong((uint2)(low, high)); }

INLINE ulong add(ulong a, ulong b)
{
    const ulong sum = a + b;
    return sum + (sum < a ? 0xffffffff : 0);
}

#if FAST_NVIDIA

/* The element x + top B^2. */
INLINE ulong reduce(ulong x, uint top)
{
    uint low = low_word(x), high = high_word(x);
    asm("{ .reg .u32 top;\n"
        "add.cc.u32 %1, %1, %2;  addc.u32 top, %2, 0;  addc.u32 %1, %1, 0;\n"
        "sub.cc.u32 %0, %0, top;  addc.u32 %1, %1, -1; }"
        : "+r"(low), "+r"(high) : "r"(top));
    return from_words(low, high);
}

/* The compiler cannot see that this is zero, so adding a product with it moves an addition to the multiplier. */
INLINE uint hidden_zero(void)
{
    uint zero;
    asm("mov.u32 %0, %%ctaid.z;" : "=r"(zero));
    return zero;
}

/* With h = a1 b1, the product is d + n B, where d = a0 b0 - h and n = a0 b1 + a1 b0 + h. The four multiplications
 * include those additions, and seven more instructions fold the words and the carries together. */
INLINE ulong multiply(ulong a, ulong b)
{
    uint low, high;
    asm("{ .reg .u64 h, d;  .reg .u32 h0, h1, d0, d1, n0, n1, carries;\n"
        "mul.wide.u32 h, %3, %5;  mov.b64 {h0, h1}, h;\n"
        "mad.lo.cc.u32 n0, %2, %5, h0;  madc.hi.cc.u32 n1, %2, %5, h1;  madc.lo.u32 carries, %2, %6, 0;\n"
        "mad.lo.cc.u32 n0, %3, %4, n0;  madc.hi.cc.u32 n1, %3, %4, n1;  addc.u32 carries, carries, 0;\n"
        "mul.wide.u32 d, %2, %4;  sub.cc.u64 d, d, h;  mov.b64 {d0, d1}, d;  addc.u32 n1, n1, 0;\n"
        "add.cc.u32 d1, d1, n0;  addc.u32 n1, n1, -1;\n"
        "add.cc.u32 d1, d1, n1;  addc.u32 n1, n1, carries;  addc.u32 d1, d1, 0;\n"
        "sub.cc.u32 %0, d0, n1;  addc.u32 %1, d1, -1; }"
        : "=r"(low), "=r"(high)
        : "r"(low_word(a)), "r"(high_word(a)), "r"(low_word(b)), "r"(high_word(b)), "r"(hidden_zero()));
    return from_words(low, high);
}

/* Three multiplications give the words r0 to r3, and the result is r0 - r2 - r3 + (r1 + r2) B. */
INLINE ulong square(ulong a)
{
    uint low, high;
    asm("{ .reg .u64 wide;  .reg .u32 r0, r1, r2, r3, m0, m1, twice0, twice1, twice2;\n"
        "mul.wide.u32 wide, %2, %2;  mov.b64 {r0, r1}, wide;\n"
        "mul.wide.u32 wide, %3, %3;  mov.b64 {r2, r3}, wide;\n"
        "mul.wide.u32 wide, %2, %3;  mov.b64 {m0, m1}, wide;\n"
        "shl.b32 twice0, m0, 1;  shf.l.wrap.b32 twice1, m0, m1, 1;  shr.u32 twice2, m1, 31;\n"
        "add.cc.u32 r1, r1, twice0;  addc.cc.u32 r2, r2, twice1;  addc.u32 r3, r3, twice2;\n"
        "sub.cc.u32 r0, r0, r2;  addc.cc.u32 r1, r1, r2;  addc.u32 r3, r3, 0;  addc.u32 r1, r1, 0;\n"
        "sub.cc.u32 %0, r0, r3;  addc.u32 %1, r1, -2; }"
        : "=r"(low), "=r"(high) : "r"(low_word(a)), "r"(high_word(a)));
    return from_words(low, high);
}

/* The assembler moves no instruction past a performance event. Unchecked, it interleaves so many products that
 * their carries outnumber the flag registers. */
INLINE void end_interleaving(void) { asm volatile("pmevent 0;"); }

/* The same, after `x` is computed. */
INLINE ulong end_interleaving_after(ulong x)
{
    asm volatile("pmevent 0;" : "+l"(x));
    return x;
}

/* Keeps the computation of `x` on its side of the calls of `end_interleaving`. */
INLINE ulong pinned(ulong x)
{
    asm volatile("" : "+l"(x));
    return x;
}

#else

INLINE ulong multiply(ulong a, ulong b)
{
    const ulong bottom = (ulong)low_word(a) * low_word(b);
    const ulong left = (ulong)high_word(a) * low_word(b) + high_word(bottom);
    const ulong middle = (ulong)low_word(a) * high_word(b) + low_word(left);
    const ulong top = (ulong)high_word(a) * high_word(b) + high_word(left) + high_word(middle);
    return add(from_words(low_word(bottom), low_word(middle)) - high_word(top), (ulong)low_word(top) * 0xffffffff);
}

INLINE ulong square(ulong a) { return multiply(a, a); }
INLINE void end_interleaving(void) {}
INLINE ulong end_interleaving_after(ulong x) { return x; }
INLINE ulong pinned(ulong x) { return x; }

#endif

INLINE ulong sbox(ulong x)
{
    const ulong squared = square(x), cube = multiply(squared, x);
    return multiply(cube, square(squared));
}
