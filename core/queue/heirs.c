#include "core/queue/heirs.h"

#include "core/array.h"
#include "core/base/bitmap.h"
#include "core/jobs.h"
#include "core/queue/queue.h"
#include "core/queue/rule.h"

static void count_as_holding(struct rs_core *core, const struct job_slot *job)
{
    space_claim(&core->live, job->spans, job->span_count);
    if (core->queue_rule->held)
        core->queue_rule->held(core, job);
}

static void count_as_gone(struct rs_core *core, const struct job_slot *job)
{
    space_release(&core->live, job->spans, job->span_count);
    if (core->queue_rule->released)
        core->queue_rule->released(core, job);
}

static bool make_room(struct heirs *heirs)
{
    return ARRAY_RESERVE(heirs->slots, heirs->capacity, heirs->count + 1);
}

static bool add_victim(struct heirs *heirs, struct rs_core *core, uint32_t slot)
{
    const struct job_slot *job = &core->jobs[slot];

    if (!make_room(heirs))
        return false;
    heirs->slots[heirs->count++] = slot;
    for (const struct rs_span *span = job->spans; span < job->spans + job->span_count; span++)
        bitmap_add_range(heirs->contested, span->first_node, span->first_node + span->node_count);
    count_as_gone(core, job);
    return true;
}

bool heirs_begin_pass(struct heirs *heirs, struct rs_core *core)
{
    if (!heirs->contested && !(heirs->contested = calloc(core->machine.words, sizeof(uint64_t))))
        return false;
    for (uint32_t slot = tree_first(core->entries, core->running);
         slot && heirs->count < core->leaving; slot = tree_next(core->entries, slot))
        if (core->jobs[slot].preempted && !add_victim(heirs, core, slot))
            return false;
    return true;
}

/* From the last, so that an heir gives its room back before its victim takes it. */
void heirs_end_pass(struct heirs *heirs, struct rs_core *core)
{
    if (heirs->count)
        bitmap_clear(heirs->contested, core->machine.words);
    while (heirs->count) {
        uint32_t slot = heirs->slots[--heirs->count];

        if (core->jobs[slot].state == JOB_WAITING) {
            count_as_gone(core, &core->jobs[slot]);
            if (!heirs->stay_in_queue)
                queue_put_back(core, slot);
        } else {
            count_as_holding(core, &core->jobs[slot]);
        }
    }
}

void heirs_clear(struct heirs *heirs)
{
    free(heirs->slots);
    free(heirs->contested);
}

bool heirs_propose(const struct heirs *heirs, struct rs_core *core, uint32_t slot)
{
    return job_propose(core, slot, heirs->count ? heirs->contested : NULL);
}

bool heirs_place(struct heirs *heirs, struct rs_core *core, uint32_t slot)
{
    struct job_slot *job = &core->jobs[slot];
    const struct proposal *proposal = &core->proposal;

    if (heirs_propose(heirs, core, slot))
        return job_start_as_proposed(core, slot);
    job_propose(core, slot, NULL);
    if (!make_room(heirs) || !ARRAY_RESERVE(job->spans, job->span_capacity, proposal->span_count))
        return false;
    memcpy(job->spans, proposal->spans, proposal->span_count * sizeof *job->spans);
    job->span_count = proposal->span_count;
    heirs->slots[heirs->count++] = slot;
    if (!heirs->stay_in_queue)
        queue_remove(core, slot);
    count_as_holding(core, job);
    return true;
}

bool heirs_preempt(struct heirs *heirs, struct rs_core *core, struct victims *victims)
{
    size_t count = victims->count;

    victims->count = 0;
    for (size_t i = 0; i < count; i++)
        if (!job_preempt(core, victims->items[i].slot, 0, true) ||
            !add_victim(heirs, core, victims->items[i].slot))
            return false;
    return true;
}
