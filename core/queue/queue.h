/* The waiting jobs, in one line for each shape. */
#ifndef CORE_QUEUE_QUEUE_H
#define CORE_QUEUE_QUEUE_H

#include "core/state.h"

/* Finds or makes the line, which lasts as long as the core. NULL when out of memory. */
struct jobspec *jobspec_for(struct rs_core *core, const struct request *request);
/* Works every shape out anew, for a machine or roster that has changed. On the same hardware, a job
 * that could run still can. Nothing changes on failure. */
bool jobspecs_reshape(struct rs_core *core, bool same_hardware);
void queue_clear(struct rs_core *core);

/* A job becomes eligible, or is taken away while it waits. The queue rule hears of it. */
void queue_enter(struct rs_core *core, uint32_t slot);
void queue_leave(struct rs_core *core, uint32_t slot);

/* For queue rules. Neither allocates. A job always returns to the place that its arrival gave it.
 */
void queue_add(struct rs_core *core, uint32_t slot);
void queue_remove(struct rs_core *core, uint32_t slot);
/* Undoes queue_remove, without asking for the order again. */
void queue_put_back(struct rs_core *core, uint32_t slot);

/* Would the shape fit on the nodes now up, if they were idle? */
bool jobspec_fits_up(struct rs_core *core, struct jobspec *spec);

/* The first job for which that is so, or NO_JOB: every rule passes over the others. */
uint32_t queue_head(struct rs_core *core);

#endif
