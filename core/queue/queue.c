#include "core/queue/queue.h"

#include "core/array.h"
#include "core/choices.h"
#include "core/mix.h"
#include "core/queue/backfill.h"
#include "core/queue/rule.h"

static struct shape_queue *add_queue(struct queues *queues, struct shape_queue wanted,
                                     uint64_t hash)
{
    size_t count = queues->count + 1;

    if (!ARRAY_RESERVE(queues->all, queues->capacity, count) ||
        !ARRAY_RESERVE(queues->active, queues->active_capacity, count) ||
        !ARRAY_RESERVE(queues->candidates, queues->candidate_capacity, count))
        return NULL;
    struct shape_queue *queue = malloc(sizeof *queue);
    if (!queue || !map_add(&queues->by_hash, hash, (uint32_t)count)) {
        free(queue);
        return NULL;
    }
    *queue = wanted;
    return queues->all[queues->count++] = queue;
}

static bool is_for(const struct shape_queue *queue, struct shape_queue wanted)
{
    return queue->spec == wanted.spec && queue->terms == wanted.terms &&
           queue->account == wanted.account;
}

static struct shape_queue *queue_for(struct rs_core *core, const struct job_slot *job,
                                     struct jobspec *spec)
{
    struct shape_queue wanted = {.spec = spec,
                                 .terms = job->terms,
                                 .account =
                                     core->queue_rule->queues_by_account ? job->owner.account : 0};

    if (spec->last_queue && is_for(spec->last_queue, wanted))
        return spec->last_queue;
    for (uint64_t hash = mix_in((uint64_t)spec->number << 32 | wanted.account,
                                job->terms ? job->terms->number : 0);
         ; hash++) {
        uint32_t number = map_find(&core->queues.by_hash, hash);
        if (!number)
            return spec->last_queue = add_queue(&core->queues, wanted, hash);
        if (is_for(core->queues.all[number - 1], wanted))
            return spec->last_queue = core->queues.all[number - 1];
    }
}

bool queue_admit(struct rs_core *core, struct job_slot *job)
{
    for (int kind = 0; kind < PATIENCE_KINDS; kind++) {
        struct jobspec *spec = job->eligibility.patience[kind].spec;
        if (spec && !(job->patient_queues[kind] = queue_for(core, job, spec)))
            return false;
    }
    job->usual_queue = queue_for(core, job, job->eligibility.usual_spec);
    return job->usual_queue != NULL;
}

void queues_clear(struct queues *queues)
{
    for (size_t i = 0; i < queues->count; i++)
        free(queues->all[i]);
    free(queues->all);
    free(queues->active);
    free(queues->candidates);
    map_clear(&queues->by_hash);
}

void queue_add(struct rs_core *core, uint32_t slot)
{
    struct job_slot *job = &core->jobs[slot];
    struct tree_key key = {.serial = job->serial};

    job->state = JOB_WAITING;
    if (core->queue_rule->order)
        key.major = core->queue_rule->order(core, job);
    else if (core->queue_policy.table.order)
        key.major = policy_order(core, job);
    else if (core->queue_policy.table.victim_cost)
        key.major = core->now_us; /* or a victim would take its own place back */
    core->entries[slot].key = key;
    queue_put_back(core, slot);
}

void queue_put_back(struct rs_core *core, uint32_t slot)
{
    struct queues *queues = &core->queues;
    struct shape_queue *queue = queue_of(&core->jobs[slot]);
    struct tree_key key = core->entries[slot].key;

    if (!queue->first) {
        queue->active_at = (uint32_t)queues->active_count;
        queues->active[queues->active_count++] = queue;
    }
    if (!queue->first || tree_key_before(key, core->entries[queue->first].key))
        queue->first = slot;
    if (queues->known_head && tree_key_before(key, core->entries[queues->known_head].key))
        queues->known_head = NO_JOB;
    tree_insert(core->entries, &queue->tree, slot, key, core->jobs[slot].least_limit_us);
}

void queue_remove(struct rs_core *core, uint32_t slot)
{
    struct queues *queues = &core->queues;
    struct shape_queue *queue = queue_of(&core->jobs[slot]);

    assert(core->jobs[slot].state == JOB_WAITING && queue->first);
    if (queues->known_head == slot)
        queues->known_head = NO_JOB;
    if (queue->first == slot)
        queue->first = tree_next(core->entries, slot);
    tree_remove(core->entries, &queue->tree, slot);
    if (!queue->first) {
        struct shape_queue *last = queues->active[--queues->active_count];
        last->active_at = queue->active_at;
        queues->active[queue->active_at] = last;
    }
}

void queue_enter(struct rs_core *core, uint32_t slot)
{
    core->last_change_us = core->now_us;
    queue_add(core, slot);
    if (core->queue_rule->entered)
        core->queue_rule->entered(core, slot);
}

void queue_leave(struct rs_core *core, uint32_t slot)
{
    if (core->jobs[slot].state == JOB_PLANNED)
        core->queue_rule->withdrawn(core, slot);
    else
        queue_remove(core, slot);
}

uint32_t queue_next_runnable(struct rs_core *core, uint32_t slot)
{
    if (!slot || !jobspec_fits_up(core, core->jobs[slot].spec) ||
        !site_allows(core, core->jobs[slot].terms))
        return NO_JOB;
    while (core->site.reservation_count && slot && site_keeps_out(core, &core->jobs[slot]))
        slot = tree_next_with_value_up_to(core->entries, slot,
                                          site_shorter_limit_us(core, &core->jobs[slot]));
    return slot;
}

static bool is_ahead(const struct rs_core *core, uint32_t slot, uint32_t head)
{
    return slot && (!head || tree_key_before(core->entries[slot].key, core->entries[head].key));
}

uint32_t queue_head(struct rs_core *core)
{
    uint32_t head = core->queues.known_head;

    if (head)
        return choice_that_fits(core, head);
    for (size_t i = 0; i < core->queues.active_count; i++) {
        uint32_t slot = core->queues.active[i]->first;
        if (is_ahead(core, slot, head) &&
            is_ahead(core, slot = queue_next_runnable(core, slot), head))
            head = slot;
    }
    core->queues.known_head = head;
    return choice_that_fits(core, head);
}
