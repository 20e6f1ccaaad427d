/* The metrics of how hard the cluster was pressed, and how tidily it was packed. */
#ifndef RESULTS_PRESSURE_H
#define RESULTS_PRESSURE_H

#include "results/metrics.h"

/* False when out of memory. */
bool pressure_add(struct metrics *metrics, const struct run *run);

/* Gives a metric of a run, or its mean over seeds; 0 if there is none. */
typedef double metric_reader(const void *context, const char *name);

/* Whether more work came than could be done, so that waits grow with the length of the trace. */
bool is_overloaded(metric_reader *read, const void *context);

#endif
