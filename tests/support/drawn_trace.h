/* A seeded trace, and the schedule that the program gives it. */
#ifndef TESTS_SUPPORT_DRAWN_TRACE_H
#define TESTS_SUPPORT_DRAWN_TRACE_H

#include <stdbool.h>

#include "tests/support/harness.h"

struct drawn_trace {
    uint64_t seed;
    int64_t origin_us; /* is added to every point in time */
    bool whole_nodes;  /* of 8 GPUs; otherwise jobs also have CPUs, segments, holds and the like */
};

/* The path of a trace that keeps about 48 GPUs more than busy. A few jobs need more than that. */
const char *drawn_trace_file(struct drawn_trace trace);

/* Runs it with these KEY=VALUE settings, which end with NULL. Gives each start and end of a job
 * that ran on at most 48 GPUs, counted from the origin. */
const char *schedule_of(struct drawn_trace trace, const char *const *settings);

#endif
