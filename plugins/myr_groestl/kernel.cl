/* SHA-256 of the Groestl-512 of an 80-byte header. */

#if FAST_NVIDIA
#define SHA256_UNROLL 4
#endif

#include "groestl.cl"
#include "sha256.cl"

typedef GroestlStart Job;

/* Groestl's digest is columns 8 to 15, each two big-endian words. */
INLINE void digest_to_words(const uint state[32], uint w[16])
{
    UNROLL for (int i = 0; i < 16; i++) {
        const int column = 8 + i / 2, top = 16 * (i % 2) + column / 4;
        const uint pair = 0x40 + 0x11 * (column % 4);
        const uint high = permute_bytes(state[top + 4], state[top], pair);
        const uint low = permute_bytes(state[top + 12], state[top + 8], pair);
        w[i] = permute_bytes(low, high, 0x5410);
    }
}

INLINE ulong hash_top(const Job *job, uint nonce, __local const uint *table)
{
    uint state[32], chain[32], w[16], digest[8] = SHA256_IV;
    groestl_block(state, chain, true, job, nonce, 13, table);
    groestl_finish(state, chain, GROESTL_DIGEST, table);
    digest_to_words(state, w);
    sha256_compress(digest, w);
    sha256_finish(digest, w, 0, 64);
    return sha256_top(digest);
}

KERNEL search(SEARCH_ARGS)
{
    __local uint copies[GROESTL_TABLE_WORDS];
    __local const uint *table = groestl_table(copies);
    const uint start = get_group_id(0) * (PER_ITEM * WORK_GROUP), end = min(count, start + PER_ITEM * WORK_GROUP);
    UNROLL_BY(1) for (uint offset = start + get_local_id(0); offset < end; offset += WORK_GROUP) {
        const ulong top = hash_top(&job, (uint)first + offset, table);
        if (top <= target) report(results, offset, 0, top);
    }
}
