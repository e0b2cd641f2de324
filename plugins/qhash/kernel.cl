/* Qhash: SHA-256 of the header, a quantum circuit whose angles are that digest, and SHA-256 of both results. */

#include "rounds.cl"
#include "circuit.cl"

typedef struct {
    uint midstate[8];
    uint ahead[8]; /* after four rounds of the second block, with a nonce of 0 */
    uint tail[3];
    uint angle_offset, zero_byte_limit;
    uint one;
} Job;

/* The round inputs of the block that pads a message of 64 bytes. */
__constant static const uint PADDING[64] = PADDING_VALUES;

INLINE void first_hash(uint digest[8], uint nonce, const Job *job)
{
    uint s[8], w[64] = {job->tail[0], job->tail[1], job->tail[2], swap_bytes(nonce), 0x80000000};
    w[15] = 640;
    UNROLL for (int j = 0; j < 8; j++) s[j] = job->ahead[j] + (j % 4 ? 0 : w[3]);
    run_block(s, w, 4, 7, 0xfffffffffffc0008UL, job->one);
    UNROLL for (int j = 0; j < 8; j++) digest[j] = add(s[j], job->midstate[j], true, job->one);
}

/* The top of the hash is the digest's last word, which is known three rounds before the end. */
INLINE uint top_of_second_hash(uint w[64], uint one)
{
    const uint iv[8] = SHA256_IV;
    uint s[8] = SHA256_IV;
    run_block(s, w, 0, 1, ~0UL, one);
    UNROLL for (int j = 0; j < 8; j++) s[j] = add(s[j], iv[j], true, one);
    const uint last = s[7];
    UNROLL for (int i = 0; i < 61; i++) run_round(s, PADDING[i], true, one);
    return swap_bytes(s[4] + last);
}

INLINE uint zero_bytes(const uint words[8])
{
    uint zeros = 0;
    UNROLL for (int i = 0; i < 32; i++) zeros += !(words[i / 4] >> i % 4 * 8 & 0xff);
    return zeros;
}

KERNEL search(SEARCH_ARGS)
{
    __local Gates gates;
    fill_gates(&gates, job.angle_offset);
    const uint bound = target >> 32;
    UNROLL_BY(1) for (uint n = 0; n < PER_ITEM; n++) {
        const uint offset = (get_group_id(0) * PER_ITEM + n) * WORK_GROUP + get_local_id(0);
        uint w[64];
        first_hash(w, first + offset, &job);
        measure(w + 8, w, &gates);
        uint top = top_of_second_hash(w, job.one);
        /* A refused nonce hashes to all ones, so only candidates need their zeros counted. */
        if (top <= bound && offset < count) {
            if (zero_bytes(w + 8) >= job.zero_byte_limit) top = 0xffffffff;
            if (top <= bound) report(results, offset, 0, (ulong)top << 32);
        }
    }
}
