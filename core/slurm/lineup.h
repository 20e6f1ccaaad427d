/* The walk of a backfill cycle. With a long queue, cycle after cycle passes the same few hundred
 * jobs in the same order, so the front of the queue is kept in an array, and only what lies behind
 * it is merged from the cohorts. The order is always that of walk.h. */
#ifndef CORE_SLURM_LINEUP_H
#define CORE_SLURM_LINEUP_H

#include "core/slurm/state.h"

/* Makes room for the jobs that the core has. False when out of memory. */
bool lineup_reserve(struct slurm *slurm);

/* For when a job has entered its cohort's tree, and when one is about to leave it. */
void lineup_note_added(struct slurm *slurm, uint32_t slot);
void lineup_note_leaving(struct slurm *slurm, uint32_t slot);

/* For when priorities have changed other than with time. */
void lineup_forget(struct slurm *slurm);

/* These four are as in walk.h. After the last job, the slot is NO_JOB. */
void lineup_begin(struct slurm *slurm);
struct waiter lineup_peek(struct slurm *slurm);
void lineup_step(struct slurm *slurm);
void lineup_skip_cohort(struct slurm *slurm);

/* The job at hand and those that follow it, as far as they are lined up, and whether or not their
 * cohorts have been skipped. */
static inline const struct waiter *lineup_rest(const struct slurm *slurm, size_t *count)
{
    *count = slurm->lineup.count - slurm->lineup.next;
    return slurm->lineup.jobs + slurm->lineup.next;
}

/* Moves on from so many of those. */
static inline void lineup_pass(struct slurm *slurm, size_t count)
{
    slurm->lineup.next += count;
}

#endif
