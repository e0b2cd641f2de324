/* Appends a work-group's edges to buckets. They are first sorted in local memory, so that each bucket costs
 * one atomic and one run of stores. A bucket's count may pass its capacity; the edges beyond it are lost. */

#include "graph.cl"

#define EACH_WAY(turn, way, ways) \
    UNROLL for (uint turn = 0, way = get_local_id(0); turn < WAYS_PER_ITEM; turn++, way += WORK_GROUP) if (way < (ways))
#define WAYS_PER_ITEM ((MOST_WAYS + WORK_GROUP - 1) / WORK_GROUP)

typedef struct {
    uint2 edges[STAGED];
    uint next[MOST_WAYS];
    uint offset[MOST_WAYS]; /* From an edge's place in `edges` to its place in its bucket. */
    uint total;
    /* Adding this to a node makes the compiler work out again what follows from the node. It would otherwise
     * keep that across barriers, in so many registers that only half as many work-groups run. */
    uint zero;
} Staging;

/* The nodes are cut into `ranges` equal ranges, and each range into `ways` buckets. */
INLINE uint way_of(uint node, uint ranges, uint ways) { return mul_hi(node * ranges, ways); }

/* A barrier must come between this and `stage`. */
INLINE void reset_staging(local Staging *staging, uint ways)
{
    EACH_WAY(turn, way, ways) staging->next[way] = 0;
    if (get_local_id(0) == 0) staging->total = staging->zero = 0;
}

/* Sorts the work items' edges, but for those with NO_NODE, and reserves their places. Returns their number.
 * `all_there` says that none has NO_NODE. */
INLINE uint stage(local Staging *staging, const uint2 edges[HELD], const bool all_there, uint ranges, uint ways,
                  global uint *counts)
{
    UNROLL for (int i = 0; i < HELD; i++)
        if (all_there || edges[i].x != NO_NODE) atomic_inc(&staging->next[way_of(edges[i].x, ranges, ways)]);
    barrier(CLK_LOCAL_MEM_FENCE);

    /* The offsets are stored only after the sorting, which hides the wait for the global atomic. */
    uint start[WAYS_PER_ITEM], reserved[WAYS_PER_ITEM];
    EACH_WAY(turn, way, ways) {
        const uint size = staging->next[way];
        staging->next[way] = start[turn] = atomic_add(&staging->total, size);
        reserved[turn] = atomic_add(&counts[way], min(size, STAGED - min(start[turn], (uint)STAGED)));
    }
    barrier(CLK_LOCAL_MEM_FENCE);

    const uint total = min(staging->total, (uint)STAGED), zero = staging->zero;
    UNROLL for (int i = 0; i < HELD; i++) {
        if (all_there || edges[i].x != NO_NODE) {
            const uint place = atomic_inc(&staging->next[way_of(edges[i].x + zero, ranges, ways)]);
            if (HELD * WORK_GROUP <= STAGED || place < STAGED) staging->edges[place] = edges[i];
        }
    }
    EACH_WAY(turn, way, ways) staging->offset[way] = reserved[turn] - start[turn];
    barrier(CLK_LOCAL_MEM_FENCE);
    return total;
}

/* Coarse buckets take turns in memory, CHUNK edges at a time. They fill at the same pace, so the stores into
 * all of them stay close together, which is faster. */
INLINE uint coarse_index(uint bucket, uint buckets, uint place)
{
    return (place / CHUNK * buckets + bucket) * CHUNK + place % CHUNK;
}

/* Stores the `total` edges that `stage` has sorted. */
INLINE void store_coarse(local const Staging *staging, uint total, uint ways, global uint2 *coarse, uint capacity)
{
    UNROLL_BY(4) for (uint i = get_local_id(0); i < total; i += WORK_GROUP) {
        const uint2 edge = staging->edges[i];
        const uint way = way_of(edge.x, 1, ways), place = staging->offset[way] + i;
        if (place < capacity) coarse[coarse_index(way, ways, place)] = edge;
    }
}

/* Gives each work item its share of `size` edges. Its first is at `own`, and the others are `stride` apart. */
INLINE void hold(uint2 edges[HELD], global const uint2 *own, uint stride, int size)
{
    const int left = size - (int)get_local_id(0);
    UNROLL for (int i = 0; i < HELD; i++) edges[i] = i * WORK_GROUP < left ? own[i * stride] : (uint2)(NO_NODE);
}

/* Holds a coarse bucket's edges from place `from` on, but none from `end` on. CHUNK must divide WORK_GROUP. */
INLINE void hold_coarse(uint2 edges[HELD], global const uint2 *coarse, uint bucket, uint buckets, uint from, uint end)
{
    hold(edges, coarse + coarse_index(bucket, buckets, from + get_local_id(0)), WORK_GROUP * buckets, end - from);
}
