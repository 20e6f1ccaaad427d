/* A cache of where a preemptor was placed in the last pass. It may want thousands of nodes and
 * wait through hundreds of passes, most of which follow a small job that left the free nodes as
 * they were. */
#ifndef CORE_QUEUE_PLACE_CACHE_H
#define CORE_QUEUE_PLACE_CACHE_H

#include "core/state.h"

/* A zeroed one is ready. */
struct place_cache {
    const struct layout *layout; /* NULL if the spans cannot be used again */
    uint64_t health_seen;
    uint64_t departures_seen; /* it could not start as of this preemptors.departures */
    uint64_t *candidates;
    struct rs_span *spans;
    size_t candidate_capacity, span_capacity;
    uint32_t span_count;
};

/* Whether job_propose would give the job, which fits now, the spans that are kept. */
bool place_cache_holds(const struct place_cache *last, struct rs_core *core, uint32_t slot);

/* Keeps the spans that job_propose gives the job, which fits now. False when out of memory. */
bool place_cache_renew(struct place_cache *last, struct rs_core *core, uint32_t slot);
void place_cache_clear(struct place_cache *last);

#endif
