/* What a replay could not take as the trace gives it. Each kind is told once, with a count. */
#ifndef WORKLOADS_JOB_CAUTIONS_H
#define WORKLOADS_JOB_CAUTIONS_H

#include <stdio.h>

#include "input/error.h"

enum { CAUTIONS_MAX = 20 };

/* Starts zeroed. */
struct cautions {
    struct caution {
        char text[320];
        char first_job[80];
        uint64_t jobs;
    } items[CAUTIONS_MAX];
    size_t count;
    uint64_t untold; /* for want of room */
};

/* `cautions` may be NULL. */
void caution(struct cautions *cautions, const char *job_id, const char *format, ...)
    PRINTF_LIKE(3, 4);
void cautions_print(const struct cautions *cautions, FILE *out);

#endif
