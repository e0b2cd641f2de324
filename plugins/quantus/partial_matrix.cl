/* The partial rounds on NVIDIA's 8-bit matrix units.
 *
 * Each S-box input is a sum of a ring of 24 earlier numbers times constants (see partial_matrix.py). A number is
 * eight bytes, and the factor of its byte j, which is the constant times 256^j modulo p, is eight bytes too. So for
 * the 32 nonces of a warp, one input is a product of matrices: 32 rows of the ring's bytes, times 8 columns of
 * factor bytes. One instruction takes a tile of 16 nonces, and a step of four numbers. */

#include "factors.cl"

#define STEPS 6

typedef struct { uint4 tiles[2]; } Step;

/* The local memory through which a warp passes numbers between the nonces' own lanes and the lanes in which the
 * matrix units want them. Each array has an entry for each nonce. */
typedef struct {
    uint4 pairs[2][32];
    uint4 sums[32];
} Exchange;

INLINE uint shared_address(__local const uint4 *entry) { return (uint)(size_t)entry; }

/* Takes four numbers from each lane, and makes them a step. */
INLINE void put_step(Step *step, const ulong numbers[4], __local Exchange *exchange, uint lane)
{
    UNROLL for (int i = 0; i < 2; i++)
        exchange->pairs[i][lane] = as_uint4((ulong2)(numbers[2 * i], numbers[2 * i + 1]));
    sync_lanes();
    UNROLL for (int i = 0; i < 2; i++) {
        uint x, y, z, w;
        asm volatile("ldmatrix.sync.aligned.m8n8.x4.shared.b16 {%0, %1, %2, %3}, [%4];"
                     : "=r"(x), "=r"(y), "=r"(z), "=r"(w)
                     : "r"(shared_address(&exchange->pairs[lane / 16][16 * i + lane % 16])) : "memory");
        step->tiles[i] = (uint4)(x, y, z, w);
    }
}

/* Takes a pair of numbers from each lane, and makes them the first or the second half of a step. */
INLINE void put_pair(Step *step, const int second, ulong a, ulong b, __local Exchange *exchange, uint lane)
{
    exchange->pairs[second][lane] = as_uint4((ulong2)(a, b));
    sync_lanes();
    UNROLL for (int i = 0; i < 2; i++) {
        uint x, y;
        asm volatile("ldmatrix.sync.aligned.m8n8.x2.shared.b16 {%0, %1}, [%2];" : "=r"(x), "=r"(y)
                     : "r"(shared_address(&exchange->pairs[second][16 * i + lane % 16])) : "memory");
        if (second) step->tiles[i].zw = (uint2)(x, y);
        else step->tiles[i].xy = (uint2)(x, y);
    }
}

INLINE uint4 multiply_tile(uint4 tile, uint2 factors, uint4 sums)
{
    uint x, y, z, w;
    asm volatile("mma.sync.aligned.m16n8k32.row.col.s32.u8.u8.s32 "
                 "{%0, %1, %2, %3}, {%4, %5, %6, %7}, {%8, %9}, {%10, %11, %12, %13};"
                 : "=r"(x), "=r"(y), "=r"(z), "=r"(w)
                 : "r"(tile.x), "r"(tile.y), "r"(tile.z), "r"(tile.w), "r"(factors.x), "r"(factors.y),
                   "r"(sums.x), "r"(sums.y), "r"(sums.z), "r"(sums.w));
    return (uint4)(x, y, z, w);
}

INLINE uint4 load_factors(__global const uint4 *address)
{
    uint x, y, z, w;
    asm volatile("ld.global.nc.v4.u32 {%0, %1, %2, %3}, [%4];" : "=r"(x), "=r"(y), "=r"(z), "=r"(w) : "l"(address));
    return (uint4)(x, y, z, w);
}

