/* Kernels that do one thing as fast as a device can. Each result feeds a later operation and at last a store,
 * and `key` is unknown to the compiler, so nothing can be dropped or folded. No operation reads more than two
 * registers, or the register file would be the limit. */

#define CEILING_ARGS const uint key, const uint pages, __global uint4 *memory

INLINE uint scramble(uint x)
{
    x = (x ^ x >> 16) * 0x9e3779b1u;
    x = (x ^ x >> 15) * 0x2c9277b5u;
    return x ^ x >> 16;
}

INLINE uint logic3(uint a, uint b, uint c)
{
#if FAST_NVIDIA
    uint result;
    asm("lop3.b32 %0, %1, %2, %3, 0x96;" : "=r"(result) : "r"(a), "r"(b), "r"(c));
    return result;
#else
    return (a & c) | (b & ~c);
#endif
}

/* TURNS * STEPS * CHAINS * 2 operations of each kind that is asked for. A rotation stands between any two logic
 * operations, so that they cannot merge, and chains rotate by different amounts, none of them whole bytes. */
INLINE void compute(const bool logic, const bool multiply, uint key, __global uint4 *memory)
{
    uint x[CHAINS], y[CHAINS], sum = 0;
    UNROLL for (int i = 0; i < CHAINS; i++) {
        x[i] = get_global_id(0) * (2 * i + 3) + key;
        y[i] = ~x[i];
    }
    UNROLL_BY(1) for (int turn = 0; turn < TURNS; turn++) {
        UNROLL for (int step = 0; step < STEPS; step++) {
            UNROLL for (int i = 0; i < CHAINS; i++) {
                const int next = (i + 1) % CHAINS;
                if (logic) x[i] = rotl(logic3(x[i], x[next], key), 2 * i + 1);
                if (multiply) y[i] = multiply_add(multiply_add(y[i], key, y[next]), key, y[(i + 3) % CHAINS]);
            }
        }
    }
    UNROLL for (int i = 0; i < CHAINS; i++) sum += x[i] + y[i];
    if (sum == key) memory[0].x = sum;
}

KERNEL logic(CEILING_ARGS) { compute(true, false, key, memory); }
KERNEL multiply(CEILING_ARGS) { compute(false, true, key, memory); }
KERNEL both(CEILING_ARGS) { compute(true, true, key, memory); }

/* One work item for each 128-byte page. Real data, since a device may move zeros more cheaply. */
KERNEL fill(CEILING_ARGS)
{
    const uint page = get_global_id(0);
    if (page >= pages) return;
    for (uint i = 0; i < 8; i++)
        memory[(size_t)page * 8 + i] = scramble(page * 8 + i + key) * (uint4)(1, 0x01000193, 0x2c9277b5, 0x9e3779b1);
}

/* Eight neighbours read one page, 16 bytes each, with CHAINS pages in flight, READS times over. */
KERNEL reads(CEILING_ARGS)
{
    const uint team = get_global_id(0) / 8, lane = get_global_id(0) % 8;
    uint place[CHAINS];
    uint4 sum = 0;
    UNROLL for (int i = 0; i < CHAINS; i++) place[i] = scramble(scramble(team * CHAINS + i) + key);
    UNROLL_BY(1) for (int turn = 0; turn < READS; turn++) {
        uint4 got[CHAINS];
        UNROLL for (int i = 0; i < CHAINS; i++) {
            place[i] = place[i] * 0x2c9277b5u + 0x3c6ef35fu;
            got[i] = load_streaming(memory + (size_t)mul_hi(place[i], pages) * 8 + lane);
        }
        UNROLL for (int i = 0; i < CHAINS; i++) sum ^= got[i];
    }
    if (sum.x + sum.y + sum.z + sum.w == key) memory[0].x = key;
}
