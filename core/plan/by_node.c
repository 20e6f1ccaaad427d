/* The plan for any cluster and any job: a timeline for each node. A reservation names its nodes,
 * and gets its GPUs on them when it starts. */
#include "core/array.h"
#include "core/base/bitmap.h"
#include "core/jobs.h"
#include "core/plan/gaps.h"

static void restart(struct plan *plan)
{
    const struct space *up = &plan->core->up;

    for (uint32_t node = 0; node < up->machine->node_count; node++) {
        const struct node_state *state = &up->nodes[node];
        struct amounts all = {state->free_memory_mib, state->free_cpus, state->free_gpus,
                              state->down ? 0 : ALL_SEATS};
        plan->broken |= !timeline_reset(&plan->timelines[node], all);
    }
}

static void book_node(struct plan *plan, uint32_t node, enum booking booking,
                      struct amounts amounts, struct period period)
{
    plan->broken = plan->broken || !timeline_book(&plan->timelines[node], plan->core->now_us,
                                                  booking, amounts, period);
}

static void book_running(struct plan *plan, enum booking booking, const struct job_slot *job)
{
    for (const struct rs_span *span = job->spans; span < job->spans + job->span_count; span++) {
        for (uint32_t node = span->first_node; node < span->first_node + span->node_count; node++) {
            const struct node_state *state = &plan->core->up.nodes[node];
            struct demand held = {.gpus = bits_count(span->gpu_mask & state->usable_gpus),
                                  .cpus = span->cpus,
                                  .memory_mib = span->memory_mib,
                                  .exclusive = span->exclusive};
            if (state->down)
                continue;
            book_node(plan, node, booking, amounts_on(plan, node, &held),
                      (struct period){0, job->expected_end_us});
            if (booking == GIVE_BACK)
                plan_log_free(plan, node);
        }
    }
}

static void book(struct plan *plan, enum booking booking, struct reservation *reservation)
{
    const struct layout *layout = reservation->layout;

    for (uint32_t i = 0; i < layout->node_count; i++) {
        struct pick pick = reservation->picks[i];
        book_node(plan, pick.node, booking,
                  amounts_on(plan, pick.node, &layout->parts[pick.part].demand),
                  reservation_period(plan, reservation));
    }
}

static void begin(struct plan *plan, struct reservation *reservation)
{
    book(plan, GIVE_BACK, reservation);
    book_running(plan, TAKE, &plan->core->jobs[reservation->slot]);
}

/* Leaves the nodes in the core's search. Of layouts that start equally early, the first wins. */
static int64_t pick_earliest(struct plan *plan, struct reservation *reservation, int64_t latest_us)
{
    uint32_t slot = reservation->slot;
    const struct job_slot *job = &plan->core->jobs[slot];
    const struct shape *shape = &job->line->shape;
    const struct layout *best = NULL;
    int64_t best_us = RS_NEVER;

    plan->among = reservation->open;
    plan->prunes = shape->layout_count == 1 && shape->layouts->part_count == 1;
    for (uint32_t i = 0; i < shape->layout_count && latest_us >= plan->core->now_us; i++) {
        int64_t start_us = gaps_earliest_start(plan, &shape->layouts[i], job->limit_us, latest_us);
        if (start_us != RS_NEVER) {
            best = &shape->layouts[i];
            best_us = start_us;
            latest_us = start_us - 1;
        }
    }
    if (!best)
        return RS_NEVER;
    if (best != plan->core->search.layout)
        gaps_earliest_start(plan, best, job->limit_us, best_us);
    gaps_rank_candidates(plan, best_us);
    job_pick_nodes(plan->core, slot);
    return best_us;
}

static bool keep_picks(struct plan *plan, struct reservation *reservation, int64_t start_us)
{
    const struct search *search = &plan->core->search;

    if (!ARRAY_RESERVE(reservation->picks, reservation->pick_capacity, search->pick_count)) {
        plan->broken = true;
        return false;
    }
    memcpy(reservation->picks, search->picks, search->pick_count * sizeof *search->picks);
    reservation->layout = search->layout;
    reservation->start_us = start_us;
    /* On one node, it has the earliest gap that there is. */
    if (plan->prunes && search->pick_count == 1)
        bitmap_clear(reservation->open, search->machine->words);
    return true;
}

