/* What can be said of a run that cannot be repeated and has only its metrics stored. */
#ifndef RESULTS_EXPLAIN_METRICS_ALONE_H
#define RESULTS_EXPLAIN_METRICS_ALONE_H

#include <jansson.h>
#include <stdio.h>

#include "results/comparison.h"

/* The comparison has that one run. */
void metrics_alone_print(FILE *out, const struct comparison *run, const char *why_not_replayed);
/* NULL when out of memory. */
json_t *metrics_alone_json(const struct comparison *run, const char *why_not_replayed);

#endif
