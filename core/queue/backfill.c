#include "core/queue/backfill.h"

#include "core/jobs.h"
#include "core/site/enforce.h"

bool admit_any(struct rs_core *core, uint32_t slot, int64_t *longest_us)
{
    *longest_us = RS_NEVER;
    return job_propose(core, slot, NULL);
}

/* False if the queue has no job left to offer. */
static bool move_on(const struct rs_core *core, struct backfill_candidate *candidate,
                    enum backfill_order order)
{
    const struct shape_queue *queue = candidate->queue;

    if (!queue->tree || core->entries[queue->tree].least_value > candidate->longest_us)
        return false;
    int64_t longest_us =
        order == SHORTEST_FIRST ? core->entries[queue->tree].least_value : candidate->longest_us;
    candidate->slot = longest_us == RS_NEVER
                          ? queue->first
                          : tree_first_with_value_up_to(core->entries, queue->tree, longest_us);
    candidate->key = core->entries[candidate->slot].key;
    if (order == SHORTEST_FIRST)
        candidate->key.major = longest_us;
    return true;
}

static bool may_start_one(struct rs_core *core, const struct shape_queue *queue)
{
    return site_allows(core, queue->terms) &&
           shape_fits(&core->search, &core->live, &queue->spec->shape);
}

static size_t gather_candidates(struct rs_core *core, enum backfill_order order)
{
    size_t count = 0;

    for (size_t i = 0; i < core->queues.active_count; i++) {
        const struct shape_queue *queue = core->queues.active[i];
        if (may_start_one(core, queue)) {
            core->queues.candidates[count] =
                (struct backfill_candidate){.queue = queue, .longest_us = RS_NEVER};
            move_on(core, &core->queues.candidates[count++], order);
        }
    }
    return count;
}

static bool is_ahead(const struct rs_core *core, size_t a, size_t b)
{
    return tree_key_before(core->queues.candidates[a].key, core->queues.candidates[b].key);
}

/* The candidates are a heap. */
static void sift_down(struct rs_core *core, size_t at, size_t count)
{
    for (size_t child; (child = 2 * at + 1) < count; at = child) {
        child += child + 1 < count && is_ahead(core, child + 1, child);
        if (!is_ahead(core, child, at))
            return;
        struct backfill_candidate moved = core->queues.candidates[at];
        core->queues.candidates[at] = core->queues.candidates[child];
        core->queues.candidates[child] = moved;
    }
}

bool backfill(struct rs_core *core, admit_function *admit, enum backfill_order order)
{
    bool started_any = false;
    size_t count = gather_candidates(core, order);

    for (size_t at = count / 2; at-- > 0;)
        sift_down(core, at, count);
    while (count) {
        struct backfill_candidate *next = core->queues.candidates;
        bool fits = !started_any || may_start_one(core, next->queue);
        if (fits && core->site.reservation_count && !job_gather(core, next->slot, NULL)) {
            next->longest_us = site_shorter_limit_us(core, &core->jobs[next->slot]);
        } else if (fits && admit(core, next->slot, &next->longest_us)) {
            if (!job_start_as_proposed(core, next->slot))
                return false;
            started_any = true;
        }
        if (!fits || !move_on(core, next, order))
            *next = core->queues.candidates[--count];
        sift_down(core, 0, count);
    }
    return true;
}
