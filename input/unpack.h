/* The bytes of a file, decompressed if they are gzip or zstd. libarchive would
 * serve both, but version 3.6 checks no gzip checksum and refuses `zstd --long=31`. */
#ifndef INPUT_UNPACK_H
#define INPUT_UNPACK_H

#include <stddef.h>

#include "input/error.h"

enum { UNPACK_READ_MAX = 1 << 16 }; /* bytes in one read */

/* `path` is "-" for standard input, and `name` is for messages. Both must outlive the result. */
struct unpacker *unpack_open(const char *path, const char *name, struct error *error);

/* Gives fewer than `capacity` bytes only at the end. A stream that is cut short is an error. */
bool unpack_read(struct unpacker *unpacker, char *bytes, size_t capacity, size_t *length,
                 struct error *error);
void unpack_close(struct unpacker *unpacker);

#endif
