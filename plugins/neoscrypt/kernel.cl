/* NeoScrypt, as four launches of one work item for each nonce. Between them a hash is two blocks of 256 bytes,
 * laid out as [vector][work item]. Every work item of a launch runs, also past `count`: the plan has room. */

#include "salsa.cl"
#include "fastkdf.cl"
#include "mix.cl"

typedef struct { uint header[19], one; } Job;

#define BLOCK(which, v) blocks[((which) * 16 + (v)) * get_global_size(0) + get_global_id(0)]

KERNEL derive(SEARCH_ARGS, __global uint4 *blocks)
{
    __local uint2 password[PASSWORD_WORDS];
    __local uint salts[64 * WORK_GROUP];
    __local uint *salt = salts + get_local_id(0);
    const uint nonce = first + get_global_id(0);
    fill_password(password, job.header);
    for (int i = 0; i < 64; i++) SALT(i) = password_word(password, i, nonce);
    const uint position = fastkdf(password, salt, nonce, job.one);
    UNROLL_BY(1) for (int v = 0; v < 16; v++) {
        uint words[4];
        UNROLL for (int i = 0; i < 4; i++)
            words[i] = salt_word(salt, position, 4 * v + i) ^ password_word(password, 4 * v + i, nonce);
        BLOCK(0, v) = vector_of(words, 0);
    }
}

INLINE void mix(__global uint4 *blocks, __global uint4 *scratch, __local uint4 *tile, const bool chacha, uint one)
{
    uint x[64] = {0};
    UNROLL for (int v = 0; v < 16; v++) xor_vector(x, v, BLOCK(0, v));
    ro_mix(x, scratch, tile, chacha, one);
    UNROLL for (int v = 0; v < 16; v++) BLOCK(chacha, v) = vector_of(x, v);
}

KERNEL mix_chacha(SEARCH_ARGS, __global uint4 *blocks, __global uint4 *scratch)
{
    __local uint4 tile[TILE_VECTORS];
    mix(blocks, scratch, tile, true, job.one);
}

KERNEL mix_salsa(SEARCH_ARGS, __global uint4 *blocks, __global uint4 *scratch)
{
    __local uint4 tile[TILE_VECTORS];
    mix(blocks, scratch, tile, false, job.one);
}

KERNEL finish(SEARCH_ARGS, __global const uint4 *blocks)
{
    __local uint2 password[PASSWORD_WORDS];
    __local uint salts[64 * WORK_GROUP];
    __local uint *salt = salts + get_local_id(0);
    const uint offset = get_global_id(0), nonce = first + offset;
    fill_password(password, job.header);
    for (int v = 0; v < 16; v++) {
        const uint4 both = BLOCK(0, v) ^ BLOCK(1, v);
        UNROLL for (int i = 0; i < 4; i++) SALT(4 * v + i) = word_of(both, i);
    }
    const uint position = fastkdf(password, salt, nonce, job.one);
    const ulong top = upsample(salt_word(salt, position, 7) ^ job.header[7], salt_word(salt, position, 6) ^ job.header[6]);
    if (top <= target && offset < count) report(results, offset, 0, top);
}
