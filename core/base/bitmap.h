/* Sets of nodes, one bit each. Ranges are half open: [first, end). */
#ifndef CORE_BASE_BITMAP_H
#define CORE_BASE_BITMAP_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <string.h>

#define bitmap_for_each(bit, map, first, end)                        \
    for (uint32_t bit = bitmap_next(map, first, end); (bit) < (end); \
         (bit) = bitmap_next(map, (bit) + 1, end))

static inline uint32_t bits_count(uint64_t word)
{
#if defined(__POPCNT__) || defined(__aarch64__)
    return (uint32_t)__builtin_popcountll(word);
#else
    /* Without the instruction, the builtin is a call into the compiler's library. */
    word -= (word >> 1) & UINT64_C(0x5555555555555555);
    word = (word & UINT64_C(0x3333333333333333)) + ((word >> 2) & UINT64_C(0x3333333333333333));
    word = (word + (word >> 4)) & UINT64_C(0x0f0f0f0f0f0f0f0f);
    return (uint32_t)((word * UINT64_C(0x0101010101010101)) >> 56);
#endif
}

/* The word is not 0. */
static inline uint32_t bits_lowest(uint64_t word)
{
    return (uint32_t)__builtin_ctzll(word);
}

/* The lowest `count` bits, up to all 64. */
static inline uint64_t bits_below(uint32_t count)
{
    return count >= 64 ? UINT64_MAX : (UINT64_C(1) << count) - 1;
}

/* The lowest `count` of the bits that are set. */
static inline uint64_t bits_take_lowest(uint64_t word, uint32_t count)
{
    uint64_t rest = word;

    while (count--)
        rest &= rest - 1;
    return word ^ rest;
}

static inline size_t bitmap_words(uint32_t bit_count)
{
    return ((size_t)bit_count + 63) / 64;
}

static inline bool bitmap_has(const uint64_t *map, uint32_t bit)
{
    return (map[bit / 64] >> (bit % 64)) & 1;
}

static inline void bitmap_add(uint64_t *map, uint32_t bit)
{
    map[bit / 64] |= UINT64_C(1) << (bit % 64);
}

static inline void bitmap_add_range(uint64_t *map, uint32_t first, uint32_t end)
{
    for (; first < end; first += 64 - first % 64)
        map[first / 64] |= bits_below(end - first) << (first % 64);
}

static inline void bitmap_remove(uint64_t *map, uint32_t bit)
{
    map[bit / 64] &= ~(UINT64_C(1) << (bit % 64));
}

static inline void bitmap_remove_range(uint64_t *map, uint32_t first, uint32_t end)
{
    for (; first < end; first += 64 - first % 64)
        map[first / 64] &= ~(bits_below(end - first) << (first % 64));
}

static inline void bitmap_clear(uint64_t *map, size_t words)
{
    memset(map, 0, words * sizeof *map);
}

static inline void bitmap_copy(uint64_t *to, const uint64_t *from, size_t words)
{
    memcpy(to, from, words * sizeof *to);
}

static inline void bitmap_unite(uint64_t *map, const uint64_t *other, size_t words)
{
    for (size_t i = 0; i < words; i++)
        map[i] |= other[i];
}

static inline void bitmap_subtract(uint64_t *map, const uint64_t *other, size_t words)
{
    for (size_t i = 0; i < words; i++)
        map[i] &= ~other[i];
}

/* `to` may be one of the two. */
static inline void bitmap_difference(uint64_t *to, const uint64_t *a, const uint64_t *b,
                                     size_t words)
{
    for (size_t i = 0; i < words; i++)
        to[i] = a[i] & ~b[i];
}

/* Says whether the two have anything in common. `to` may be one of them. */
static inline bool bitmap_intersect(uint64_t *to, const uint64_t *a, const uint64_t *b,
                                    size_t words)
{
    uint64_t any = 0;

    for (size_t i = 0; i < words; i++)
        any |= to[i] = a[i] & b[i];
    return any != 0;
}

/* Adds the lowest `count` members of `other` that are new, and returns how many it fell short. */
static inline uint32_t bitmap_add_lowest(uint64_t *map, const uint64_t *other, uint32_t count,
                                         size_t words)
{
    for (size_t i = 0; count && i < words; i++) {
        uint64_t word = other[i] & ~map[i];
        if (!word)
            continue;
        if (bits_count(word) > count)
            word = bits_take_lowest(word, count);
        map[i] |= word;
        count -= bits_count(word);
    }
    return count;
}

/* The first bit in the range that differs from those of `usual`, or `end`. */
static inline uint32_t bitmap_next_unlike(const uint64_t *map, uint32_t first, uint32_t end,
                                          uint64_t usual)
{
    if (first >= end)
        return end;
    uint32_t at = first / 64, last = (end - 1) / 64;
    uint64_t word = (map[at] ^ usual) & ~bits_below(first % 64);

    while (!word && at < last)
        word = map[++at] ^ usual;
    uint32_t found = word ? at * 64 + bits_lowest(word) : end;
    return found < end ? found : end;
}

/* The first member in the range, or `end`. */
static inline uint32_t bitmap_next(const uint64_t *map, uint32_t first, uint32_t end)
{
    return bitmap_next_unlike(map, first, end, 0);
}

static inline uint32_t bitmap_next_absent(const uint64_t *map, uint32_t first, uint32_t end)
{
    return bitmap_next_unlike(map, first, end, UINT64_MAX);
}

/* The range is not empty. */
static inline uint32_t bitmap_count(const uint64_t *map, uint32_t first, uint32_t end)
{
    uint32_t at = first / 64, last = (end - 1) / 64, count = 0;
    uint64_t word = map[at] & ~bits_below(first % 64);

    for (; at < last; word = map[++at])
        if (word)
            count += bits_count(word);
    return count + bits_count(word & bits_below((end - 1) % 64 + 1));
}

/* The member that has `rank` members between `first` and itself. It exists. */
static inline uint32_t bitmap_select(const uint64_t *map, uint32_t first, uint32_t rank)
{
    uint32_t at = first / 64;
    uint64_t word = map[at] & ~bits_below(first % 64);

    for (; bits_count(word) <= rank; word = map[++at])
        rank -= bits_count(word);
    return at * 64 + bits_lowest(word ^ bits_take_lowest(word, rank));
}

#endif
