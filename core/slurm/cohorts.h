/* The waiting jobs, in one tree for each cohort. */
#ifndef CORE_SLURM_COHORTS_H
#define CORE_SLURM_COHORTS_H

#include "core/slurm/state.h"

/* Finds or makes the job's cohorts, and all the room that the rule will need for it. */
bool cohorts_admit(struct slurm *slurm, uint32_t slot);
/* A job's size counts in its priority as a share of the cluster, which may have changed. */
void cohorts_follow_roster(struct slurm *slurm);
void cohorts_clear(struct slurm *slurm);

void cohort_add(struct slurm *slurm, uint32_t slot);
void cohort_remove(struct slurm *slurm, uint32_t slot);

/* Starts a waiting job. False when out of memory, and then it waits on. */
bool cohort_start_as_proposed(struct slurm *slurm, uint32_t slot);

/* How many jobs of a tally the present walk has tried. */
uint32_t *cohort_tried(struct slurm *slurm, uint32_t tally);

/* Its partition is up, it is within its limits, and the nodes that are up could hold it. */
bool cohort_is_runnable(struct slurm *slurm, const struct cohort *cohort);
/* False only if none of its jobs could start or preempt now, wherever it stood in the queue. */
bool cohort_has_a_chance(struct slurm *slurm, const struct cohort *cohort);

#endif
