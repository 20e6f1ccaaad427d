/* A cache for backfill's planner: the set of nodes that plans take at any time in a period. Jobs
 * that follow each other in the queue mostly meet the same plans, so the set is kept, with the
 * range of periods that it holds for. */
#ifndef CORE_SLURM_PLANNED_MASK_H
#define CORE_SLURM_PLANNED_MASK_H

#include "core/slurm/availability.h"
#include "core/slurm/planned_nodes.h"

struct planned_mask {
    uint64_t *nodes;
    size_t words;
    size_t pieces_seen; /* later pieces of the planned nodes belong in the set too */

    /* The bounds of the plans in the set, and of those left out because they end too early or begin
     * too late. */
    int64_t first_end_us, last_beginning_us;
    int64_t last_end_left_out_us, first_beginning_left_out_us;

    /* `left` counts the nodes of that timeline, when it had timeline_count, that are not in the
     * set. */
    uint64_t timeline_serial;
    uint32_t timeline_count, left;
};

/* Call these when the plans have been dropped, and when one has been added. */
void planned_mask_forget(struct planned_mask *mask);
void planned_mask_note_plan(struct planned_mask *mask, int64_t from_us, int64_t until_us);

/* Makes the set that of the period, and returns how many of the timeline's nodes AT_START are
 * outside it. If that is less than `needed` it stops early: the set may be incomplete, but its
 * nodes are also in the way of every later period that begins before first_end_us. */
uint32_t planned_mask_for_period(struct planned_mask *mask, const struct planned_nodes *planned,
                                 int64_t from_us, int64_t until_us,
                                 const struct availability *timeline, uint32_t needed);

#endif
