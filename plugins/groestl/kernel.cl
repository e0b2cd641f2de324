/* Groestl-512 twice over an 80-byte header. */

#include "groestl.cl"

typedef GroestlStart Job;

/* The digest, in columns 8 to 15, becomes a padded message of 64 bytes. */
INLINE void digest_to_block(uint state[32])
{
    UNROLL for (int i = 0; i < 32; i++) state[i] = i % 4 < 2 ? state[i + 2] : 0;
    state[2] = 0x80;
    state[31] = 0x01000000;
}

KERNEL search(SEARCH_ARGS)
{
    __local uint shared_table[GROESTL_TABLE_WORDS];
    __local const uint *table = groestl_table(shared_table);
    UNROLL_BY(1) for (uint n = 0; n < PER_ITEM; n++) {
        const uint offset = (get_group_id(0) * PER_ITEM + n) * WORK_GROUP + get_local_id(0);
        if (offset >= count) break;
        uint state[32], chain[32];
        UNROLL_BY(1) for (int hash = 0; hash < 2; hash++) {
            groestl_block(state, chain, hash == 0, &job, (uint)first + offset, 13 - hash, table);
            if (hash == 0) {
                groestl_finish(state, chain, GROESTL_DIGEST, table);
                digest_to_block(state);
            }
        }
        /* The top of the hash is column 11, which takes one byte from each of eight columns before it. */
        groestl_part(state, false, 12, GROESTL_ALL, GROESTL_ALL, 0xf800 | 1 << 0 | 1 << 1 | 1 << 6, table);
        groestl_finish(state, chain, 1 << 11, table);
        ulong top = 0;
        UNROLL for (int row = 0; row < 8; row++) top |= (ulong)(state[4 * row + 2] >> 24) << 8 * row;
        if (top <= target) report(results, offset, 0, top);
    }
}
