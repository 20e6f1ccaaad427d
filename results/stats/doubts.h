/* Reasons not to take a comparison at face value. */
#ifndef RESULTS_STATS_DOUBTS_H
#define RESULTS_STATS_DOUBTS_H

#include "results/stats/groups.h"

bool group_is_overloaded(const struct groups *groups, const struct group *group);
/* Than its baseline, beyond the luck of the seeds. */
bool group_completes_fewer(const struct groups *groups, const struct group *group);

/* Adds a sentence for each kind of doubt that any group raises. False when out of memory. */
bool doubts_find(const struct groups *groups, struct names *doubts);

#endif
