/* The eligible jobs that wait. They are kept in one shape queue for each jobspec and set of terms,
 * so that a pass asks a question of each shape queue and not of each job.
 *
 * A job is runnable if it could start now were the nodes that are up idle: the site allows it, and
 * it fits on those that no reservation denies it. Rules see only runnable jobs, so any other holds
 * up nobody. */
#ifndef CORE_QUEUE_QUEUE_H
#define CORE_QUEUE_QUEUE_H

#include "core/jobspecs.h"
#include "core/site/enforce.h"

/* Finds or makes the shape queues of a new job that has its terms. False when out of memory. */
bool queue_admit(struct rs_core *core, struct job_slot *job);
void queues_clear(struct queues *queues);

static inline struct shape_queue *queue_of(const struct job_slot *job)
{
    return job->spec == job->eligibility.usual_spec
               ? job->usual_queue
               : job->patient_queues[job->spec == job->eligibility.patience[FOR_PACKING].spec];
}

/* A job becomes eligible, or is taken away while it waits. The queue rule hears of it. */
void queue_enter(struct rs_core *core, uint32_t slot);
void queue_leave(struct rs_core *core, uint32_t slot);

/* For queue rules. None of these allocates. queue_put_back undoes queue_remove without asking the
 * rule for the job's place again. */
void queue_add(struct rs_core *core, uint32_t slot);
void queue_remove(struct rs_core *core, uint32_t slot);
void queue_put_back(struct rs_core *core, uint32_t slot);

/* The first runnable job of a shape queue from this one on, or NO_JOB. `slot` may be NO_JOB. */
uint32_t queue_next_runnable(struct rs_core *core, uint32_t slot);

/* The first runnable job of all, or NO_JOB. It is in a partition that has room, if it has one. */
uint32_t queue_head(struct rs_core *core);

#endif
