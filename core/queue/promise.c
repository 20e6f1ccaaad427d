#include "core/queue/promise.h"

#include <stdlib.h>

#include "core/base/bitmap.h"
#include "core/base/time.h"
#include "core/jobs.h"
#include "core/queue/queue.h"

bool promise_init(struct promise *promise, const struct machine *machine)
{
    promise->kept_for_head = calloc(machine->words, sizeof *promise->kept_for_head);
    promise->denied = calloc(machine->words, sizeof *promise->denied);
    return promise->kept_for_head && promise->denied && space_init(&promise->shadow, machine);
}

enum rs_status promise_create(struct rs_core *core, const struct rs_config *config)
{
    (void)config;
    core->queue_state = calloc(1, sizeof(struct promise));
    return core->queue_state && promise_init(core->queue_state, &core->machine) ? RS_OK
                                                                                : RS_NO_MEMORY;
}

void promise_destroy(void *state)
{
    struct promise *promise = state;

    space_clear(&promise->shadow);
    free(promise->kept_for_head);
    free(promise->denied);
    free(promise);
}

/* Those with as many GPUs free as any node has. */
static uint32_t free_nodes(const struct space *space)
{
    return space->count_by_free[space->machine->most.gpus];
}

static uint32_t nodes_of(const struct job_slot *job)
{
    uint32_t nodes = 0;

    for (uint32_t i = 0; i < job->span_count; i++)
        nodes += job->spans[i].node_count;
    return nodes;
}

static void doubt_last_freed(struct promise *promise, uint32_t nodes)
{
    promise->last_freed_nodes -=
        nodes < promise->last_freed_nodes ? nodes : promise->last_freed_nodes;
}

static void add_to_shadow(struct promise *promise, const struct job_slot *job)
{
    if (promise->needs_nodes)
        space_claim(&promise->shadow, job->spans, job->span_count);
    else
        promise->shadow.empty_count -= job->exclusive_nodes;
}

static void remove_from_shadow(struct promise *promise, const struct job_slot *job)
{
    if (promise->needs_nodes)
        space_release(&promise->shadow, job->spans, job->span_count);
    else
        promise->shadow.empty_count += job->exclusive_nodes;
}

/* Puts the jobs that the shadow has only counted on their nodes. */
static void name_nodes(const struct rs_core *core, struct promise *promise)
{
    if (promise->needs_nodes)
        return;
    promise->needs_nodes = true;
    for (uint32_t slot = tree_first_above(core->entries, core->running, promise->shadow_us); slot;
         slot = tree_next(core->entries, slot)) {
        promise->shadow.empty_count += core->jobs[slot].exclusive_nodes;
        add_to_shadow(promise, &core->jobs[slot]);
    }
}

void promise_held(struct rs_core *core, const struct job_slot *job)
{
    struct promise *promise = core->queue_state;
    bool adopted =
        job->state == JOB_RUNNING && job->expected_end_us == job->start_us + job->limit_us;
    uint32_t free_before = free_nodes(&promise->shadow);

    /* An adopted job may be anywhere. */
    if (adopted)
        promise->healthy_holders_from_us = core->now_us + 1;
    if (job->expected_end_us > promise->shadow_us)
        add_to_shadow(promise, job);
    if (adopted || !job->spec->shape.any_empty_nodes)
        name_nodes(core, promise);
    /* A node that it fills was waiting for no other job. */
    uint32_t spoiled = free_before - free_nodes(&promise->shadow);
    if (spoiled && job->gpu_count < nodes_of(job) * core->machine.most.gpus)
        doubt_last_freed(promise, spoiled);
}

void promise_released(struct rs_core *core, const struct job_slot *job)
{
    struct promise *promise = core->queue_state;

    if (job->expected_end_us > promise->shadow_us)
        remove_from_shadow(promise, job);
    else if (job->expected_end_us == promise->shadow_us)
        doubt_last_freed(promise, nodes_of(job));
}

void promise_health_changed(struct rs_core *core, uint32_t node)
{
    struct promise *promise = core->queue_state;
    struct node_state state = space_node(&core->live, node);

    name_nodes(core, promise);
    doubt_last_freed(promise, 1);
    if (state.holders)
        promise->healthy_holders_from_us = core->now_us + 1;
    else
        space_renew_node(&promise->shadow, node);
    space_set_health(&promise->shadow, node, state.down, state.usable_gpus);
}

static bool head_fits(struct rs_core *core, const struct promise *promise)
{
    return shape_fits(&core->search, &promise->shadow, promise->head);
}

