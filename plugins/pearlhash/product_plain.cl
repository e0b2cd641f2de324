/* The product in plain C. A work item holds one tile of 8 by 8 sums, and a block has SIDE by SIDE tiles. */

#include "transcript.cl"

#define BLOCK (8 * SIDE)

/* `sum` plus the dot product of four signed bytes with four others, where that is one instruction. */
#if FAST_NVIDIA && DP4A
INLINE uint dp4a(uint x, uint y, uint sum)
{
    asm("dp4a.s32.s32 %0, %1, %2, %0;" : "+r"(sum) : "r"(x), "r"(y));
    return sum;
}
#define DOT4 dp4a
/* Older clang claims these built-ins for every chip. */
#elif AMD_GCN && (__GFX11__ || __GFX12__) && __has_builtin(__builtin_amdgcn_sudot4)
#define DOT4(x, y, sum) __builtin_amdgcn_sudot4(true, x, true, y, sum, false)
#elif AMD_GCN && __has_builtin(__builtin_amdgcn_sdot4) && \
    (__gfx906__ || __gfx908__ || __gfx90a__ || __gfx942__ || __gfx950__ || __gfx1011__ || __gfx1012__ || __gfx1030__ || \
     __gfx1031__ || __gfx1032__ || __gfx1033__ || __gfx1034__ || __gfx1035__ || __gfx1036__)
#define DOT4(x, y, sum) __builtin_amdgcn_sdot4(x, y, sum, false)
#elif ON_GPU && defined(cl_khr_integer_dot_product) && defined(__opencl_c_integer_dot_product_input_4x8bit_packed)
#define DOT4(x, y, sum) (sum + dot_4x8packed_ss_int(x, y))
#endif

/* `sum` plus the dot product of 16 signed bytes with 16 others. */
INLINE uint add_products(uint sum, uint4 x, uint4 y)
{
#ifdef DOT4
    UNROLL for (int i = 0; i < 4; i++)
        sum = DOT4(word_of(x, i), word_of(y, i), sum);
    return sum;
#else
    const short16 products = convert_short16(as_char16(x)) * convert_short16(as_char16(y));
    /* No noised entry is -128, so two products fit 16 bits. */
    const int8 pairs = convert_int8(products.lo + products.hi);
    const int4 fours = pairs.lo + pairs.hi;
    return sum + fours.x + fours.y + fours.z + fours.w;
#endif
}

/* Where the first 16 entries of a work item's first row are. The item's rows are 16 uint4 apart. */
INLINE uint first_entries(uint block, uint item) { return block * (BLOCK * DEPTH / 16) + item / 8 * 128 + item % 8; }

KERNEL product(PRODUCT_ARGS)
{
    const uint item = get_global_id(0), x = item % SIDE, y = item / SIDE % SIDE, index = item / (SIDE * SIDE);
    const uint blocks = ROWS_A / BLOCK * (ROWS_B / BLOCK), attempt = index / blocks;
    const uint2 block = block_in_bands(index % blocks, ROWS_B / BLOCK);
    a += attempt * (ROWS_A * DEPTH / 16) + first_entries(block.x, y);
    b += first_entries(block.y, x);
    uint sums[64], transcript[SLICES];
    UNROLL for (int i = 0; i < 64; i++)
        sums[i] = 0;
    UNROLL_BY(1) for (int slice = 0; slice < SLICES; slice++) {
        UNROLL_BY(1) for (int part = slice * (RANK / 16); part < (slice + 1) * (RANK / 16); part++) {
            const uint offset = part / 2 * (2 * BLOCK) + part % 2 * 8;
            uint4 columns[8];
            UNROLL for (int j = 0; j < 8; j++)
                columns[j] = b[offset + 16 * j];
            UNROLL for (int i = 0; i < 8; i++) {
                const uint4 row = a[offset + 16 * i];
                UNROLL for (int j = 0; j < 8; j++)
                    sums[8 * i + j] = add_products(sums[8 * i + j], row, columns[j]);
            }
        }
        transcript[slice] = fold(sums, 64);
    }
    check_tile(results, target, seeds, transcript, attempt, block.x * BLOCK + 8 * y, block.y * BLOCK + 8 * x);
}
