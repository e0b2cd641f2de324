/* Number-theoretic transforms of 1,024 values modulo PRIME, by 32 work items. Lane l holds value 32 j + l as x[j].
 * Values are signed and not fully reduced: a product is at most about PRIME in size, and 32 bits hold any sum
 * that a transform makes of those. The planner defines PRIME, PRIME_INVERSE (modulo 2^32) and ROOTS. */

/* A factor for each value, times 2^32. Lane l's factors for x[4 i] to x[4 i + 3] are at [i][l]. */
typedef struct { uint4 at[8][32]; } Factors;

/* Each lane has a row of local memory. The odd length keeps the rows' 16-byte reads in different banks. */
typedef struct { uint4 at[9]; } Row;
#define WORDS(row) ((__local uint *)(row).at)

/* a * b / 2^32, by Montgomery's reduction. */
INLINE int multiply(int a, int b)
{
#if FAST_NVIDIA
    long product;
    asm("mul.wide.s32 %0, %1, %2;" : "=l"(product) : "r"(a), "r"(b));
    asm("mad.wide.s32 %0, %1, %2, %0;" : "+l"(product) : "r"((uint)product * PRIME_INVERSE), "r"(-PRIME));
    return product >> 32;
#else
    const long product = (long)a * b;
    return (int)(product >> 32) - (int)((long)(int)((uint)product * PRIME_INVERSE) * PRIME >> 32);
#endif
}

/* One load of 16 bytes, which compilers would otherwise cut into four. */
INLINE uint4 load_cached(__global const uint4 *address)
{
#if FAST_NVIDIA
    uint x, y, z, w;
    asm volatile("ld.global.nc.v4.u32 {%0, %1, %2, %3}, [%4];" : "=r"(x), "=r"(y), "=r"(z), "=r"(w) : "l"(address));
    return (uint4)(x, y, z, w);
#else
    return *address;
#endif
}

INLINE void scale(int x[32], __global const Factors *factors, uint lane)
{
    UNROLL for (int i = 0; i < 8; i++) {
        const uint4 four = load_cached(&factors->at[i][lane]);
        UNROLL for (int j = 0; j < 4; j++) x[4 * i + j] = multiply(x[4 * i + j], word_of(four, j));
    }
}

/* a + b * root. The quotient by PRIME comes from a constant that the compiler works out (Shoup's method). */
INLINE int add_product(int a, int b, const int root)
{
    const int quotient = (long)b * (int)(root * 0x100000000L / PRIME) >> 32;
    return multiply_add(quotient, -PRIME, multiply_add(b, root, a));
}

/* The transform of one lane's own 32 values. */
INLINE void transform_32(int x[32])
{
    const int roots[16] = ROOTS;
    int y[32];
    UNROLL for (int i = 0; i < 32; i++) y[i] = x[(i & 1) << 4 | (i & 2) << 2 | (i & 4) | (i & 8) >> 2 | i >> 4];
    UNROLL for (int level = 0; level < 5; level++) {
        UNROLL for (int pair = 0; pair < 16; pair++) {
            const int distance = 1 << level, turn = pair % distance, i = 2 * pair - turn;
            const int a = y[i], b = y[i + distance];
            y[i] = turn ? add_product(a, b, roots[turn * 16 / distance]) : a + b;
            y[i + distance] = a + a - y[i];
        }
    }
    UNROLL for (int i = 0; i < 32; i++) x[i] = y[i];
}

INLINE void transform(int x[32], __global const Factors *twiddles, __local Row *rows, uint lane)
{
    transform_32(x);
    scale(x, twiddles, lane);
    sync_lanes();
    UNROLL for (int j = 0; j < 32; j++) WORDS(rows[j])[lane] = x[j];
    sync_lanes();
    UNROLL for (int i = 0; i < 8; i++) {
        const uint4 four = rows[lane].at[i];
        UNROLL for (int j = 0; j < 4; j++) x[4 * i + j] = word_of(four, j);
    }
    transform_32(x);
}
