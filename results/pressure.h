/* The metrics of how hard the cluster was pressed, and how tidily it was packed. */
#ifndef RESULTS_PRESSURE_H
#define RESULTS_PRESSURE_H

#include "results/metrics.h"

/* False when out of memory. */
bool pressure_add(struct metrics *metrics, const struct run *run);

/* From the metrics of those names. The waits of such a run grow with the length of its trace. A
 * short trace of long jobs offers more than fits between its arrivals, and yet none need wait. */
static inline bool is_overloaded(double offered_load, double backlog_growth, double wait_max_s)
{
    return (offered_load > 1 && wait_max_s > 0) || backlog_growth > 0.05;
}

#endif
