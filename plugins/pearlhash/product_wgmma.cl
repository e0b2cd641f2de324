/* The product on Hopper. Each multiprocessor runs one work-group of two warpgroups.
 *
 * The card is at its power limit, so this kernel moves as few bytes as it can. A work-group keeps its 128 rows
 * of A for a whole attempt, 7 slices of them in registers and 9 in local memory. Only B is read again, and all
 * work-groups read the same part of it at about the same time. */

#include "hopper.cl"
#include "transcript.cl"

#define BLOCK_A 128
#define BLOCK_B 192
#define BLOCKS (ROWS_B / BLOCK_B)
#define SUMS 96
#define SLICE_A (BLOCK_A * RANK)
#define SLICE_B (BLOCK_B * RANK)
#define HELD_SLICES 7

/* Local memory holds the rest of A, a ring of stages with one slice of B each, and the barriers. */
#define STAGES 3
#define LOCAL_A ((SLICES - HELD_SLICES) * SLICE_A)
#define STAGE(stage) (LOCAL_A + (stage) * SLICE_B)
#define FILLED(stage) (STAGE(STAGES) + 8 * (stage))
#define EMPTIED(stage) FILLED(STAGES + (stage))
#define A_ARRIVED EMPTIED(STAGES)

/* A place in the ring. The phase changes with each lap. */
typedef struct { uint stage, phase; } Place;

INLINE Place advanced(Place place, const uint stages)
{
    const bool wraps = place.stage + stages >= STAGES;
    return (Place){place.stage + stages - (wraps ? STAGES : 0), place.phase ^ wraps};
}

INLINE void refill(uint base, Place place, __global const uchar *slice)
{
    barrier_wait(base + EMPTIED(place.stage), place.phase ^ 1);
    copy_bulk(base + STAGE(place.stage), slice, SLICE_B, base + FILLED(place.stage));
}

INLINE void start_slice(uint *sums, const uint *held, uint local_a, uint stage, const int slice)
{
    wgmma_begin();
    UNROLL for (int step = 0; step < SLICE_STEPS; step++) {
        const ulong columns = descriptor(stage, step * BLOCK_B * 32);
        if (slice < HELD_SLICES)
            wgmma_from_registers(sums, held + 16 * slice + 4 * step, columns, slice + step == 0);
        else
            wgmma_from_local(sums, descriptor(local_a, (slice - HELD_SLICES) * SLICE_A + step * BLOCK_A * 32), columns);
    }
    wgmma_commit();
}

KERNEL product(PRODUCT_ARGS)
{
    __local uint4 memory[A_ARRIVED / 16 + 1] __attribute__((aligned(128)));
    const uint start = local_address(memory), warp = warp_number(), lane = get_local_id(0) % 32;
    const uint row = get_group_id(0) * BLOCK_A + 16 * warp + lane / 8 * 4;
    const uint column = pair_turn() * BLOCK_B + lane % 4 * (BLOCK_B / 4);
    if (get_local_id(0) == 0) {
        UNROLL for (int stage = 0; stage < STAGES; stage++)
            barrier_init(start + FILLED(stage), 1), barrier_init(start + EMPTIED(stage), 2);
        barrier_init(start + A_ARRIVED, 1);
        publish_barriers();
    }
    barrier(CLK_LOCAL_MEM_FENCE);

    Place place = {0, 0};
    UNROLL_BY(1) for (uint attempt = 0; attempt < count; attempt++) {
        __global const uchar *own_a =
            (__global const uchar *)a + (attempt * ROWS_A + (uint)get_group_id(0) * BLOCK_A) * DEPTH;
        if (warp == 0) {
            copy_bulk(start, own_a + HELD_SLICES * SLICE_A, LOCAL_A, start + A_ARRIVED);
            UNROLL for (int slice = 0; slice < STAGES - 1; slice++)
                refill(start, advanced(place, slice), (__global const uchar *)b + slice * SLICE_B);
        }
        uint held[HELD_SLICES * 16], sums[SUMS], transcript[SLICES] = {0}, folded = 0;
        /* Each step takes one word from each of the four squares of the warp's fragment, downwards first. */
        UNROLL for (int i = 0; i < HELD_SLICES * 16; i++)
            held[i] =
                ((__global const uint *)own_a)[i / 4 * (BLOCK_A * 8) + warp * 128 + i % 2 * 64 + i / 2 % 2 * 32 + lane];
        barrier_wait(start + A_ARRIVED, attempt & 1);

        UNROLL_BY(1) for (uint block = 0; block < BLOCKS; block++) {
            /* `count >> 16` is 0. Without this the compiler computes every address ahead of the loop, and spills. */
            const uint base = multiply_add(block, count >> 16, start), described = descriptor_base(base);
            __global const uchar *block_b = (__global const uchar *)b + block * (SLICES * SLICE_B);
            UNROLL for (int slice = 0; slice < SLICES; slice++) {
                barrier_wait(base + FILLED(place.stage), place.phase);
                start_slice(sums, held, described + warp / 4 * 128, described + STAGE(place.stage) / 16, slice);

                /* While that runs, the second warpgroup's warps take turns to refill the stage before it, and
                 * every work item finishes with the slice before it. */
                if (warp == 4 + slice % 4 && (slice + STAGES - 1 < SLICES || block + 1 < BLOCKS))
                    refill(base, advanced(place, STAGES - 1), block_b + (slice + STAGES - 1) * SLICE_B);
                const int before = (slice + SLICES - 1) % SLICES;
                folded = join_pair(folded);
                transcript[before] = (block - (slice == 0)) % 2 == pair_turn() ? folded : transcript[before];
                if (slice == 0 && block % 2 == 0 && block > 0)
                    check_tile(results, target, seeds, transcript, attempt, row, (block - 2) * BLOCK_B + column);

                wgmma_wait(sums);
                barrier_arrive(base + EMPTIED(place.stage));
                folded = fold(sums, SUMS);
                place = advanced(place, 1);
            }
        }
        folded = join_pair(folded);
        transcript[SLICES - 1] = pair_turn() ? folded : transcript[SLICES - 1];
        check_tile(results, target, seeds, transcript, attempt, row, (BLOCKS - 2) * BLOCK_B + column);
        barrier(CLK_LOCAL_MEM_FENCE);
    }
}
