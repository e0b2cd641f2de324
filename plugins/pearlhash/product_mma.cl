/* The product by mma.sync, on compute capability 7.5 and later. Each multiprocessor runs one work-group, which
 * multiplies blocks of 128 rows of A by 256 of B. Each of its eight warps holds 64 by 64 of the sums.
 *
 * A step of both blocks goes through a ring of three stages in local memory. A fourth would not fit 48 KiB,
 * because the driver adds a few bytes of its own. */

#include "transcript.cl"

#define BLOCK_A 128
#define BLOCK_B 256
#define BLOCKS (ROWS_A / BLOCK_A * (ROWS_B / BLOCK_B))
#define STEP_A (BLOCK_A / 16 * FRAGMENT)
#define STEP_B (BLOCK_B / 16 * FRAGMENT)
#define STAGES 3
#define STAGE_BYTES (16 * (STEP_A + STEP_B))

/* Adds the product of 16 rows of A and 8 rows of B, 32 entries deep. */
INLINE void multiply(uint *sums, uint4 x, uint2 y)
{
#if NVIDIA_SM >= 80
    asm volatile("mma.sync.aligned.m16n8k32.row.col.s32.s8.s8.s32 "
                 "{%0, %1, %2, %3}, {%4, %5, %6, %7}, {%8, %9}, {%0, %1, %2, %3};"
                 : "+r"(sums[0]), "+r"(sums[1]), "+r"(sums[2]), "+r"(sums[3])
                 : "r"(x.x), "r"(x.y), "r"(x.z), "r"(x.w), "r"(y.x), "r"(y.y));
#else
    UNROLL for (int i = 0; i < 4; i++)
        asm volatile("mma.sync.aligned.m8n8k16.row.col.s32.s8.s8.s32 {%0, %1}, {%2}, {%3}, {%0, %1};"
                     : "+r"(sums[i % 2 * 2]), "+r"(sums[i % 2 * 2 + 1]) : "r"(word_of(x, i)), "r"(i < 2 ? y.x : y.y));
#endif
}

/* Adds the products of four fragments of A and one of B, in an order that changes one operand at a time. */
INLINE void multiply_fragments(uint *sums, const uint4 *rows, uint4 columns)
{
    UNROLL for (int i = 0; i < 8; i++)
        multiply(sums + 4 * i, rows[i < 4 ? i : 7 - i], i < 4 ? columns.lo : columns.hi);
}

INLINE void load_fragments(uint4 *fragments, uint address)
{
    UNROLL for (int i = 0; i < 4; i++) {
        uint x, y, z, w;
        asm volatile("ldmatrix.sync.aligned.m8n8.x4.shared.b16 {%0, %1, %2, %3}, [%4];"
                     : "=r"(x), "=r"(y), "=r"(z), "=r"(w) : "r"(address + 16 * FRAGMENT * i) : "memory");
        fragments[i] = (uint4)(x, y, z, w);
    }
}

/* Without cp.async, a work item's share of a step waits here until the next copy starts. */
typedef struct { uint4 parts[3]; uint to; } Copy;

INLINE void copy_step(Copy *waiting, uint to, __global const uint4 *a, __global const uint4 *b)
{
    UNROLL for (int i = 0; i < 3; i++) {
        __global const uint4 *from = i == 0 ? a : b + (i - 1) * WORK_GROUP;
#if NVIDIA_SM >= 80
        asm volatile("cp.async.cg.shared.global [%0], [%1], 16;"
                     :: "r"(to + 16 * WORK_GROUP * i), "l"(from) : "memory");
#else
        const uint4 part = waiting->parts[i];
        asm volatile("st.shared.v4.u32 [%0], {%1, %2, %3, %4};"
                     :: "r"(waiting->to + 16 * WORK_GROUP * i), "r"(part.x), "r"(part.y), "r"(part.z), "r"(part.w)
                     : "memory");
        waiting->parts[i] = *from;
#endif
    }
#if NVIDIA_SM >= 80
    asm volatile("cp.async.commit_group;" ::: "memory");
#else
    waiting->to = to;
#endif
}

/* After this, the whole work-group sees every step but the one whose copy started last. */
INLINE void await_copies(void)
{
#if NVIDIA_SM >= 80
    asm volatile("cp.async.wait_group 1;" ::: "memory");
#endif
    barrier(CLK_LOCAL_MEM_FENCE);
}

/* The assembler moves nothing across this signal to a profiler. That keeps loads a step ahead of their use. */
INLINE void keep_order(void) { asm volatile("pmevent 0;" ::: "memory"); }

