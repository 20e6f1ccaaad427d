/* The metrics of how hard the cluster was pressed, and how tidily it was packed. */
#ifndef RESULTS_PRESSURE_H
#define RESULTS_PRESSURE_H

#include "results/metrics.h"

/* False when out of memory. */
bool pressure_add(struct metrics *metrics, const struct run *run);

/* From the metrics of those names. The waits of such a run grow with the length of its trace. Long
 * jobs near a trace's end offer more than fits between its arrivals, and yet none need wait. */
static inline bool is_overloaded(double offered_load, double backlog_left, double backlog_growth)
{
    return (offered_load > 1 && backlog_left > 0.01) || backlog_growth > 0.05;
}

#endif
