#include "core/slurm/forecast.h"

#include "core/array.h"
#include "core/base/time.h"
#include "core/jobs.h"
#include "core/slurm/grid.h"
#include "core/slurm/reservations.h"

/* A search forwards in time for the start of one layout of a job. */
struct sweep {
    const struct waiter *job;
    const struct layout *layout;
    int64_t at_us;
};

bool forecast_init(struct forecast *forecast, const struct machine *machine)
{
    forecast->nodes = calloc(2 * machine->words, sizeof *forecast->nodes);
    if (!forecast->nodes)
        return false;
    forecast->denied = forecast->nodes + machine->words;
    return true;
}

void forecast_clear(struct forecast *forecast)
{
    free(forecast->claims);
    free(forecast->nodes);
}

void forecast_forget_waits(struct slurm *slurm)
{
    supplies_forget(slurm);
    for (size_t i = 0; i < slurm->active_count; i++)
        slurm->active[i]->known_waits.count = 0;
}

void forecast_restart(struct slurm *slurm)
{
    struct forecast *forecast = &slurm->forecast;
    uint32_t first = tree_first_above(slurm->ends, slurm->ending, slurm->core->now_us);

    forecast->first_end_us = first ? slurm->ends[first].key.major : RS_NEVER;
    forecast->broken = false;
    forecast->holds_until_us = RS_NEVER;
    forecast->claim_count = 0;
    forecast_forget_waits(slurm);
}

void forecast_add_planned(const struct slurm *slurm, int64_t before_us, uint64_t *nodes)
{
    const struct forecast *forecast = &slurm->forecast;

    for (size_t i = 0; i < forecast->claim_count; i++)
        if (forecast->claims[i].from_us < before_us)
            nodes[forecast->claims[i].word] |= forecast->claims[i].nodes;
}

static void move_supplies(struct slurm *slurm, const struct layout *layout, int64_t at_us)
{
    for (uint32_t part = 0; part < layout->part_count; part++)
        supply_move_to(slurm, slurm->supplies.of_part[part], at_us);
}

/* When the first part has gained so many nodes that are not denied, if that is by `by_us`; else a
 * time after that before which it has not. */
static int64_t made_up_us(struct slurm *slurm, uint32_t short_by, int64_t by_us)
{
    struct supply *supply = slurm->supplies.of_part[0];

    for (size_t i = supply->taken;; i++) {
        int64_t at_us = supply_gain_us(slurm, supply, i, by_us);
        if (at_us > by_us)
            return at_us;
        const struct gain *gain = &supply->gains[i];
        uint64_t undenied = gain->nodes & ~slurm->forecast.denied[gain->word];
        uint32_t gained = undenied ? bits_count(undenied) : 0;
        if (gained >= short_by)
            return at_us;
        short_by -= gained;
    }
}

/* Most starts fail on the first part's count. Claims are taken off it from the last to end, since
 * those that leave too few nodes are also in the way of every later start until one of them ends.
 * Returns a time before which there are too few, or the sweep's own. */
static int64_t too_few_until_us(struct slurm *slurm, const struct sweep *sweep, int64_t latest_us)
{
    const struct forecast *forecast = &slurm->forecast;
    const struct supply *supply = slurm->supplies.of_part[0];
    const struct claim *claims = forecast->claims;
    int64_t end_us = forecast_clear_until_us(sweep->job, sweep->at_us), after_us = sweep->at_us;
    uint32_t count = supply_count(supply, supply->taken), needed = sweep->layout->parts->node_count;

    bitmap_clear(forecast->denied, slurm->site.words);
    for (size_t i = forecast->claim_count; i-- > 0 && claims[i].until_us > after_us;) {
        struct claim claim = claims[i];
        if (claim.from_us >= end_us)
            continue;
        uint64_t lost = claim.nodes & supply->nodes[claim.word] & ~forecast->denied[claim.word];
        forecast->denied[claim.word] |= claim.nodes;
        if (!lost)
            continue;
        count -= bits_count(lost);
        /* Those that end with it still count, and make the shortfall larger. */
        if (count < needed)
            after_us = claim.until_us - 1;
    }
    if (count >= needed)
        return sweep->at_us;
    return earlier_of(after_us + 1,
                      made_up_us(slurm, needed - count, earlier_of(after_us, latest_us)));
}