/* Where the `index`-th pair of blocks starts in `a` and `b`. Copies that run past the last one repeat it. */
INLINE int2 block_starts(uint index, uint count)
{
    index = min(index, count * BLOCKS - 1);
    const uint2 block = block_in_bands(index % BLOCKS, ROWS_B / BLOCK_B);
    return (int2)((index / BLOCKS * (ROWS_A / BLOCK_A) + block.x) * (STEPS * STEP_A), block.y * (STEPS * STEP_B));
}

/* The work-groups that will share a block of B each bring a part of it into the cache, if that is large. */
INLINE void prefetch_share(__global const uint4 *block, uint index)
{
#if BAND >= 32
    const uint lines = BLOCK_B * DEPTH / 64, share = (lines + BAND - 1) / BAND;
    const uint line = index % BAND * share + (uint)get_local_id(0);
    if (get_local_id(0) < share && line < lines)
        asm volatile("prefetch.global.L2 [%0];" :: "l"(block + 4 * line));
#endif
}

KERNEL product(PRODUCT_ARGS)
{
    __local uint4 stages[STAGES * STAGE_BYTES / 16] __attribute__((aligned(128)));
    const uint item = get_local_id(0), lane = item % 32, warp = warp_number();
    const uint write = local_address(stages) + 16 * item;
    const uint read_a = local_address(stages) + 16 * (warp % 2 * 4 * FRAGMENT + lane);
    const uint read_b = local_address(stages) + 16 * (STEP_A + warp / 2 * 4 * FRAGMENT + lane);

    int2 start = block_starts(get_group_id(0), count);
    __global const uint4 *from_a = a + start.x + item, *from_b = b + start.y + item;
    Copy waiting = {{0, 0, 0}, write};
    UNROLL for (int step = 0; step < STAGES; step++)
        copy_step(&waiting, write + step * STAGE_BYTES, from_a + step * STEP_A, from_b + step * STEP_B);
    await_copies();
    uint4 rows[2][4], columns[2][4];
    load_fragments(rows[0], read_a);
    load_fragments(columns[0], read_b);

    uint transcript[SLICES], stage = 0, turn = 0;
    UNROLL_BY(1) for (uint index = get_group_id(0); index < count * BLOCKS; index += GROUPS, turn ^= 1) {
        uint sums[128];
        UNROLL for (int i = 0; i < 128; i++)
            sums[i] = 0;
        const int2 next = block_starts(index + GROUPS, count);
        const int2 jump = next - start - (STEPS - SLICE_STEPS) * (int2)(STEP_A, STEP_B);
        start = next;
        prefetch_share(b + next.y, index + GROUPS);
        UNROLL_BY(1) for (uint slice = 0; slice < SLICES; slice++) {
            uint folded = 0;
            UNROLL for (int step = 0; step < SLICE_STEPS; step++) {
                /* This step is in registers. The next is read into the others, and this one's stage is refilled. */
                const int copied = (step + STAGES) % SLICE_STEPS;
                if (copied == 0) {
                    from_a += slice == SLICES - 1 ? jump.x : SLICE_STEPS * STEP_A;
                    from_b += slice == SLICES - 1 ? jump.y : SLICE_STEPS * STEP_B;
                }
                await_copies();
                copy_step(&waiting, write + stage, from_a + copied * STEP_A, from_b + copied * STEP_B);
                stage = stage == (STAGES - 1) * STAGE_BYTES ? 0 : stage + STAGE_BYTES;
                load_fragments(rows[1 - step % 2], read_a + stage);
                load_fragments(columns[1 - step % 2], read_b + stage);
                UNROLL for (int i = 0; i < 4; i++) {
                    multiply_fragments(sums + 32 * i, rows[step % 2], columns[step % 2][i]);
                    if (step == SLICE_STEPS - 1 && i > 0)
                        folded ^= fold(sums + 32 * (i - 1), 32);
                }
                if (step < SLICE_STEPS - 1)
                    keep_order();
            }
            folded = join_pair(folded ^ fold(sums + 96, 32));
            if (turn == pair_turn())
                transcript[slice] = folded;
        }
        if ((turn == 1 || index + GROUPS >= count * BLOCKS) && pair_turn() <= turn) {
            const uint own = index - (turn - pair_turn()) * GROUPS;
            const uint2 block = block_in_bands(own % BLOCKS, ROWS_B / BLOCK_B);
            check_tile(results, target, seeds, transcript, own / BLOCKS,
                       block.x * BLOCK_A + warp % 2 * 64 + lane / 8 * 16,
                       block.y * BLOCK_B + warp / 2 * 64 + lane % 4 * 16);
        }
    }
#if NVIDIA_SM >= 80
    asm volatile("cp.async.wait_all;" ::: "memory");
#endif
}
