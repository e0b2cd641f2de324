/* Octopus's search. A team of 32 work items takes a group of 32 nonces: it evaluates their polynomial, and then
 * follows them through the dataset. Teams drift apart, so one's arithmetic overlaps another's reads. */

#define Job DagJob
#include "dag.cl"
#undef Job
#include "polynomial.cl"

typedef struct { DagJob dag; Evaluation evaluation; } Job;

/* After the evaluation, a nonce's row holds its seed in 16 words, and then its folded mix in 16. */
typedef struct { Row rows[32]; uint4 picked[8], pages[8]; Columns values; } Team;

/* Each half of the team reads whole pages, 16 bytes to a work item, for CHAINS of its nonces from `start`. */
INLINE void follow_nonces(__local Team *team, uint start, uint lane, const Modulus pages, uint part_pages, DAG_ARGS)
{
    const uint place = lane % 16, seed = team->rows[lane].at[0].x;
    uint4 mix[CHAINS];
    UNROLL for (int c = 0; c < CHAINS; c++) mix[c] = team->rows[start + c].at[place % 4];
    UNROLL_BY(1) for (uint holder = 0; holder < 8; holder++) {
        UNROLL for (uint word = 0; word < 4; word++) {
            /* One work item holds the word of each mix that picks the page, and each nonce's own works it out. */
            if (place == holder) {
                UNROLL for (int c = 0; c < CHAINS; c += 4)
                    team->picked[(start + c) / 4] = (uint4)(word_of(mix[c], word), word_of(mix[c + 1], word),
                                                            word_of(mix[c + 2], word), word_of(mix[c + 3], word));
            }
            sync_lanes();
            const uint access = 4 * holder + word, picked = ((__local uint *)team->picked)[lane];
            ((__local uint *)team->pages)[lane] = reduce(FNV(seed ^ access ^ team->values.at[access][lane], picked), pages);
            sync_lanes();
            uint4 read[CHAINS];
            UNROLL for (int c = 0; c < CHAINS; c += 4) {
                const uint4 four = team->pages[(start + c) / 4];
                UNROLL for (int i = 0; i < 4; i++)
                    read[c + i] = load_streaming(dag_page(word_of(four, i), part_pages, DAG_PARTS) + place);
            }
            UNROLL for (int c = 0; c < CHAINS; c++) mix[c] = FNV(mix[c], read[c]);
        }
    }
    UNROLL for (int c = 0; c < CHAINS; c++)
        WORDS(team->rows[start + c])[16 + place] = FNV(FNV(FNV(mix[c].x, mix[c].y), mix[c].z), mix[c].w);
}

/* Pads here, in a loop of a fixed length. With the loop in `keccak`, clang keeps the state in memory. */
INLINE void pad_and_hash(ulong state[25], const int lanes, const int rate)
{
    UNROLL for (int i = 0; i < 25; i++) state[i] = i < lanes ? state[i] : i == lanes;
    keccak(state, 25, rate);
}

/* The top 64 bits of the hash. */
INLINE ulong hash(ulong nonce, __local Team *team, uint lane, __global const Job *job, DAG_ARGS)
{
    __global const ulong *header = (__global const ulong *)job->dag.header;
    ulong state[25];
    UNROLL for (int i = 0; i < 4; i++) state[i] = header[i];
    draw_coefficients(state, nonce, &team->values, lane);
    evaluate(&job->evaluation, &team->values, team->rows, lane);

    UNROLL for (int i = 0; i < 4; i++) state[i] = header[i];
    state[4] = 0;
    UNROLL_BY(8) for (int i = 0; i < 32; i++) state[4] = FNV(state[4], (uint)team->values.at[i][lane]);
    pad_and_hash(state, 5, 9);
    team_store(team->rows[lane].at, state);
    sync_lanes();
    UNROLL_BY(1) for (uint done = 0; done < 16; done += CHAINS)
        follow_nonces(team, (lane & 16) + done, lane, job->dag.pages, job->dag.part_pages, DAG_PARTS);
    sync_lanes();

    team_load(state, team->rows[lane].at);
    UNROLL for (int i = 0; i < 2; i++) {
        const ulong2 pair = as_ulong2(FNV(team->rows[lane].at[4 + i], team->rows[lane].at[6 + i]));
        state[8 + 2 * i] = pair.x;
        state[9 + 2 * i] = pair.y;
    }
    pad_and_hash(state, 12, 17);
    return upsample(swap_bytes(state[0]), swap_bytes(state[0] >> 32));
}

KERNEL search(SEARCH_ARGS, DAG_ARGS)
{
    __local Team teams[WORK_GROUP / 32];
    const uint id = get_local_id(0), before = first % 32;
    /* A batch that begins inside a group of nonces can need one more, which the first work-group takes. */
    UNROLL_BY(1) for (uint start = get_group_id(0) * WORK_GROUP; start < before + count; start += get_global_size(0)) {
        const uint offset = start + id - before;
        const ulong top = hash(first - before + start + id, teams + id / 32, id % 32, job, DAG_PARTS);
        if (top <= target && offset < count) report(results, offset, 0, top);
    }
}
