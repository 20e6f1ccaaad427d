/* Faults drawn from a preset or a file, for tests to count. */
#ifndef TESTS_SUPPORT_DRAWN_FAULTS_H
#define TESTS_SUPPORT_DRAWN_FAULTS_H

#include "workloads/faults/faults.h"

/* Valid until the next draw. */
struct drawn {
    const struct fault *under_way, *faults; /* when the run begins, and those that strike in it */
    size_t under_way_count, count;
    double interruptions_a_node_day;
    struct fingerprint fingerprint;
    const char *account;
};

/* Those of the first days. Checks that they come in order, when announced, and on the cluster. */
struct drawn draw_faults(const char *description, const char *cluster_name, uint64_t seed,
                         int days);
struct drawn draw_faults_on_dates(const char *description, const char *cluster_name, uint64_t seed,
                                  int days, struct run_dates dates);

/* The message that bad input earns. */
const char *refusal_of_faults(const char *description, const char *cluster_name);

size_t count_cause(struct drawn drawn, const char *cause);

#endif