/* Fills forecast->denied for a start at that time. */
static void deny_nodes(struct slurm *slurm, const struct sweep *sweep, int64_t start_us)
{
    const struct forecast *forecast = &slurm->forecast;
    int64_t end_us = forecast_clear_until_us(sweep->job, start_us);

    reservations_deny(slurm, sweep->job->slot, start_us, forecast->denied);
    for (size_t i = forecast->claim_count; i-- > 0 && forecast->claims[i].until_us > start_us;)
        if (forecast->claims[i].from_us < end_us)
            forecast->denied[forecast->claims[i].word] |= forecast->claims[i].nodes;
}

/* The nodes with room, less forecast->denied. */
static void gather_candidates(struct slurm *slurm, const struct layout *layout)
{
    struct search *search = &slurm->core->search;

    search->layout = layout;
    search->by_free = slurm->core->up.by_free;
    for (uint32_t part = 0; part < layout->part_count; part++) {
        uint64_t *candidates = search_candidates(search, part);
        for (size_t i = 0; i < slurm->site.words; i++)
            candidates[i] = slurm->supplies.of_part[part]->nodes[i] & ~slurm->forecast.denied[i];
    }
}

static bool takes_any_candidates(const struct layout *layout)
{
    return layout->part_count == 1 && !layout->segment_nodes && !layout->required &&
           !layout->most_leaves && !layout->components;
}

/* For when the first part has enough nodes that no plan takes, and forecast->denied has the rest.
 */
static bool fits_at(struct slurm *slurm, const struct sweep *sweep)
{
    if (slurm->site.reservation_count)
        deny_nodes(slurm, sweep, sweep->at_us);
    else if (takes_any_candidates(sweep->layout))
        return true;
    gather_candidates(slurm, sweep->layout);
    return search_fits_in(&slurm->core->search, ROOT_DOMAIN);
}

/* When a plan next begins or ends, a reservation changes, or a part gains a node. */
static int64_t next_change_us(struct slurm *slurm, const struct sweep *sweep, int64_t latest_us)
{
    const struct forecast *forecast = &slurm->forecast;
    int64_t next_us = reservations_next_change_us(&slurm->site, sweep->at_us);

    for (size_t i = forecast->claim_count;
         i-- > 0 && forecast->claims[i].until_us > sweep->at_us;) {
        const struct claim *claim = &forecast->claims[i];
        next_us =
            earlier_of(next_us, claim->from_us > sweep->at_us ? claim->from_us : claim->until_us);
    }
    for (uint32_t part = 0; part < sweep->layout->part_count; part++) {
        struct supply *supply = slurm->supplies.of_part[part];
        next_us = earlier_of(
            next_us, supply_gain_us(slurm, supply, supply->taken, earlier_of(next_us, latest_us)));
    }
    return next_us;
}

/* A job is planned as if all that it may preempt had gone already. */
static bool gather_supplies(struct slurm *slurm, const struct sweep *sweep)
{
    const struct cohort *cohort = sweep->job->cohort;

    return supplies_gather(slurm, sweep->layout, cohort->preempts ? &cohort->owner : NULL);
}

/* The earliest start from the sweep's time on, if that is by `latest_us`; else a time after that
 * before which there is none. */
static int64_t run_sweep(struct slurm *slurm, struct sweep *sweep, int64_t latest_us)
{
    if (!gather_supplies(slurm, sweep))
        return RS_NEVER;
    sweep->at_us =
        later_of(sweep->at_us, supply_enough_us(slurm, slurm->supplies.of_part[0],
                                                sweep->layout->parts->node_count, latest_us));
    while (sweep->at_us <= latest_us) {
        move_supplies(slurm, sweep->layout, sweep->at_us);
        int64_t until_us = too_few_until_us(slurm, sweep, latest_us);
        if (until_us > sweep->at_us)
            sweep->at_us = until_us;
        else if (fits_at(slurm, sweep))
            break;
        else
            sweep->at_us = next_change_us(slurm, sweep, latest_us);
    }
    return sweep->at_us;
}

/* How many of the known waits apply to such a limit. */
static size_t waits_up_to(const struct known_waits *known, int64_t limit_us)
{
    size_t count = known->count;

    while (count && known->by_limit[count - 1].limit_us > limit_us)
        count--;
    return count;
}

