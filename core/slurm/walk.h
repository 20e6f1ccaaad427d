/* Going through the queue in Slurm's order: a job before those that it may preempt, then jobs with
 * a reservation, the partition's tier, priority, and the time of submission. */
#ifndef CORE_SLURM_WALK_H
#define CORE_SLURM_WALK_H

#include "core/slurm/state.h"

/* A job's place in that order, by the priorities last calculated. */
struct cursor walk_cursor(const struct slurm *slurm, struct cohort *cohort, uint32_t slot);
bool walk_is_ahead(const struct site *site, const struct cursor *a, const struct cursor *b);

/* Begins with every cohort that is runnable. The second leaves out the jobs of the lineup. */
void walk_begin(struct slurm *slurm);
void walk_begin_behind_lineup(struct slurm *slurm);

/* The job at hand; NULL after the last. */
static inline const struct cursor *walk_peek(const struct slurm *slurm)
{
    return slurm->cursor_count ? slurm->cursors : NULL;
}

/* Each moves on from the job at hand, which may then be started. The second passes over the rest of
 * its cohort too. */
void walk_step(struct slurm *slurm);
void walk_skip_cohort(struct slurm *slurm);

#endif
