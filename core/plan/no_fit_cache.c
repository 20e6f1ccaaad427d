#include "core/plan/no_fit_cache.h"

#include "core/array.h"
#include "core/plan/gaps.h"
#include "core/queue/queue.h"

bool no_fit_cache_add(struct plan *plan, const struct job_slot *job)
{
    struct no_fit_cache *cache = &plan->no_fit_cache;
    size_t at = queue_of(job)->active_at;

    if (!ARRAY_RESERVE(cache->items, cache->capacity, at + 1))
        return false;
    while (cache->count <= at)
        cache->items[cache->count++].queue = NULL;
    cache->items[at] = (struct no_fit){queue_of(job), plan->core->now_us + job->limit_us,
                                       plan->node_profile.gain_count};
    return true;
}

/* Time alone makes no room: a job has to end or a reservation to move, and either is a gain.
 * That is not so where the site has advance reservations. */
static bool still_holds(const struct plan *plan, struct no_fit *no_fit)
{
    int64_t now_us = plan->core->now_us;
    struct gap_query query = {.duration_us = no_fit->end_us - now_us,
                              .earliest_us = now_us,
                              .latest_us = now_us,
                              .own_from_us = RS_NEVER};

    if (no_fit->end_us <= now_us || plan->core->site.reservation_count)
        return false;
    node_profile_for_each_gain(run, &plan->node_profile, no_fit->gains_seen)
        if (gaps_any_on(plan, run, &no_fit->queue->spec->shape, &query))
            return false;
    no_fit->gains_seen = plan->node_profile.gain_count;
    return true;
}

bool no_fit_cache_has(struct plan *plan, const struct job_slot *job)
{
    if (queue_of(job)->active_at >= plan->no_fit_cache.count)
        return false;
    struct no_fit *no_fit = &plan->no_fit_cache.items[queue_of(job)->active_at];
    return no_fit->queue == queue_of(job) && plan->core->now_us + job->limit_us >= no_fit->end_us &&
           still_holds(plan, no_fit);
}
