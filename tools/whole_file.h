/* Writing a file so that no reader ever finds a part of it. On any failure, what was there stays. A
 * link is followed, and a pipe or device is simply written. */
#ifndef TOOLS_WHOLE_FILE_H
#define TOOLS_WHOLE_FILE_H

#include <stdio.h>

#include "input/error.h"
#include "input/replacement.h"

struct whole_file {
    const char *path;
    FILE *stream; /* NULL unless it is open */
    struct replacement replacement;
};

bool whole_file_open(struct whole_file *file, const char *path, struct error *error);
/* Puts what was written in place, and closes it either way. */
bool whole_file_finish(struct whole_file *file, struct error *error);
/* Does nothing unless it is open. */
void whole_file_abandon(struct whole_file *file);

/* All in one step. */
bool whole_file_write(const char *path, const char *bytes, size_t length, struct error *error);

#endif
