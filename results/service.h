/* The metrics about jobs: of all that came after the warm-up, and of each part of them. */
#ifndef RESULTS_SERVICE_H
#define RESULTS_SERVICE_H

#include "results/metrics.h"

/* Accounts beyond so many, by the GPU time that they asked for, get only the brief metrics. */
enum { ACCOUNTS_IN_FULL = 100 };

bool service_add(struct metrics *metrics, const struct run *run, struct error *error);

#endif
