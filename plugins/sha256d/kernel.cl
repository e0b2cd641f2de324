/* Double SHA-256 of an 80-byte header whose first 64 bytes the host has already hashed.
 *
 * Rotations and logic alone fill a GPU's logic pipe, so on NVIDIA the additions go to the multiplier.
 * With several HEADERS, which differ only in their first block, one message schedule serves them all. */

#include "sha256.cl"

typedef struct {
    uint midstate[8];
    uint ahead[8]; /* after four rounds of the second block, with a nonce of 0 */
} Version;

typedef struct {
    uint tail[3];
    uint one;
    Version versions[HEADERS];
} Job;

#ifdef JOB_MEMORY
typedef JOB_MEMORY const Job *JobPointer;
#define JOB job
#else
typedef const Job *JobPointer;
#define JOB (&job)
#endif

/* Bit i is set where word i of a message schedule depends on the nonce. */
#define FIRST_VARYING 0xfffffffffffc0008UL
#define SECOND_VARYING 0xffffffffffff00ffUL
#define VARIES(varying, i) ((varying) >> (i) & 1)

INLINE uint add(uint a, uint b, bool by_multiplier, uint one)
{
    return FAST_NVIDIA && by_multiplier ? multiply_add(a, one, b) : a + b;
}

/* Terms that are the same for every nonce are summed first, so that they leave the nonce loop. */
INLINE void expand(uint w[64], const ulong varying, JobPointer job)
{
    UNROLL for (int i = 16; i < 64; i++) {
        const int from[4] = {i - 16, i - 7, i - 15, i - 2};
        const uint terms[4] = {w[from[0]], w[from[1]], sha256_sigma0(w[from[2]]), sha256_sigma1(w[from[3]])};
        uint sum = 0;
        bool started = false;
        UNROLL for (int t = 0; t < 4; t++)
            if (!VARIES(varying, from[t])) sum += terms[t];
        UNROLL for (int t = 0; t < 4; t++)
            if (VARIES(varying, from[t])) {
                sum = add(terms[t], sum, started, job->one);
                started = true;
            }
        w[i] = sum;
    }
}

INLINE void add_constants(uint w[64])
{
    UNROLL for (int i = 0; i < 64; i++) w[i] += SHA256_K[i];
}

/* Rounds `from` to `to` - 1. In the first `plain` of them much is constant, and left to the compiler. */
INLINE void rounds(uint s[8], const uint kw[64], const int from, const int to, const int plain, uint one)
{
    UNROLL for (int i = from; i < to; i++) {
        const bool moved = i >= from + plain;
        /* With one header the loop is at the limit of instruction fetch, and a three-way add is shorter. */
        uint t = add(s[7], kw[i], moved && HEADERS > 1, one);
        t = add(sha256_choose(s[4], s[5], s[6]), t, moved, one);
        t = add(sha256_sum1(s[4]), t, moved, one);
        const uint e = add(s[3], t, moved, one);
        t = add(sha256_majority(s[0], s[1], s[2]), t, moved, one);
        t = add(sha256_sum0(s[0]), t, moved, one);
        UNROLL for (int j = 7; j > 0; j--) s[j] = s[j - 1];
        s[0] = t;
        s[4] = e;
    }
}

/* The digest's last word, which is the top of the hash. It is known after 61 rounds. */
INLINE uint last_word(const Version version, const uint first_kw[64], uint nonce_word, JobPointer job)
{
    uint s[8], w[64] = {0}, second[8] = SHA256_IV;
    const uint iv7 = second[7];
    UNROLL for (int j = 0; j < 8; j++) s[j] = version.ahead[j] + (j % 4 ? 0 : nonce_word);
    rounds(s, first_kw, 4, 64, 0, job->one);
    UNROLL for (int j = 0; j < 8; j++) w[j] = add(s[j], version.midstate[j], true, job->one);
    w[8] = 0x80000000;
    w[15] = 256;
    expand(w, SECOND_VARYING, job);
    add_constants(w);
    rounds(second, w, 0, 61, 1, job->one);
    return second[4] + iv7;
}

KERNEL search(SEARCH_ARGS)
{
    const uint start = get_group_id(0) * (WORK_GROUP * PER_ITEM) + get_local_id(0);
    const uint bound = target >> 32;
    UNROLL_BY(1) for (uint n = 0; n < PER_ITEM; n++) {
        const uint offset = start + n * WORK_GROUP;
        if (offset >= count) break;
        const uint nonce_word = swap_bytes((uint)first + offset);
        uint kw[64] = {JOB->tail[0], JOB->tail[1], JOB->tail[2], nonce_word, 0x80000000};
        kw[15] = 640;
        expand(kw, FIRST_VARYING, JOB);
        add_constants(kw);
        UNROLL_BY(1) for (int header = 0; header < HEADERS; header++) {
            const uint top = swap_bytes(last_word(JOB->versions[header], kw, nonce_word, JOB));
            if (top <= bound) report(results, offset, header, (ulong)top << 32);
        }
    }
}
