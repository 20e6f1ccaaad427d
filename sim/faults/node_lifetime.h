/* Nodes that join and leave during a run. */
#ifndef SIM_FAULTS_NODE_LIFETIME_H
#define SIM_FAULTS_NODE_LIFETIME_H

#include "sim/world.h"

/* Whatever returns false has filled in the world's error. These do nothing without lifetimes. */
bool lifetime_apply_due(struct world *world);
/* Rejects the waiting jobs that can never fit on the nodes that remain. */
bool lifetime_reject_stranded(struct world *world);
/* Once the run's end is known: records when each node was there, and keeps outages within that. */
bool lifetime_close(struct world *world);

static inline struct node_lifetime planned_lifetime(const struct world *world, uint32_t node)
{
    return world->options->lifetimes ? world->options->lifetimes[node] : THROUGHOUT;
}

static inline bool has_left(const struct world *world, uint32_t node)
{
    int64_t until_us = planned_lifetime(world, node).until_us;

    return until_us != NO_TIME && until_us <= world->now_us;
}

static inline bool is_away(const struct world *world, uint32_t node)
{
    return planned_lifetime(world, node).from_us > world->now_us || has_left(world, node);
}

#endif
