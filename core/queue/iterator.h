/* Goes through the runnable jobs in queue order, with a cursor in each shape queue. It leaves the
 * queue as it is, so a job that holds room for one pass need not be taken out and put back. */
#ifndef CORE_QUEUE_ITERATOR_H
#define CORE_QUEUE_ITERATOR_H

#include "core/state.h"

/* A zeroed one is ready. */
struct queue_iterator {
    struct queue_cursor {
        struct tree_key key;
        uint32_t slot;
    } * items; /* those that are open, then those that are set aside */
    size_t open, count, capacity;
};

/* False when out of memory. */
bool queue_iterator_begin(struct queue_iterator *iterator, struct rs_core *core);

/* NO_JOB after the last. */
uint32_t queue_iterator_next(struct queue_iterator *iterator, struct rs_core *core);

/* Each of these moves on from that job. The first goes to the job behind it in its shape queue. The
 * second is for a job that found no place, and passes over those that would find none either. */
void queue_iterator_step(struct queue_iterator *iterator, struct rs_core *core);
void queue_iterator_skip(struct queue_iterator *iterator, struct rs_core *core);

/* Goes on with the shape queues whose shape fits now, whether or not they were set aside. */
void queue_iterator_reopen(struct queue_iterator *iterator, struct rs_core *core);

#endif
