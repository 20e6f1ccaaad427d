/* Nodes that join and leave during a run. */
#ifndef SIM_TENURE_H
#define SIM_TENURE_H

#include "sim/world.h"

/* Whatever returns false has filled in the world's error. These do nothing without tenures. */
bool tenure_apply_due(struct world *world);
/* Rejects the waiting jobs that can never fit on the nodes that remain. */
bool tenure_reject_stranded(struct world *world);
/* Once the run's end is known: records when each node was there, and keeps outages within that. */
bool tenure_close(struct world *world);

static inline struct tenure planned_tenure(const struct world *world, uint32_t node)
{
    return world->options->tenures ? world->options->tenures[node] : THROUGHOUT;
}

static inline bool has_left(const struct world *world, uint32_t node)
{
    int64_t until_us = planned_tenure(world, node).until_us;

    return until_us != NO_TIME && until_us <= world->now_us;
}

static inline bool is_away(const struct world *world, uint32_t node)
{
    return planned_tenure(world, node).from_us > world->now_us || has_left(world, node);
}

#endif
