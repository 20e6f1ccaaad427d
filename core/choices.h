/* A job that names several partitions, as in sbatch -p a,b.
 *
 * As in Slurm's job queue, it has one entry for each: a slot with that partition's nodes, terms and
 * time limit, called a choice. All wait side by side, and a queue rule treats each as a job. Once
 * a rule starts one or holds room for it, the others stand by, out of the queue.
 *
 * The first choice also stands for the job as a whole. The job's id leads to it, and it has the
 * hold, the dependencies, the array and the timer. Most jobs have no other. */
#ifndef CORE_CHOICES_H
#define CORE_CHOICES_H

#include "core/state.h"

#define for_each_choice(choice, core, slot)                           \
    for (uint32_t choice = (core)->jobs[slot].first_choice; (choice); \
         (choice) = (core)->jobs[choice].next_choice)

static inline bool has_other_choices(const struct rs_core *core, uint32_t slot)
{
    return core->jobs[slot].first_choice != slot || core->jobs[slot].next_choice;
}

/* The choice of the job with this id that runs or holds room, or else its first. NO_JOB if there
 * is no such job. */
uint32_t choice_of_job(const struct rs_core *core, uint64_t id);

/* The first choice of this one's job that is in the queue and could start now, or else this one. */
uint32_t choice_that_fits(struct rs_core *core, uint32_t slot);

/* Take the job's other choices out of the queue, and put them back in their places. */
void choices_stand_by(struct rs_core *core, uint32_t slot);
void choices_reopen(struct rs_core *core, uint32_t slot);

#endif