/* As head_fits, but outside the nodes that reservations deny it. It gathers the candidates. */
static bool gather_for_head(struct rs_core *core, const struct promise *promise)
{
    return jobspec_gather(core->jobs[promise->head_slot].spec, &core->search, &promise->shadow,
                          core->site.reservation_count ? promise->denied : NULL);
}

/* Would taking this much surely leave the head too little? On a flat cluster that is all there is
 * to know, and nothing need be placed to find it out. */
static bool crowds_out_head(const struct promise *promise, uint64_t gpus, uint64_t nodes)
{
    return promise->head->gpus + gpus > promise->shadow.free_gpus ||
           promise->head->exclusive_nodes + nodes > promise->shadow.empty_count;
}

/* Passes the jobs that end with this one, and returns the next to end. */
static uint32_t step_forward(struct rs_core *core, struct promise *promise, uint32_t slot)
{
    uint32_t free_before = free_nodes(&promise->shadow);

    promise->shadow_us = core->jobs[slot].expected_end_us;
    for (; slot && core->jobs[slot].expected_end_us == promise->shadow_us;
         slot = tree_next(core->entries, slot))
        remove_from_shadow(promise, &core->jobs[slot]);
    promise->last_freed_nodes = free_nodes(&promise->shadow) - free_before;
    return slot;
}

/* The job is not in the shadow. Would the head surely not fit if it were? */
static bool head_waits_for(const struct promise *promise, const struct job_slot *job)
{
    const struct space *shadow = &promise->shadow;

    if (shadow->impaired_count && job->start_us < promise->healthy_holders_from_us)
        return false;
    return crowds_out_head(promise, job->gpu_count, job->exclusive_nodes) ||
           promise->head->full_nodes + job->full_nodes > free_nodes(shadow);
}

static void move_shadow_back(struct rs_core *core, struct promise *promise)
{
    if (promise->head->full_nodes + promise->last_freed_nodes > free_nodes(&promise->shadow))
        return;
    uint32_t slot = tree_last_up_to(core->entries, core->running, promise->shadow_us);

    while (slot && head_fits(core, promise)) {
        const struct job_slot *last = &core->jobs[slot];
        promise->shadow_us = last->expected_end_us;
        if (head_waits_for(promise, last))
            return;
        for (; slot && core->jobs[slot].expected_end_us == promise->shadow_us;
             slot = tree_previous(core->entries, slot))
            add_to_shadow(promise, &core->jobs[slot]);
        promise->shadow_us--;
        promise->last_freed_nodes = 0;
    }
}

/* The shadow is at the earliest time that the running jobs allow. This moves it on, from one end of
 * a job or change of the reservations to the next, until the reservations allow it too. If they
 * never do, the promise is for FAR_FUTURE_US and holds nobody back. */
static void wait_for_reservations(struct rs_core *core, struct promise *promise)
{
    uint32_t ended = tree_last_up_to(core->entries, core->running, promise->shadow_us);
    uint32_t next = tree_first_above(core->entries, core->running, promise->shadow_us);

    promise->shadow_us = ended ? core->jobs[ended].expected_end_us : core->now_us;
    for (int64_t last_end_us = promise->shadow_us; promise->shadow_us < FAR_FUTURE_US;) {
        site_denied_nodes(core, &core->jobs[promise->head_slot], promise->shadow_us,
                          promise->denied);
        if (gather_for_head(core, promise))
            break;
        int64_t change_us = reservations_next_change_us(&core->site, promise->shadow_us);
        if (next && core->jobs[next].expected_end_us <= change_us) {
            next = step_forward(core, promise, next);
            last_end_us = promise->shadow_us;
        } else {
            bool of_use = next || change_us <= reservations_exhausted_us(&core->site, last_end_us);
            promise->shadow_us = of_use ? earlier_of(change_us, FAR_FUTURE_US) : FAR_FUTURE_US;
        }
    }
    promise->last_freed_nodes = 0;
}

/* The head fits once everything has ended, so the time exists. */
static void find_time(struct rs_core *core, struct promise *promise)
{
    move_shadow_back(core, promise);
    if (!head_fits(core, promise)) {
        uint32_t slot = tree_first_above(core->entries, core->running, promise->shadow_us);
        do
            slot = step_forward(core, promise, slot);
        while (!head_fits(core, promise));
    }
    if (core->site.reservation_count)
        wait_for_reservations(core, promise);
    promise->timed = true;
}

static bool proposal_leaves_room(struct rs_core *core, struct promise *promise)
{
    const struct proposal *proposal = &core->proposal;

    space_claim(&promise->shadow, proposal->spans, proposal->span_count);
    bool room =
        core->site.reservation_count ? gather_for_head(core, promise) : head_fits(core, promise);
    space_release(&promise->shadow, proposal->spans, proposal->span_count);
    return room;
}

