/* Scheduling while victims are leaving, which takes them a checkpoint's time. For the length of a
 * pass they count as gone, and a job that needs their room holds it as their heir. So nobody takes
 * that room, nobody is preempted twice over for one job, and the rest of the cluster goes on. */
#ifndef CORE_QUEUE_PREEMPTORS_H
#define CORE_QUEUE_PREEMPTORS_H

#include "core/queue/place_cache.h"
#include "core/queue/victims.h"

/* A zeroed one is ready. */
struct preemptors {
    uint32_t *slots; /* of the victims and their heirs, in this pass or the last */
    size_t count, victim_count, capacity;
    uint64_t *contested; /* the victims' nodes */
    uint64_t departures; /* of victims: only then does a node cease to be contested */
    bool stay_in_queue;  /* for a rule that passes over heirs by itself */

    struct place_cache *places; /* of the first heir of a pass, the second, and so on */
    size_t places_used, places_made, place_capacity;
};

/* Whatever returns false ran out of memory. End the pass in any case. */
bool preemptors_begin_pass(struct preemptors *preemptors, struct rs_core *core);
void preemptors_end_pass(struct preemptors *preemptors, struct rs_core *core);
void preemptors_clear(struct preemptors *preemptors);

/* Fills core->proposal with a place where the job can start now, if there is one. */
bool preemptors_propose(const struct preemptors *preemptors, struct rs_core *core, uint32_t slot);

/* Starts a job that fits, or else makes it an heir, which leaves the queue for the pass. */
bool preemptors_place(struct preemptors *preemptors, struct rs_core *core, uint32_t slot);

/* Has the victims stopped and requeued, and empties their list. */
bool preemptors_preempt(struct preemptors *preemptors, struct rs_core *core,
                        struct victims *victims);

#endif
