/* The dataset of Ethash and its kin, which may lie in several buffers, and the kernel that builds it.
 * Sizes are arguments, not constants, so that a new epoch needs no compiler. */

#include "keccak.cl"
#include "team.cl"

typedef struct { uint value, reciprocal; } Modulus; /* reciprocal = 2^32 / value, rounded down */

typedef struct {
    uint header[8];
    Modulus cache_items, pages;
    uint part_pages; /* in each buffer but the last */
    uint unused;
} Job;

/* Marks the long loops, so that `Algorithm.shortened` can cut them all with one edit. */
#define LOOP_LENGTH(steps) steps

#define FNV(a, b) ((a) * 0x01000193u ^ (b))

INLINE uint reduce(uint x, const Modulus modulus)
{
    const uint rest = x - mul_hi(x, modulus.reciprocal) * modulus.value;
    return min(rest, rest - modulus.value);
}

/* DAG_ARGS declares the buffers, and DAG_PARTS lists them. */
INLINE __global uint4 *dag_page(uint page, const uint part_pages, DAG_ARGS)
{
    __global uint4 *const parts[] = {DAG_PARTS};
    __global uint4 *part = parts[0];
    uint skipped = 0;
    UNROLL for (uint i = 1; i < sizeof parts / sizeof *parts; i++)
        if (page >= i * part_pages) {
            part = parts[i];
            skipped = i * part_pages;
        }
    return part + (size_t)(page - skipped) * (PAGE_BYTES / 16);
}

#ifdef DAG_PARENTS
/* Each work item makes one 64-byte item. Teams of four gather the parents. */
KERNEL build_dag(SETUP_ARGS, __global const uint4 *cache, DAG_ARGS)
{
    __local uint4 memory[TEAM_MEMORY];
    const uint lane = get_local_id(0) % 4, item = first + get_global_id(0);
    __local uint4 *own = team_slot(memory, lane, 4);

    ulong state[25];
    UNROLL for (int i = 0; i < 8; i++)
        state[i] = ((__global const ulong *)cache)[reduce(item, job.cache_items) * 8 + i];
    state[0] ^= item;
    keccak(state, 8, 9);
    team_store(own, state);
    sync_lanes();

    uint4 mix[4];
    UNROLL for (int m = 0; m < 4; m++) mix[m] = team_slot(memory, m, 4)[lane];
    UNROLL_BY(1) for (uint parent = 0; parent < LOOP_LENGTH(DAG_PARENTS); parent += 4) {
        UNROLL for (uint word = 0; word < 4; word++) {
            uint index[4];
            UNROLL for (int m = 0; m < 4; m++)
                index[m] = reduce(FNV((item - lane + m) ^ (parent + word), word_of(mix[m], word)), job.cache_items);
            team_share(index, 4, parent / 4 % 4, memory, word);
            UNROLL for (int m = 0; m < 4; m++) mix[m] = FNV(mix[m], cache[index[m] * 4 + lane]);
        }
    }
    UNROLL for (int m = 0; m < 4; m++) team_slot(memory, m, 4)[lane] = mix[m];
    sync_lanes();

    team_load(state, own);
    keccak(state, 8, 9);
    team_store(own, state);
    sync_lanes();
    UNROLL for (uint m = 0; m < 4; m++) {
        const uint written = item - lane + m, in_page = PAGE_BYTES / 64;
        if (written - first < count)
            dag_page(written / in_page, job.part_pages, DAG_PARTS)[written % in_page * 4 + lane] = team_slot(memory, m, 4)[lane];
    }
}
#endif
