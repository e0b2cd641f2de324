/* The search kernel of a simple header hash. Include it after a definition of
 *
 *     INLINE void hash_header(const uint header[20], uint hash[8])
 *
 * The header's 80 bytes, the nonce last, and the hash's 32 are both in little-endian words. */

typedef struct { uint header[19]; } Job;

KERNEL search(SEARCH_ARGS)
{
    const uint offset = get_global_id(0);
    uint header[20], hash[8];
    UNROLL for (int i = 0; i < 19; i++) header[i] = job.header[i];
    header[19] = (uint)first + offset;
    hash_header(header, hash);
    const ulong prefix = (ulong)hash[7] << 32 | hash[6];
    if (offset < count && prefix <= target) report(results, offset, 0, prefix);
}
