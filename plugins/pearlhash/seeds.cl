/* Commits to both matrices and derives the seeds of their noise.
 *
 * `nodes` holds A's tree and then B's. `seeds` holds B's seed, and then A's seed for each nonce. */

#include "matrices.cl"

#define CHUNKS_A (ROWS_A * (DEPTH / 1024))
#define CHUNKS_B (ROWS_B * (DEPTH / 1024))

INLINE uint8 hash_chunk(uint8 key, uint chunk, ulong nonce)
{
    uint8 chain = key;
    UNROLL_BY(1) for (int i = 0; i < 16; i++) {
        uint block[16];
        UNROLL for (int word = 0; word < 16; word++)
            block[word] = as_uint(entries(i == 0 ? nonce >> 4 * word : 0));
        chain = compress(chain, block, chunk, KEYED | (i == 0 ? CHUNK_START : 0) | (i == 15 ? CHUNK_END : 0));
    }
    return chain;
}

/* The parent of two nodes that are `distance` chunks apart, in a tree of `chunks`. */
INLINE uint8 parent(uint8 key, uint8 left, uint8 right, uint distance, uint chunks)
{
    return compress_pair(key, left, right, KEYED | PARENT | (2 * distance >= chunks ? ROOT : 0));
}

INLINE uint8 next_seed(uint8 previous, uint8 root, uint rows, uint8 salt)
{
    const uint8 salted = compress_pair(salt, root, (uint8)(rows, 0, 0, 0, 0, 0, 0, 0), KEYED | ONE_BLOCK);
    return compress_pair(BLAKE3_IV, previous, salted, ONE_BLOCK);
}

KERNEL hash_chunks(SETUP_ARGS, __global uint8 *nodes)
{
    const uint id = get_global_id(0);
    if (id < CHUNKS_A + CHUNKS_B)
        nodes[id] = hash_chunk(JOB_WORDS(key), id < CHUNKS_A ? id : id - CHUNKS_A, 0);
}

/* One work-group for each tree. A parent replaces its left child, which leaves the root at 0 and the siblings
 * of the first chunk's path at 1, 2, 4 and so on. */
KERNEL join_chunks(SETUP_ARGS, __global uint8 *nodes, __global uint8 *seeds)
{
    const bool is_b = get_group_id(0) == 1;
    const uint chunks = is_b ? CHUNKS_B : CHUNKS_A, item = get_local_id(0);
    __global uint8 *tree = nodes + (is_b ? CHUNKS_A : 0);
    for (uint distance = 1; distance < chunks; distance *= 2) {
        for (uint left = 2 * distance * item; left + distance < chunks; left += 2 * distance * WORK_GROUP)
            tree[left] = parent(JOB_WORDS(key), tree[left], tree[left + distance], distance, chunks);
        barrier(CLK_GLOBAL_MEM_FENCE);
    }
    if (is_b && item == 0)
        seeds[0] = next_seed(JOB_WORDS(key), tree[0], ROWS_B, JOB_WORDS(salt_b));
}

KERNEL seed_attempts(SEARCH_ARGS, __global const uint8 *nodes, __global uint8 *seeds)
{
    const uint attempt = get_global_id(0);
    if (attempt >= count)
        return;
    uint8 node = hash_chunk(JOB_WORDS(key), 0, first + attempt);
    UNROLL_BY(1) for (uint distance = 1; distance < CHUNKS_A; distance *= 2)
        node = parent(JOB_WORDS(key), node, nodes[distance], distance, CHUNKS_A);
    seeds[1 + attempt] = next_seed(seeds[0], node, ROWS_A, JOB_WORDS(salt_a));
}