/* Fills `nodes` with a place for the gathered layout, on preferred nodes as far as they go. One of
 * thousands of nodes is found a word at a time, if any candidates will do. */
static void place_on_preferred(struct search *search, uint64_t *nodes)
{
    static const struct placement_rule OUT_OF_THE_WAY = {.pick = pick_preferred};
    size_t words = search->machine->words;

    bitmap_clear(nodes, words);
    if (takes_any_candidates(search->layout)) {
        bitmap_intersect(search->subset, search->candidates, search->preferred, words);
        uint32_t left = bitmap_add_lowest(nodes, search->subset, search->layout->node_count, words);
        bitmap_add_lowest(nodes, search->candidates, left, words);
        return;
    }
    place_nodes(search, &OUT_OF_THE_WAY);
    for (uint32_t i = 0; i < search->pick_count; i++)
        bitmap_add(nodes, search->picks[i].node);
}

/* Nodes on which the head could start as promised, as far as possible ones that `shape` could not
 * use now anyway. They bind the head to nothing: they only show what is safe to give away. */
static const uint64_t *nodes_kept_for_head(struct rs_core *core, struct promise *promise,
                                           const struct shape *shape)
{
    struct search *search = &core->search;
    const struct layout *layout = fit_find_layout(search, &core->live, shape);
    size_t words = core->machine.words;

    search_gather(search, &core->live, layout, NULL);
    memset(search->preferred, 0xff, words * sizeof *search->preferred);
    for (uint32_t part = 0; part < layout->part_count; part++)
        bitmap_subtract(search->preferred, search_candidates(search, part), words);

    gather_for_head(core, promise);
    place_on_preferred(search, promise->kept_for_head);
    return promise->kept_for_head;
}

/* The same question by nodes with all their GPUs free. The job spoils each that it lands on, so it
 * needs enough that the head can spare, or that will be in use anyway. */
static bool spoils_head_s_nodes(struct rs_core *core, const struct promise *promise,
                                const struct shape *shape)
{
    const struct machine *machine = &core->machine;
    uint32_t spare = free_nodes(&promise->shadow) - promise->head->full_nodes;
    const struct layout *layout = shape->layouts;
    const struct part *last = &layout->parts[layout->part_count - 1];

    if (!promise->head->full_nodes || layout->node_count <= spare)
        return false;
    if (shape->full_nodes > spare)
        return true;
    if (shape->layout_count > 1 || layout->components || !has_nested_parts(layout) ||
        !last->demand.gpus)
        return false;
    space_candidates(&core->live, &last->demand, last->eligible, promise->kept_for_head);
    bitmap_subtract(promise->kept_for_head, space_with_free(&promise->shadow, machine->most.gpus),
                    machine->words);
    return machine_count_in(machine, promise->kept_for_head, ROOT_DOMAIN) + spare <
           layout->node_count;
}

/* The rule's own choice comes first, and then its choice among the nodes that the head can spare.
 */
static bool propose_beside_head(struct rs_core *core, struct promise *promise, uint32_t slot)
{
    const struct shape *shape = &core->jobs[slot].spec->shape;

    if (!shape->any_empty_nodes)
        name_nodes(core, promise);
    if (crowds_out_head(promise, shape->gpus, shape->exclusive_nodes))
        return false;
    if (!promise->needs_nodes)
        return job_propose(core, slot, NULL);
    if (spoils_head_s_nodes(core, promise, shape))
        return false;
    return (job_propose(core, slot, NULL) && proposal_leaves_room(core, promise)) ||
           (job_propose(core, slot, nodes_kept_for_head(core, promise, shape)) &&
            (!promise->head->components || proposal_leaves_room(core, promise)));
}

int64_t promise_time_us(struct rs_core *core)
{
    struct promise *promise = core->queue_state;

    if (!promise->timed)
        find_time(core, promise);
    return promise->shadow_us;
}

bool promise_admit(struct rs_core *core, uint32_t slot, int64_t *longest_us)
{
    struct promise *promise = core->queue_state;

    if (core->now_us + core->jobs[slot].limit_us <= promise_time_us(core))
        return job_propose(core, slot, NULL);
    if (propose_beside_head(core, promise, slot))
        return true;
    *longest_us = promise->shadow_us - core->now_us;
    return false;
}

void promise_make(struct rs_core *core, uint32_t head)
{
    struct promise *promise = core->queue_state;

    promise->head = &core->jobs[head].spec->shape;
    promise->head_slot = head;
    promise->timed = false;
    if (!promise->head->any_empty_nodes || core->site.reservation_count)
        name_nodes(core, promise);
}
