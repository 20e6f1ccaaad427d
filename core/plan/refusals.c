#include "core/plan/refusals.h"

#include "core/array.h"
#include "core/plan/gaps.h"
#include "core/queue/queue.h"

bool refusals_add(struct plan *plan, const struct job_slot *job)
{
    struct refusals *refusals = &plan->refusals;
    size_t at = queue_of(job)->active_at;

    if (!ARRAY_RESERVE(refusals->items, refusals->capacity, at + 1))
        return false;
    while (refusals->count <= at)
        refusals->items[refusals->count++].queue = NULL;
    refusals->items[at] = (struct refusal){queue_of(job), plan->core->now_us + job->limit_us,
                                           plan->strips.gain_count};
    return true;
}

/* Time alone makes no room: a job has to end or a reservation to move, and either is a gain.
 * That is not so where the site has advance reservations. */
static bool still_holds(const struct plan *plan, struct refusal *refusal)
{
    int64_t now_us = plan->core->now_us;
    struct gap_query query = {.duration_us = refusal->end_us - now_us,
                              .earliest_us = now_us,
                              .latest_us = now_us,
                              .own_from_us = RS_NEVER};

    if (refusal->end_us <= now_us || plan->core->site.reservation_count)
        return false;
    strips_for_each_gain(strip, &plan->strips, refusal->gains_seen)
        if (gaps_any_on(plan, strip, &refusal->queue->spec->shape, &query))
            return false;
    refusal->gains_seen = plan->strips.gain_count;
    return true;
}

bool refusals_cover(struct plan *plan, const struct job_slot *job)
{
    if (queue_of(job)->active_at >= plan->refusals.count)
        return false;
    struct refusal *refusal = &plan->refusals.items[queue_of(job)->active_at];
    return refusal->queue == queue_of(job) &&
           plan->core->now_us + job->limit_us >= refusal->end_us && still_holds(plan, refusal);
}
