/* Text taken eight bytes at a time. A loop over the bytes of a field ends at a place that no
 * processor can predict, and in a trace that costs more than the bytes do. */
#ifndef INPUT_WORD_H
#define INPUT_WORD_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

enum { WORD_BYTES = 8 };

#define EACH_BYTE(byte) (UINT64_C(0x0101010101010101) * (byte))

/* Compilers make this one load. */
static inline uint64_t word_at(const void *bytes)
{
    const unsigned char *at = bytes;

    return (uint64_t)at[0] | (uint64_t)at[1] << 8 | (uint64_t)at[2] << 16 | (uint64_t)at[3] << 24 |
           (uint64_t)at[4] << 32 | (uint64_t)at[5] << 40 | (uint64_t)at[6] << 48 |
           (uint64_t)at[7] << 56;
}

/* One bit for each byte, set if the byte comes after the space. */
static inline uint64_t word_bytes_above_space(uint64_t word)
{
    uint64_t tops = (((word & EACH_BYTE(0x7f)) + EACH_BYTE(0x7f - ' ')) | word) & EACH_BYTE(0x80);

    return tops * UINT64_C(0x0002040810204081) >> 56;
}

/* Reads the first `length` bytes, from 1 to 8, as a number. False unless all are digits. */
static inline bool word_digits(uint64_t word, size_t length, uint64_t *number)
{
    uint64_t digits = (word ^ EACH_BYTE('0')) << 8 * (WORD_BYTES - length);
    uint64_t pairs = (digits * 10 + (digits >> 8)) & UINT64_C(0x00ff00ff00ff00ff);
    uint64_t fours = (pairs * 100 + (pairs >> 16)) & UINT64_C(0x0000ffff0000ffff);

    *number = (uint32_t)(fours * 10000 + (fours >> 32));
    return !((digits | (digits + EACH_BYTE(6))) & EACH_BYTE(0xf0));
}

#endif
