/* Goes through the runnable jobs in queue order, with a cursor in each shape queue. It leaves the
 * queue as it is, so a job that holds room for one pass need not be taken out and put back. */
#ifndef CORE_QUEUE_TURNS_H
#define CORE_QUEUE_TURNS_H

#include "core/state.h"

/* A zeroed one is ready. */
struct turns {
    struct turn {
        struct tree_key key;
        uint32_t slot;
    } * items; /* those that are open, then those that are set aside */
    size_t open, count, capacity;
};

/* False when out of memory. */
bool turns_begin(struct turns *turns, struct rs_core *core);

/* NO_JOB after the last. */
uint32_t turns_next(struct turns *turns, struct rs_core *core);

/* Each of these moves on from that job. The first goes to the job behind it in its shape queue. The
 * second is for a job that found no place, and passes over those that would find none either. */
void turns_go_on(struct turns *turns, struct rs_core *core);
void turns_set_aside(struct turns *turns, struct rs_core *core);

/* Goes on with the shape queues whose shape fits now, whether or not they were set aside. */
void turns_reopen(struct turns *turns, struct rs_core *core);

#endif
