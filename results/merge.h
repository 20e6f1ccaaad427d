/* Joining results databases. */
#ifndef RESULTS_MERGE_H
#define RESULTS_MERGE_H

#include <stddef.h>

#include "input/error.h"

struct merge_tally {
    size_t added, present; /* runs */
    size_t empty_files;    /* as a task leaves that is killed before its first run is stored */
};

/* Checks all the files before it copies any, and copies each in one transaction. Unless it
 * `keeps_repeats`, a run is left out if the target has one of its identity, digest and name. The
 * target may be among the files. */
bool merge_databases(const char *target_path, const char *const *paths, size_t path_count,
                     bool keeps_repeats, struct merge_tally *tally, struct error *error);

#endif