static int64_t known_wait_us(const struct waiter *job)
{
    const struct known_waits *known = &job->cohort->known_waits;
    size_t count = waits_up_to(known, job->limit_us);

    return count ? known->by_limit[count - 1].until_us : 0;
}

/* The wait replaces those that say less. If it replaces none, it needs room. */
static void learn_wait(const struct waiter *job, int64_t until_us)
{
    struct known_waits *known = &job->cohort->known_waits;
    size_t at = waits_up_to(known, job->limit_us - 1), end = at;

    if (at && known->by_limit[at - 1].until_us >= until_us)
        return;
    while (end < known->count && known->by_limit[end].until_us <= until_us)
        end++;
    if (end == at && known->count == WAITS_KEPT)
        return;
    if (end != at + 1)
        memmove(&known->by_limit[at + 1], &known->by_limit[end],
                (known->count - end) * sizeof *known->by_limit);
    known->count += at + 1 - end;
    known->by_limit[at].limit_us = job->limit_us;
    known->by_limit[at].until_us = until_us;
}

/* As run_sweep, over all layouts. `found` has a layout only if there is a start. */
static int64_t find_start(struct slurm *slurm, const struct waiter *job, int64_t latest_us,
                          struct sweep *found)
{
    const struct shape *shape = &job->cohort->line->shape;
    int64_t from_us = later_of(slurm->core->now_us, known_wait_us(job)), best_us = RS_NEVER;

    found->layout = NULL;
    for (uint32_t i = 0; i < shape->layout_count; i++) {
        struct sweep sweep = {.job = job, .layout = &shape->layouts[i], .at_us = from_us};
        int64_t start_us = run_sweep(slurm, &sweep, latest_us);
        best_us = earlier_of(best_us, start_us);
        if (start_us <= latest_us) {
            *found = sweep;
            latest_us = start_us - 1;
        }
    }
    learn_wait(job, best_us);
    return best_us;
}

static int64_t round_down(const struct rs_loops *loops, int64_t time_us)
{
    return grid_floor(time_us, loops->backfill_resolution_us, loops->clock_offset_us);
}

static int64_t round_up(const struct rs_loops *loops, int64_t time_us)
{
    return grid_ceiling(time_us, loops->backfill_resolution_us, loops->clock_offset_us);
}

size_t forecast_first_to_claim(struct slurm *slurm, const struct waiter *jobs, size_t count,
                               int64_t before_us)
{
    const struct rs_loops *loops = &slurm->site.loops;
    int64_t latest_us =
        earlier_of(round_up(loops, before_us) - 1, slurm->core->now_us + loops->backfill_window_us);
    struct sweep found;

    for (size_t i = 0; i < count; i++)
        if (known_wait_us(&jobs[i]) <= latest_us &&
            find_start(slurm, &jobs[i], latest_us, &found) <= latest_us)
            return i;
    return count;
}

/* A claim that carries on where another of the same nodes ends takes its place. */
static void add_claim(struct forecast *forecast, struct claim claim)
{
    struct claim *claims = forecast->claims;
    size_t at = forecast->claim_count, earlier;

    while (at && claims[at - 1].until_us > claim.until_us)
        at--;
    for (earlier = at; earlier && claims[earlier - 1].until_us >= claim.from_us; earlier--)
        if (claims[earlier - 1].nodes == claim.nodes && claims[earlier - 1].word == claim.word) {
            claim.from_us = earlier_of(claim.from_us, claims[earlier - 1].from_us);
            memmove(&claims[earlier - 1], &claims[earlier], (at - earlier) * sizeof *claims);
            claims[at - 1] = claim;
            return;
        }
    memmove(&claims[at + 1], &claims[at], (forecast->claim_count++ - at) * sizeof *claims);
    claims[at] = claim;
}

static void book_nodes(struct slurm *slurm, int64_t start_us, int64_t end_us)
{
    struct forecast *forecast = &slurm->forecast;
    int64_t from_us = round_down(&slurm->site.loops, start_us),
            until_us = round_up(&slurm->site.loops, end_us);

    if (!ARRAY_RESERVE(forecast->claims, forecast->claim_capacity,
                       forecast->claim_count + slurm->site.words)) {
        forecast->broken = true;
        return;
    }
    for (size_t word = 0; word < slurm->site.words; word++)
        if (forecast->nodes[word])
            add_claim(forecast, (struct claim){from_us, until_us, forecast->nodes[word], word});
}

