/* PBKDF2-HMAC-SHA-256 with one iteration and an 80-byte password, which opens and closes scrypt. */

#include "sha256.cl"

/* SHA-256's state after the inner and after the outer padded key. */
typedef struct { uint inner[8], outer[8]; } Hmac;

INLINE void copy_words(uint to[], const uint from[], const int words)
{
    UNROLL for (int i = 0; i < words; i++) to[i] = from[i];
}

INLINE Hmac hmac_start(const uint password[20])
{
    uint key[8] = SHA256_IV, w[16];
    copy_words(w, password, 16);
    sha256_compress(key, w);
    copy_words(w, password + 16, 4);
    sha256_finish(key, w, 4, 80);
    Hmac hmac;
    UNROLL_BY(1) for (int outer = 0; outer < 2; outer++) {
        uint state[8] = SHA256_IV;
        UNROLL for (int i = 0; i < 16; i++) w[i] = (i < 8 ? key[i] : 0) ^ (outer ? 0x5c5c5c5c : 0x36363636);
        sha256_compress(state, w);
        if (!outer) copy_words(hmac.inner, state, 8);
        copy_words(hmac.outer, state, 8);
    }
    return hmac;
}

/* Turns the inner hash into the HMAC. */
INLINE void hmac_finish(const Hmac *hmac, uint digest[8])
{
    uint w[16];
    copy_words(w, digest, 8);
    copy_words(digest, hmac->outer, 8);
    sha256_finish(digest, w, 8, 64 + 32);
}

/* 128 bytes from an 80-byte salt, as the little-endian words that Salsa works on. */
INLINE void pbkdf2_expand(const Hmac *hmac, const uint salt[20], uint x[32])
{
    uint salted[8], digest[8], w[16];
    copy_words(salted, hmac->inner, 8);
    copy_words(w, salt, 16);
    sha256_compress(salted, w);
    UNROLL_BY(1) for (uint block = 1; block <= 4; block++) {
        copy_words(digest, salted, 8);
        copy_words(w, salt + 16, 4);
        w[4] = block;
        sha256_finish(digest, w, 5, 64 + 80 + 4);
        hmac_finish(hmac, digest);
        /* Shifted in, since an index that varies would move `x` out of the registers. */
        UNROLL for (int i = 0; i < 32; i++) x[i] = i < 24 ? x[i + 8] : swap_bytes(digest[i - 24]);
    }
}

/* The top of 32 bytes from the salt `x`, which is overwritten. */
INLINE ulong pbkdf2_top(const Hmac *hmac, uint x[32])
{
    uint digest[8], w[16];
    copy_words(digest, hmac->inner, 8);
    UNROLL_BY(1) for (int block = 0; block < 2; block++) {
        UNROLL for (int i = 0; i < 16; i++) w[i] = swap_bytes(x[i]);
        sha256_compress(digest, w);
        copy_words(x, x + 16, 16);
    }
    w[0] = 1;
    sha256_finish(digest, w, 1, 64 + 128 + 4);
    hmac_finish(hmac, digest);
    return sha256_top(digest);
}
