/* Adds the noise to one matrix, and stores it as the search kernel reads it. A work-group does NOISE_ROWS rows.
 *
 * The planner defines the layout. BLOCK_ROWS is the size of a block. A work item of the search kernel holds
 * RUN neighbouring rows out of every 8, and the rows of each SPAN are dealt out so that those which it holds
 * are consecutive rows of the matrix. A fragment is four squares of 8 rows by 16 entries. The second square is
 * below the first if DOWN_FIRST is 1, and beside it otherwise. */

#include "matrices.cl"

#define NOISE_ROWS 64
#define DENSE_PITCH (RANK + 4)

INLINE uint matrix_row(uint stored_row)
{
    const uint place = stored_row % SPAN;
    return stored_row - place + place % 8 / RUN * (SPAN / 8 * RUN) + place / 8 * RUN + place % RUN;
}

INLINE uint8 random_block(uint8 seed, uint index, const uint slot, char side)
{
    const uint8 counters = (uint8)(slot == 0 ? index + 1 : 0, slot == 1 ? index + 1 : 0, 0, 0, 0, 0, 0, 0);
    const uint8 label =
        (uint8)(as_uint((char4)(side, '_', 't', 'e')), as_uint((char4)('n', 's', 'o', 'r')), 0, 0, 0, 0, 0, 0);
    return compress_pair(seed, counters, label, KEYED | ONE_BLOCK);
}

typedef struct {
    uint dense[NOISE_ROWS * DENSE_PITCH / 4];
    /* For each column, the two columns of the dense factor whose difference is its noise. */
    uchar8 sparse[DEPTH / 4];
} Factors;

INLINE void draw_factors(__local Factors *factors, uint8 seed, char side, uint first_row)
{
    uint words[8];
    for (uint i = get_local_id(0); i < NOISE_ROWS * RANK / 32; i += WORK_GROUP) {
        const uint row = i / (RANK / 32), part = i % (RANK / 32);
        split_words(random_block(seed, matrix_row(first_row + row) * (RANK / 32) + part, 0, side), words);
        UNROLL for (int j = 0; j < 8; j++)
            factors->dense[row * (DENSE_PITCH / 4) + part * 8 + j] = words[j] & 0x3F3F3F3F;
    }
    for (uint i = get_local_id(0); i < DEPTH / 8; i += WORK_GROUP) {
        split_words(random_block(seed, i, 1, side), words);
        UNROLL for (int j = 0; j < 2; j++) {
            const uint4 v = (uint4)(words[4 * j], words[4 * j + 1], words[4 * j + 2], words[4 * j + 3]);
            const uint4 plus = v & (RANK - 1), minus = plus ^ (1 + mul_hi(v, (uint4)(RANK - 1)));
            factors->sparse[2 * i + j] = (uchar8)(convert_uchar4(plus), convert_uchar4(minus));
        }
    }
    barrier(CLK_LOCAL_MEM_FENCE);
}

INLINE char4 gather(__local const char *row, uchar4 columns)
{
    return (char4)(row[columns.x], row[columns.y], row[columns.z], row[columns.w]);
}

INLINE void store_noised(__local const Factors *factors, uint first_row, ulong nonce, __global uint4 *out)
{
    for (uint i = get_local_id(0); i < STEPS * FRAGMENT; i += WORK_GROUP) {
        const uint step = i / FRAGMENT, lane = i % FRAGMENT;
        const uint line = DOWN_FIRST ? lane % 16 : lane / 16 * 8 + lane % 8;
        const uint first_word = step * 8 + (DOWN_FIRST ? lane / 16 : lane / 8 % 2) * 4;
        UNROLL for (uint top = 0; top < NOISE_ROWS; top += 16) {
            __local const char *dense = (__local const char *)factors->dense + (top + line) * DENSE_PITCH;
            const uint row = first_row + top;
            const uint bits = row + line == 0 && first_word < 16 ? nonce >> 4 * first_word : 0;
            uint words[4];
            UNROLL for (uint j = 0; j < 4; j++) {
                const uchar8 columns = factors->sparse[first_word + j];
                words[j] = as_uint(entries(bits >> 4 * j) + gather(dense, columns.lo) - gather(dense, columns.hi));
            }
            const uint fragment = (row / BLOCK_ROWS * STEPS + step) * (BLOCK_ROWS / 16) + row % BLOCK_ROWS / 16;
            out[fragment * FRAGMENT + lane] = (uint4)(words[0], words[1], words[2], words[3]);
        }
    }
}

KERNEL noise_a(SEARCH_ARGS, __global const uint8 *seeds, __global uint4 *a)
{
    __local Factors factors;
    const uint attempt = get_group_id(0) / (ROWS_A / NOISE_ROWS);
    const uint first_row = get_group_id(0) % (ROWS_A / NOISE_ROWS) * NOISE_ROWS;
    draw_factors(&factors, seeds[1 + attempt], 'A', first_row);
    store_noised(&factors, first_row, first + attempt, a + attempt * (ROWS_A * DEPTH / 16));
}

KERNEL noise_b(SETUP_ARGS, __global const uint8 *seeds, __global uint4 *b)
{
    __local Factors factors;
    const uint first_row = get_group_id(0) * NOISE_ROWS;
    draw_factors(&factors, seeds[0], 'B', first_row);
    store_noised(&factors, first_row, 0, b);
}
