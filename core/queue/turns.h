/* A walk through the queue in order, with a place in each line. It leaves the queue as it is, so a
 * job that holds room for one pass only need not be taken out and put back. */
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

/* Begins at the first job of each line that fits the nodes now up. False when out of memory. */
bool turns_begin(struct turns *turns, struct rs_core *core);

/* NO_JOB after the last. */
uint32_t turns_next(struct turns *turns);

/* Each of these ends the turn of the next job. The first goes on to the job behind it in its line,
 * and the second passes over that whole line. */
void turns_go_on(struct turns *turns, const struct rs_core *core);
void turns_set_aside(struct turns *turns);

/* Goes on with the lines whose job fits now, whether or not they were set aside. */
void turns_reopen(struct turns *turns, struct rs_core *core);

#endif
