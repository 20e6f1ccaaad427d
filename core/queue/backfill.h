/* The backfill loop of every rule but "slurm". It offers the jobs that fit now to the rule, in
 * queue order, by merging the shape queues. It never visits a job whose shape does not fit. */
#ifndef CORE_QUEUE_BACKFILL_H
#define CORE_QUEUE_BACKFILL_H

#include "core/state.h"

struct backfill_candidate {
    const struct shape_queue *queue;
    uint32_t slot;
    struct tree_key key;
    int64_t longest_us; /* what is still worth trying in this queue */
};

/* Asked about a job that fits now. To admit it, return its place. To refuse it, return NULL and
 * lower `longest_us` below its limit: no longer job of its shape queue is offered again in this
 * pass. A job with a minimum time that is admitted gets no more than `longest_us`. */
typedef const struct proposal *admit_function(struct rs_core *core, uint32_t slot,
                                              int64_t *longest_us);

admit_function admit_any;

enum backfill_order { IN_QUEUE_ORDER, SHORTEST_FIRST };

/* False when out of memory. */
bool backfill(struct rs_core *core, admit_function *admit, enum backfill_order order);

#endif
