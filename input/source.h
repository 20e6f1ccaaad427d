/* A user's file as UTF-8 text: plain, gzip or zstd, from a path or from standard input ("-"). */
#ifndef INPUT_SOURCE_H
#define INPUT_SOURCE_H

#include <stddef.h>
#include <stdint.h>

#include "input/error.h"

/* What identifies an input, so that a stored run can say whether a file is the one that it read. */
struct fingerprint {
    uint64_t hash;  /* of the bytes after decompression */
    uint64_t bytes; /* 0 for an input that is built in */
};

enum { SOURCE_LINE_MAX_MIB = 16, SOURCE_ALL_MAX_MIB = 64 };

/* Valid UTF-8, terminated, without its line ending, and valid until the next line is read. */
struct line {
    const char *text; /* NULL after the last line */
    size_t length;
    int64_t number; /* from 1 */
    bool coloured;  /* a terminal's colour codes were taken out of it */
};

/* Lines may end in LF, CRLF or CR. UTF-16 is known by its byte order mark, and a line that is not
 * UTF-8 is taken as Windows-1252. `path` must outlive the source. */
struct source *source_open(const char *path, struct error *error);
bool source_next(struct source *source, struct line *line, struct error *error);
/* Makes source_next give the same line again. */
void source_unread(struct source *source);
/* For messages: the path, or "standard input". */
const char *source_name(const struct source *source);
/* Of the whole file, once the last line has been read. */
struct fingerprint source_fingerprint(const struct source *source);
void source_close(struct source *source);

/* Reads all of a small file into a terminated string, which the caller frees. Every line of it ends
 * in LF. `fingerprint` may be NULL. */
char *source_read_all(const char *path, struct fingerprint *fingerprint, struct error *error);

#endif
