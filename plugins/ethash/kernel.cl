/* Ethash's search. Each work item does the two Keccaks of one nonce. In between, a team of eight follows its
 * eight nonces through the dataset together, each member holding 16 bytes of every 128-byte mix. */

#include "dag.cl"

KERNEL search(SEARCH_ARGS, DAG_ARGS)
{
    __local uint4 memory[TEAM_MEMORY];
    const uint lane = get_local_id(0) % 8, offset = get_global_id(0);
    __local uint4 *own = team_slot(memory, lane, 8);

    ulong state[25];
    UNROLL for (int i = 0; i < 4; i++) state[i] = upsample(job.header[2 * i + 1], job.header[2 * i]);
    state[4] = first + offset;
    keccak(state, 5, 9);
    team_store(own, state);
    sync_lanes();

    uint4 mix[8];
    uint seed[8];
    UNROLL for (int m = 0; m < 8; m++) {
        mix[m] = team_slot(memory, m, 8)[lane % 4];
        seed[m] = team_slot(memory, m, 8)[0].x;
    }
    UNROLL_BY(1) for (uint access = 0; access < 64; access += 4) {
        UNROLL for (uint word = 0; word < 4; word++) {
            uint page[8];
            UNROLL for (int m = 0; m < 8; m++)
                page[m] = reduce(FNV((access + word) ^ seed[m], word_of(mix[m], word)), job.pages);
            team_share(page, 8, access / 4 % 8, memory, word);
            UNROLL for (int m = 0; m < 8; m++)
                mix[m] = FNV(mix[m], load_streaming(dag_page(page[m], job.part_pages, DAG_PARTS) + lane));
        }
    }

    /* The seed leaves the slot, and the team's eight words of the mix hash take its place. */
    team_load(state, own);
    sync_lanes();
    UNROLL for (int m = 0; m < 8; m++)
        ((__local uint *)team_slot(memory, m, 8))[lane] = FNV(FNV(FNV(mix[m].x, mix[m].y), mix[m].z), mix[m].w);
    sync_lanes();
    UNROLL for (int i = 0; i < 4; i++) {
        __local const uint *words = (__local const uint *)own + 2 * i;
        state[8 + i] = upsample(words[1], words[0]);
    }
    keccak(state, 12, 17);
    const ulong top = upsample(swap_bytes(state[0]), swap_bytes(state[0] >> 32));
    if (top <= target && offset < count) report(results, offset, 0, top);
}