/* Has the placement rule fill forecast->nodes from those that have room by `until_us` and are not
 * denied, among which the job fits. */
static void pick_nodes(struct slurm *slurm, const struct sweep *sweep, int64_t until_us)
{
    const struct search *search = &slurm->core->search;

    move_supplies(slurm, sweep->layout, until_us);
    gather_candidates(slurm, sweep->layout);
    job_pick_nodes(slurm->core, sweep->job->slot);
    bitmap_clear(slurm->forecast.nodes, slurm->site.words);
    for (uint32_t i = 0; i < search->pick_count; i++)
        bitmap_add(slurm->forecast.nodes, search->picks[i].node);
}

/* Slurm lets running jobs go in groups, each reaching twice as far beyond the first end as the
 * last. This is how far the group reaches that a start waits for; the start itself if there is
 * none. */
static int64_t group_end_us(const struct slurm *slurm, const struct sweep *sweep)
{
    const struct forecast *forecast = &slurm->forecast;
    const struct rs_loops *loops = &slurm->site.loops;
    int64_t reach_us = loops->backfill_precision_us;

    if (!reach_us || sweep->at_us < forecast->first_end_us ||
        !supplies_change_at(&slurm->supplies, sweep->at_us))
        return sweep->at_us;
    int64_t from_us =
        grid_floor(forecast->first_end_us, reach_us, loops->clock_offset_us) + reach_us;
    while (from_us + reach_us < sweep->at_us)
        reach_us *= 2;
    return from_us + reach_us;
}

/* When the last of the nodes picked has room, if that is after the sweep's time. */
static int64_t picks_have_room_us(const struct slurm *slurm, const struct sweep *sweep)
{
    int64_t start_us = sweep->at_us;

    for (uint32_t part = 0; part < sweep->layout->part_count; part++) {
        const struct supply *supply = slurm->supplies.of_part[part];
        for (size_t i = supply->taken; i-- > 0 && supply->gains[i].at_us > start_us;)
            if (slurm->forecast.nodes[supply->gains[i].word] & supply->gains[i].nodes)
                start_us = supply->gains[i].at_us;
    }
    return start_us;
}

/* Slurm's coarse choice, among all the nodes that the group frees, stands unless its later start
 * runs into another plan. */
static int64_t choose_nodes(struct slurm *slurm, const struct sweep *found)
{
    struct forecast *forecast = &slurm->forecast;

    /* Later layouts have overwritten what the sweep left. */
    if (found->job->cohort->line->shape.layout_count > 1) {
        if (!gather_supplies(slurm, found))
            return RS_NEVER;
        deny_nodes(slurm, found, found->at_us);
    }
    pick_nodes(slurm, found, group_end_us(slurm, found));
    if (slurm->site.loops.backfill_precision_us)
        forecast->holds_until_us = earlier_of(forecast->holds_until_us, forecast->first_end_us);
    int64_t start_us = picks_have_room_us(slurm, found);
    if (start_us == found->at_us)
        return start_us;
    deny_nodes(slurm, found, start_us);
    if (!bitmap_intersect(forecast->denied, forecast->denied, forecast->nodes, slurm->site.words))
        return start_us;
    deny_nodes(slurm, found, found->at_us);
    pick_nodes(slurm, found, found->at_us);
    return found->at_us;
}

int64_t forecast_plan(struct slurm *slurm, const struct waiter *job)
{
    struct forecast *forecast = &slurm->forecast;
    int64_t window_us = slurm->site.loops.backfill_window_us;
    int64_t latest_us = slurm->core->now_us + window_us, start_us = known_wait_us(job);
    struct sweep found = {0};

    if (start_us <= latest_us)
        start_us = find_start(slurm, job, latest_us, &found);
    forecast->holds_until_us =
        earlier_of(forecast->holds_until_us, found.layout ? start_us : start_us - window_us);
    if (!found.layout || forecast->broken)
        return RS_NEVER;
    start_us = choose_nodes(slurm, &found);
    if (!forecast->broken)
        book_nodes(slurm, start_us, start_us + job->limit_us);
    return start_us;
}
