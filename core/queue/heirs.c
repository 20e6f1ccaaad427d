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

static void vacate(struct heirs *heirs, struct rs_core *core, const struct job_slot *job)
{
    for (const struct rs_span *span = job->spans; span < job->spans + job->span_count; span++)
        bitmap_add_range(heirs->contested, span->first_node, span->first_node + span->node_count);
    count_as_gone(core, job);
}

static void keep_only_victims(struct heirs *heirs, const struct rs_core *core)
{
    size_t kept = 0;

    for (size_t i = 0; i < heirs->count; i++) {
        const struct job_slot *job = &core->jobs[heirs->slots[i]];
        if (job->serial && job->state >= JOB_STARTING && job->preempted)
            heirs->slots[kept++] = heirs->slots[i];
    }
    heirs->departures += heirs->victim_count - kept;
    heirs->victim_count = heirs->count = kept;
}

bool heirs_begin_pass(struct heirs *heirs, struct rs_core *core)
{
    if (!heirs->contested && !(heirs->contested = calloc(core->machine.words, sizeof(uint64_t))))
        return false;
    heirs->places_used = 0;
    keep_only_victims(heirs, core);
    for (size_t i = 0; i < heirs->count; i++)
        vacate(heirs, core, &core->jobs[heirs->slots[i]]);
    return true;
}

/* From the last, so that an heir gives its room back before its victim takes it. */
void heirs_end_pass(struct heirs *heirs, struct rs_core *core)
{
    if (heirs->count)
        bitmap_clear(heirs->contested, core->machine.words);
    for (size_t i = heirs->count; i--;) {
        uint32_t slot = heirs->slots[i];

        if (core->jobs[slot].state == JOB_WAITING) {
            count_as_gone(core, &core->jobs[slot]);
            site_set_aside(core, slot, false);
            if (!heirs->stay_in_queue)
                queue_put_back(core, slot);
        } else {
            count_as_holding(core, &core->jobs[slot]);
        }
    }
}

void heirs_clear(struct heirs *heirs)
{
    for (size_t i = 0; i < heirs->places_made; i++)
        last_place_clear(&heirs->places[i]);
    free(heirs->places);
    free(heirs->slots);
    free(heirs->contested);
}

bool heirs_propose(const struct heirs *heirs, struct rs_core *core, uint32_t slot)
{
    return job_propose(core, slot, heirs->count ? heirs->contested : NULL);
}

/* NULL when out of memory. */
static struct last_place *next_place(struct heirs *heirs)
{
    if (heirs->places_used == heirs->places_made) {
        if (!ARRAY_RESERVE(heirs->places, heirs->place_capacity, heirs->places_made + 1))
            return NULL;
        heirs->places[heirs->places_made++] = (struct last_place){0};
    }
    return &heirs->places[heirs->places_used];
}

bool heirs_place(struct heirs *heirs, struct rs_core *core, uint32_t slot)
{
    struct job_slot *job = &core->jobs[slot];
    struct last_place *place = next_place(heirs);

    if (!place)
        return false;
    bool holds = heirs->count && last_place_holds(place, core, slot);
    bool must_wait = holds && place->departures_seen == heirs->departures;
    if (!must_wait && heirs_propose(heirs, core, slot))
        return job_start_as_proposed(core, slot);
    if ((!holds && !last_place_renew(place, core, slot)) || !make_room(heirs) ||
        !ARRAY_RESERVE(job->spans, job->span_capacity, place->span_count))
        return false;
    place->departures_seen = heirs->departures;
    heirs->places_used++;
    memcpy(job->spans, place->spans, place->span_count * sizeof *job->spans);
    job->span_count = place->span_count;
    heirs->slots[heirs->count++] = slot;
    if (!heirs->stay_in_queue)
        queue_remove(core, slot);
    count_as_holding(core, job);
    site_set_aside(core, slot, true);
    return true;
}

bool heirs_preempt(struct heirs *heirs, struct rs_core *core, struct victims *victims)
{
    size_t count = victims->count;

    victims->count = 0;
    for (size_t i = 0; i < count; i++) {
        uint32_t slot = victims->items[i].slot;
        if (!make_room(heirs) || !job_preempt(core, slot, 0, true))
            return false;
        heirs->slots[heirs->count++] = slot;
        heirs->victim_count++;
        vacate(heirs, core, &core->jobs[slot]);
    }
    return true;
}
