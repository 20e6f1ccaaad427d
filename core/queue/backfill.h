/* Going through the queue in order for jobs that fit now, without visiting those that do not. */
#ifndef CORE_QUEUE_BACKFILL_H
#define CORE_QUEUE_BACKFILL_H

#include "core/state.h"

struct backfill_candidate {
    const struct shape_queue *queue;
    uint32_t slot;
    struct tree_key key;
    int64_t longest_us; /* what is still worth trying in this queue */
};

/* Asked about a job that fits now. To admit it, fill core->proposal and return true. To refuse it,
 * lower `longest_us` below its limit: no longer job of its shape is offered again in this pass. */
typedef bool admit_function(struct rs_core *core, uint32_t slot, int64_t *longest_us);

admit_function admit_any;

enum backfill_order { IN_QUEUE_ORDER, SHORTEST_FIRST };

/* False when out of memory. */
bool backfill(struct rs_core *core, admit_function *admit, enum backfill_order order);

#endif
