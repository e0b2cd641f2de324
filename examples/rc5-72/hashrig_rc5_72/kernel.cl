/* One RC5-32/12/9 key for each work item. */

typedef struct { uint plain[2], cipher[2], first_byte; } Job;

#define SUBKEYS 26

/* RC5 rotates by data, so by 0 too, which the prelude's rotl does not take. */
INLINE uint turn(uint x, uint bits) { return funnel_right(x, x, -bits & 31); }

KERNEL search(SEARCH_ARGS)
{
    const uint offset = get_global_id(0);
    const ulong nonce = first + offset;
    const uint high = swap_bytes(nonce >> 32), low = swap_bytes((uint)nonce);
    uint key[3] = {job.first_byte | high << 8, high >> 24 | low << 8, low >> 24};
    uint subkeys[SUBKEYS], a = 0, b = 0;
    UNROLL for (uint i = 0; i < SUBKEYS; i++) subkeys[i] = 0xb7e15163u + i * 0x9e3779b9u;
    UNROLL for (int i = 0; i < 3 * SUBKEYS; i++) {
        a = subkeys[i % SUBKEYS] = rotl(subkeys[i % SUBKEYS] + a + b, 3);
        b = key[i % 3] = turn(key[i % 3] + a + b, a + b);
    }
    a = job.plain[0] + subkeys[0];
    b = job.plain[1] + subkeys[1];
    UNROLL for (int i = 2; i < SUBKEYS; i += 2) {
        a = turn(a ^ b, b) + subkeys[i];
        b = turn(b ^ a, a) + subkeys[i + 1];
    }
    const ulong difference = (ulong)(a ^ job.cipher[0]) << 32 | (b ^ job.cipher[1]);
    if (offset < count && difference <= target) report(results, offset, 0, difference);
}
