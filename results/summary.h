/* The screen that ends a run. */
#ifndef RESULTS_SUMMARY_H
#define RESULTS_SUMMARY_H

#include <stdio.h>

#include "results/metrics.h"

/* The pass rate and its misses, waits, decision latency, where the GPU time went and what it cost.
 * The caller prints what was run above it, and where it was stored below. */
void summary_print(FILE *out, const struct run *run, const struct metrics *metrics);

/* Only its line, if any, that says that the waits tell more of the trace than of the policy. */
void summary_print_load(FILE *out, const struct run *run, const struct metrics *metrics);

#endif
