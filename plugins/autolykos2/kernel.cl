/* Autolykos2's search. Each work item does the three BLAKE2b hashes of one nonce. With a TEAM of 2, neighbours
 * add up the elements of both their nonces together, a half each, so that each element takes one request. */

#include "dag.cl"
#include "blake2b.cl"

/* Each work item's own local memory. The seed's first word is repeated, since the last indices wrap round. */
typedef union { uint seed[9]; ulong columns[9]; } Slot;

/* The hash whose bytes give the 32 indices. */
INLINE void hash_seed(ulong h[8], const Job job, ulong nonce, DAG_ARGS)
{
    ulong m[16] = {0}, input[10] = {0};
    UNROLL for (int i = 0; i < 4; i++) input[4 + i] = m[i] = upsample(job.header[2 * i + 1], job.header[2 * i]);
    input[8] = m[4] = big_endian(nonce);
    blake2b(h, m, 40);

    __global const uint4 *element = dag_page(big_endian(h[3]) % job.pages.value, job.part_pages, DAG_PARTS);
    UNROLL for (int i = 0; i < 2; i++) {
        const ulong2 pair = as_ulong2(element[i]);
        input[3 - 2 * i] = big_endian(pair.x);
        input[2 - 2 * i] = big_endian(pair.y);
    }
    /* The element goes in without its first byte. */
    UNROLL for (int i = 0; i < 9; i++) m[i] = input[i] >> 8 | input[i + 1] << 56;
    blake2b(h, m, 71);
}

/* Leaves in each slot of the team the sums of its elements' eight words, with the carries not yet passed on. */
INLINE void add_elements(__local Slot *team, uint lane, const Job job, DAG_ARGS)
{
#define MEMBER(part) (TEAM == 2 ? part : 0)
#define HALF(part) (TEAM == 2 ? lane : part)
    ulong sums[2][4] = {{0}};
    UNROLL_BY(1) for (uint word = 0; word < 8; word++) {
        uint4 read[4][2];
        UNROLL for (uint byte = 0; byte < 4; byte++) {
            UNROLL for (uint part = 0; part < 2; part++) {
                __local const uint *seed = team[MEMBER(part)].seed + word;
                const uint index = reduce(byte ? funnel_right(seed[1], seed[0], 32 - 8 * byte) : seed[0], job.pages);
                __global const uint4 *address = dag_page(index, job.part_pages, DAG_PARTS) + HALF(part);
                read[byte][part] = TEAM == 2 ? load_streaming(address) : *address;
            }
        }
        UNROLL for (int i = 0; i < 32; i++) sums[i / 4 % 2][i % 4] += word_of(read[i / 8][i / 4 % 2], i % 4);
    }
    sync_lanes();
    UNROLL for (uint part = 0; part < 2; part++) {
        UNROLL for (int i = 0; i < 4; i++) team[MEMBER(part)].columns[4 * HALF(part) + i] = sums[part][i];
    }
}

KERNEL search(SEARCH_ARGS, DAG_ARGS)
{
    __local Slot slots[WORK_GROUP];
    const uint id = get_local_id(0), lane = id % TEAM, offset = get_global_id(0);

    ulong h[8];
    hash_seed(h, job, first + offset, DAG_PARTS);
    UNROLL for (int i = 0; i < 9; i++) slots[id].seed[i] = swap_bytes(h[i / 2 % 4] >> 32 * (i % 2));
    sync_lanes();
    add_elements(slots + (id - lane), lane, job, DAG_PARTS);
    sync_lanes();

    ulong m[16] = {0}, carry = 0;
    UNROLL for (int i = 0; i < 4; i++) {
        const ulong low = slots[id].columns[2 * i] + carry, high = slots[id].columns[2 * i + 1] + (low >> 32);
        m[3 - i] = upsample(swap_bytes(low), swap_bytes(high));
        carry = high >> 32;
    }
    blake2b(h, m, 32);
    const ulong top = big_endian(h[0]);
    if (top <= target && offset < count) report(results, offset, 0, top);
}
