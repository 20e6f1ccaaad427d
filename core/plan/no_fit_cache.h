/* A cache for the plan by node: the shape queues whose jobs were found unable to start now.
 * Under a backlog, every pass would ask that again of all jobs beyond the depth. */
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

/* Notes that the job cannot start now. False when out of memory. */
bool no_fit_cache_add(struct plan *plan, const struct job_slot *job);

/* Whether an earlier answer shows that the job cannot start now. */
bool no_fit_cache_has(struct plan *plan, const struct job_slot *job);

#endif