/* Turns the columns' sums into each lane's own element. */
INLINE ulong take_element(const uint4 sums[2], __local Exchange *exchange, uint lane)
{
    /* A lane has two neighbouring columns for each of four nonces. Joined, they stay well below 2^32. */
    const uint4 joined = (uint4)(sums[0].even, sums[1].even) + ((uint4)(sums[0].odd, sums[1].odd) << 8);
#if NVIDIA_SM >= 90
    asm volatile("stmatrix.sync.aligned.m8n8.x4.shared.b16 [%0], {%1, %2, %3, %4};"
                 :: "r"(shared_address(&exchange->sums[lane])),
                    "r"(joined.x), "r"(joined.y), "r"(joined.z), "r"(joined.w) : "memory");
#else
    UNROLL for (int i = 0; i < 4; i++) ((__local uint *)exchange->sums)[32 * i + lane] = word_of(joined, i);
#endif
    sync_lanes();
    /* Piece i is worth 2^(16 i). */
    const uint4 pieces = exchange->sums[lane];
    uint low, high, top;
    asm("{ .reg .u64 sum, odd;  .reg .u32 middle;\n"
        "mov.b64 sum, {%3, %5};  cvt.u64.u32 odd, %4;  shl.b64 odd, odd, 16;\n"
        "add.u64 sum, sum, odd;  mov.b64 {%0, middle}, sum;\n"
        "cvt.u64.u32 sum, middle;  cvt.u64.u32 odd, %6;  shl.b64 odd, odd, 16;\n"
        "add.u64 sum, sum, odd;  mov.b64 {%1, %2}, sum; }"
        : "=r"(low), "=r"(high), "=r"(top) : "r"(pieces.x), "r"(pieces.y), "r"(pieces.z), "r"(pieces.w));
    return reduce(from_words(low, high), top);
}

/* A row of the matrix times the ring, to which `written` steps have been added since the partial rounds began. */
INLINE ulong sbox_input(__global const uint4 *row, const Step ring[STEPS], const int written,
                        __local Exchange *exchange, uint lane)
{
    uint4 sums[2], factors[3];
    sums[0] = sums[1] = load_factors(row + 32 * (ROW_LOADS - 1));
    UNROLL for (int i = 0; i < 3; i++)
        if (i || written) factors[i] = load_factors(row + 32 * i);
    /* The newest step comes last, so that the others need not wait for it. */
    UNROLL for (int n = 0; n < STEPS; n++) {
        const int step = (written + n) % STEPS;
        if (step >= written && step < 3) continue;
        const uint2 own = step % 2 ? factors[step / 2].zw : factors[step / 2].xy;
        UNROLL for (int i = 0; i < 2; i++) sums[i] = multiply_tile(ring[step].tiles[i], own, sums[i]);
    }
    return take_element(sums, exchange, lane);
}

/* From the outputs of the fourth full round's S-boxes to the inputs of the fifth's. */
INLINE void partial_rounds(ulong state[12], __global const uint4 *factors, __local Exchange *exchange)
{
    const uint lane = get_local_id(0) % 32;
    __global const uint4 *row = factors + lane;
    Step ring[STEPS] = {0};
    UNROLL for (int i = 0; i < 3; i++) {
        if (i) sync_lanes();
        put_step(&ring[3 + i], state + 4 * i, exchange, lane);
    }
    ulong input = sbox_input(row, ring, 0, exchange, lane);
    UNROLL for (int round = 0; round < 22; round++) {
        put_pair(&ring[round / 2 % STEPS], round % 2, input, sbox(input), exchange, lane);
        input = sbox_input(row += 32 * ROW_LOADS, ring, round / 2 + 1, exchange, lane);
    }
    state[0] = input;
    sync_lanes();
    UNROLL for (int i = 1; i < 12; i++) {
        const ulong element = sbox_input(row += 32 * ROW_LOADS, ring, STEPS, exchange, lane);
        sync_lanes();
        state[i] = end_interleaving_after(element);
    }
}
