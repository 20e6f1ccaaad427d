/* Hashes of bytes, the same on every machine. They detect accidents, not forgery. */
#ifndef INPUT_HASH_H
#define INPUT_HASH_H

#include <stddef.h>

#include "core/mix.h"

/* A running hash, which does not depend on how the bytes were cut into pieces. Starts zeroed. */
struct hasher {
    uint64_t hash, partial_word, bytes;
};

/* Eight bytes as a little-endian number. Compilers make this one load. */
static inline uint64_t word_at(const unsigned char *at)
{
    return (uint64_t)at[0] | (uint64_t)at[1] << 8 | (uint64_t)at[2] << 16 | (uint64_t)at[3] << 24 |
           (uint64_t)at[4] << 32 | (uint64_t)at[5] << 40 | (uint64_t)at[6] << 48 |
           (uint64_t)at[7] << 56;
}

/* One multiplication, since every word of a trace waits for the last. The result is mixed fully. */
static inline uint64_t fold_word(uint64_t hash, uint64_t word)
{
    hash = (hash ^ word) * MIX_INCREMENT;
    return hash ^ hash >> 29;
}

static inline void hasher_add(struct hasher *hasher, const void *bytes, size_t length)
{
    const unsigned char *at = bytes, *end = at + length;
    struct hasher state = *hasher;

    while (at < end) {
        for (; state.bytes % 8 == 0 && end - at >= 8; at += 8, state.bytes += 8)
            state.hash = fold_word(state.hash, word_at(at));
        if (at == end)
            break;
        state.partial_word |= (uint64_t)*at++ << (state.bytes++ % 8 * 8);
        if (state.bytes % 8 == 0) {
            state.hash = fold_word(state.hash, state.partial_word);
            state.partial_word = 0;
        }
    }
    *hasher = state;
}

static inline uint64_t hasher_result(const struct hasher *hasher)
{
    return mix_in(hasher->hash + hasher->bytes, hasher->partial_word);
}

static inline uint64_t hash_text(const char *text, size_t length)
{
    struct hasher hasher = {0};

    hasher_add(&hasher, text, length);
    return hasher_result(&hasher);
}

#endif
