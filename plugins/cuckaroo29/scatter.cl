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

INLINE void scatter(local Staging *staging, const uint2 edges[HELD], uint ranges, uint ways, global uint *counts,
                    global uint2 *buckets, uint capacity)
{
    const uint total = stage(staging, edges, false, ranges, ways, counts);
    UNROLL_BY(4) for (uint i = get_local_id(0); i < total; i += WORK_GROUP) {
        const uint2 edge = staging->edges[i];
        const uint way = way_of(edge.x, ranges, ways), place = staging->offset[way] + i;
        if (place < capacity) buckets[way * capacity + place] = edge;
    }
}

/* Gives each work item its share of `size` edges. */
INLINE void hold(uint2 edges[HELD], global const uint2 *source, uint size)
{
    const int left = size - (uint)get_local_id(0);
    source += get_local_id(0);
    UNROLL for (int i = 0; i < HELD; i++) edges[i] = i * WORK_GROUP < left ? source[i * WORK_GROUP] : (uint2)(NO_NODE);
}
