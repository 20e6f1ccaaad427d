/* The simulator's side of the core's public interface. A job's id there is its index. */
#ifndef SIM_ALLOCATOR_H
#define SIM_ALLOCATOR_H

#include "sim/world.h"

/* Whatever returns false has filled in the world's error. */
bool allocator_open(struct world *world);
void allocator_close(struct world *world);

bool allocator_check(struct world *world, enum rs_status status);

/* What the core is told of a node that goes out of service: down, or away if it has not failed. */
enum rs_event_kind allocator_withdrawal_of(const struct world *world, uint32_t node);

static inline bool allocator_tell(struct world *world, struct rs_event event)
{
    if (event.kind == RS_NODE_DOWN)
        event.kind = allocator_withdrawal_of(world, event.node);

    enum rs_status status = logged_apply(&world->logged, world->now_us, event);

    return status == RS_OK || allocator_check(world, status);
}

static inline bool allocator_submit(struct world *world, uint32_t job,
                                    const struct rs_request *request)
{
    return allocator_tell(world,
                          (struct rs_event){.kind = RS_SUBMIT, .job = job, .request = request});
}

/* The job has ended while it did not run. */
bool allocator_withdraw(struct world *world, uint32_t job);

/* The job's attempt is over. The core hears of it after the release delay. */
bool allocator_release(struct world *world, uint32_t job);
bool allocator_release_due(struct world *world);

/* Releases the jobs whose dependencies have been met, and rejects those whose never can be. */
bool allocator_follow_dependencies(struct world *world);
bool allocator_decide(struct world *world);
/* Acts on the decisions that the core has made. */
bool allocator_carry_out(struct world *world);

/* A replay holds a job for nothing but its dependencies. */
static inline enum rs_reason allocator_why_waiting(const struct world *world, uint32_t job)
{
    enum rs_reason reason = rs_why_waiting(world->core, job);

    return reason == RS_LATER_HELD ? RS_LATER_DEPENDENCY : reason;
}

#endif