static void look_among_all(const struct plan *plan, struct reservation *reservation)
{
    bitmap_clear(reservation->open, plan->core->machine.words);
    bitmap_add_range(reservation->open, 0, plan->core->machine.node_count);
}

static bool find(struct plan *plan, struct reservation *reservation, int64_t latest_us)
{
    struct rs_core *core = plan->core;
    const struct shape *shape = &core->jobs[reservation->slot].line->shape;

    if (!ARRAY_RESERVE(reservation->open, reservation->open_capacity, core->machine.words)) {
        plan->broken = true;
        return false;
    }
    /* What has no room now has none in the plan. */
    if (latest_us == core->now_us && shape->layout_count == 1 && shape->layouts->part_count == 1)
        space_candidates(&core->live, &shape->layouts->parts->demand, NULL, reservation->open);
    else
        look_among_all(plan, reservation);
    reservation->frees_seen = plan->free_count;
    int64_t start_us = pick_earliest(plan, reservation, latest_us);
    return start_us != RS_NEVER && keep_picks(plan, reservation, start_us);
}

static bool is_reserved_by(const struct reservation *reservation, uint32_t node)
{
    for (uint32_t i = 0; i < reservation->layout->node_count; i++)
        if (reservation->picks[i].node >= node)
            return reservation->picks[i].node == node;
    return false;
}

static bool opens_earlier(const struct plan *plan, const struct reservation *reservation,
                          uint32_t node)
{
    const struct job_slot *job = &plan->core->jobs[reservation->slot];
    const struct shape *shape = &job->line->shape;
    struct gap_query query = {
        .duration_us = job->limit_us,
        .earliest_us = plan->core->now_us,
        .latest_us = reservation->start_us - 1,
        .own_from_us = is_reserved_by(reservation, node) ? reservation->start_us : RS_NEVER,
    };

    for (uint32_t i = 0; i < shape->layout_count; i++) {
        for (uint32_t part = 0; part < shape->layouts[i].part_count; part++) {
            query.need = amounts_on(plan, node, &shape->layouts[i].parts[part].demand);
            if (timeline_first_gap(&plan->timelines[node], &query).first_us != RS_NEVER)
                return true;
        }
    }
    return false;
}

/* An earlier gap has to use a node that has gained room since the last look. */
static bool may_advance(struct plan *plan, struct reservation *reservation)
{
    const struct machine *machine = &plan->core->machine;
    const struct shape *shape = &plan->core->jobs[reservation->slot].line->shape;
    bool gained = false;

    for (uint32_t node = plan->gains[machine->node_count].older;
         plan->gains[node].serial > reservation->frees_seen; node = plan->gains[node].older) {
        if (opens_earlier(plan, reservation, node)) {
            bitmap_add(reservation->open, node);
            gained = true;
        }
    }
    return gained &&
           (shape->layout_count > 1 || machine_count_in(machine, reservation->open, ROOT_DOMAIN) >=
                                           shape->layouts->node_count);
}

static void advance_one(struct plan *plan, struct reservation *reservation)
{
    if (may_advance(plan, reservation)) {
        book(plan, GIVE_BACK, reservation);
        int64_t start_us = pick_earliest(plan, reservation, reservation->start_us - 1);
        if (start_us != RS_NEVER) {
            for (uint32_t i = 0; i < reservation->layout->node_count; i++)
                plan_log_free(plan, reservation->picks[i].node);
            keep_picks(plan, reservation, start_us);
        }
        book(plan, TAKE, reservation);
    }
    reservation->frees_seen = plan->free_count;
}

static void advance(struct plan *plan, struct reservation *reservations, size_t count)
{
    for (size_t i = 0; i < count && !plan->broken; i++)
        advance_one(plan, &reservations[i]);
}

static void propose(struct plan *plan, const struct reservation *reservation)
{
    struct rs_core *core = plan->core;
    struct search *search = &core->search;

    search->job = &core->jobs[reservation->slot];
    search->layout = reservation->layout;
    search->pick_count = reservation->layout->node_count;
    memcpy(search->picks, reservation->picks, search->pick_count * sizeof *search->picks);
    place_gpus(search, core->placement_rule, &core->live, &core->proposal);
}

const struct plan_kind PLAN_BY_NODE = {
    .default_depth = 100,
    .restart = restart,
    .book_running = book_running,
    .book = book,
    .begin = begin,
    .find = find,
    .advance = advance,
    .propose = propose,
};
