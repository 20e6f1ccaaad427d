/* Where a run first departs from a stored one. */
#ifndef RESULTS_DIVERGENCE_H
#define RESULTS_DIVERGENCE_H

#include "results/metrics.h"

/* The first start that differs, in each: 'at 90 s job 7 starts on gpu003, GPUs 0-3'. */
struct divergence {
    bool found; /* else the runs differ only in something that starts no job */
    char stored[512], now[512];
};

bool divergence_find(const char *database_path, int64_t run_id, const struct run *run,
                     struct divergence *divergence, struct error *error);

#endif
