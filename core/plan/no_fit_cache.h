/* What a plan by node has lately had no room for. Under a backlog, every pass asks in vain whether
 * the jobs beyond the depth can start. */
#ifndef CORE_PLAN_NO_FIT_CACHE_H
#define CORE_PLAN_NO_FIT_CACHE_H

#include "core/state.h"

struct plan;

/* A zeroed one is empty. */
struct no_fit_cache {
    struct no_fit {
        const struct shape_queue *queue; /* NULL if nothing is known */
        int64_t end_us;                  /* none of its jobs can start now and run until then */
        uint64_t gains_seen;
    } * items; /* by the shape queue's place among the active ones */
    size_t count, capacity;
};

/* The job cannot start now. False when out of memory. */
bool no_fit_cache_add(struct plan *plan, const struct job_slot *job);

/* Whether it follows from an earlier refusal that the job cannot start now. */
bool no_fit_cache_has(struct plan *plan, const struct job_slot *job);

#endif
