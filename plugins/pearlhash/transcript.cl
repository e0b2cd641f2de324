/* From a tile's sums to a hit. With 16 slices, a tile's transcript is simply the fold of each slice. */

#include "matrices.cl"

#define PRODUCT_ARGS SEARCH_ARGS, __global const uint8 *restrict seeds, \
                     __global const uint4 *restrict a, __global const uint4 *restrict b

/* The block of A and the block of B that are multiplied `index`-th. Each band of BAND blocks of A meets all
 * of B before the next band starts, so that it stays in the cache. */
#ifdef BAND
INLINE uint2 block_in_bands(uint index, const uint blocks_b)
{
    return (uint2)(index / (BAND * blocks_b) * BAND + index % BAND, index / BAND % blocks_b);
}
#endif

INLINE uint xor3(uint x, uint y, uint z)
{
#if FAST_NVIDIA
    uint result;
    asm volatile("lop3.b32 %0, %1, %2, %3, 0x96;" : "=r"(result) : "r"(x), "r"(y), "r"(z));
    return result;
#else
    return x ^ y ^ z;
#endif
}

/* The XOR of a multiple of 8 sums, in four chains that do not wait for each other. */
INLINE uint fold(const uint *sums, const int size)
{
    uint chains[4];
    UNROLL for (int i = 0; i < 4; i++)
        chains[i] = sums[i];
    UNROLL for (int i = 4; i < size - 4; i += 2)
        chains[i / 2 % 4] = xor3(chains[i / 2 % 4], sums[i], sums[i + 1]);
    return xor3(xor3(chains[0], chains[1], sums[size - 4]), xor3(chains[2], chains[3], sums[size - 3]),
                sums[size - 2] ^ sums[size - 1]);
}

/* `row` and `column` are where the tile starts. The solution also tells the checker the shape of the product. */
INLINE void check_tile(__global Results *results, ulong target, __global const uint8 *seeds, const uint *transcript,
                       uint attempt, uint row, uint column)
{
    const uint8 digest = compress(seeds[1 + attempt], transcript, 0, KEYED | ONE_BLOCK);
    const ulong prefix = upsample(digest.s7, digest.s6);
    if (prefix <= target) {
        __global uint *solution = report_solution(results, attempt, prefix);
        solution[0] = ROWS_A, solution[1] = ROWS_B, solution[2] = TILE_HEIGHT, solution[3] = TILE_WIDTH;
        solution[4] = row, solution[5] = column;
    }
}

#if FAST_NVIDIA
/* With matrix instructions, lanes i and i ^ 4 share one tile, which halves the hashing. Both learn its folds.
 * One lane keeps those of every even block and the other those of every odd block, and then both hash. */
INLINE uint pair_turn(void) { return (uint)get_local_id(0) / 4 % 2; }

INLINE uint join_pair(uint folded)
{
    uint other;
    asm volatile("shfl.sync.bfly.b32 %0, %1, 4, 31, 0xffffffff;" : "=r"(other) : "r"(folded));
    return folded ^ other;
}

/* The warp's number, in a form that the compiler knows to be the same in all of its lanes. */
INLINE uint warp_number(void) { return read_lane((uint)get_local_id(0) / 32, 0, 32); }

INLINE uint local_address(__local const uint4 *memory) { return (uint)(size_t)memory; }
#endif
