/* Slurm plans every job that it passes. Here a job is planned only once its plan could stand in the
 * way of a later one that fits now, and a cycle ends with the last job that could start. */
#include "core/jobs.h"
#include "core/slurm/cohorts.h"
#include "core/slurm/lineup.h"
#include "core/slurm/loops.h"
#include "core/slurm/preempt.h"

struct cycle {
    struct slurm *slurm;
    uint32_t tried, started;
    size_t hopeful;         /* cohorts with a job that might still start */
    size_t passed, planned; /* slurm->unplanned has jobs from the second up to the first */
};

static bool is_hopeful(const struct cycle *cycle, const struct cohort *cohort)
{
    return cohort->tree &&
           cycle->slurm->core->entries[cohort->tree].least_value <= cohort->longest_us;
}

static void lower_longest(struct cycle *cycle, struct cohort *cohort, int64_t longest_us)
{
    cycle->hopeful -= is_hopeful(cycle, cohort);
    cohort->longest_us = longest_us;
    cycle->hopeful += is_hopeful(cycle, cohort);
}

/* Counts the job towards each cap on the jobs tried, unless one of them has been reached. */
static bool take_turn(struct slurm *slurm, const struct cohort *cohort)
{
    const struct rs_loops *loops = &slurm->site->loops;
    const uint32_t caps[] = {loops->backfill_each_partition, loops->backfill_each_user,
                             loops->backfill_each_association};
    const uint32_t tallies[] = {cohort->partition_tally, cohort->user_tally,
                                cohort->association_tally};

    for (int i = 0; i < 3; i++)
        if (caps[i] && *cohort_tried(slurm, tallies[i]) == caps[i])
            return false;
    for (int i = 0; i < 3; i++)
        if (caps[i])
            ++*cohort_tried(slurm, tallies[i]);
    return true;
}

/* Most jobs are too long or too large to start, and only use up the depth. This is what next_job
 * and try_job would do with a run of them. */
static void pass_hopeless(struct cycle *cycle)
{
    struct slurm *slurm = cycle->slurm;
    const struct rs_loops *loops = &slurm->site->loops;
    size_t most, count = 0;
    const struct waiter *jobs = lineup_rest(slurm, &most);

    if (loops->backfill_each_partition || loops->backfill_each_user ||
        loops->backfill_each_association)
        return;
    if (loops->backfill_depth && most > loops->backfill_depth - cycle->tried)
        most = loops->backfill_depth - cycle->tried;
    for (bool may_be_limited = cycle->started && slurm->site->enforce_limits; count < most; count++)
        if (jobs[count].limit_us <= jobs[count].cohort->longest_us ||
            (may_be_limited && !site_allows(slurm->core, jobs[count].cohort->terms)))
            break;
    memcpy(slurm->unplanned + cycle->passed, jobs, count * sizeof *jobs);
    cycle->passed += count;
    cycle->tried += (uint32_t)count;
    lineup_pass(slurm, count);
}

/* False at the end of the queue or of the cycle's depth. */
static bool next_job(struct cycle *cycle, struct waiter *job)
{
    struct slurm *slurm = cycle->slurm;
    uint32_t depth = slurm->site->loops.backfill_depth;

    for (; (*job = lineup_peek(slurm)).slot; lineup_skip_cohort(slurm)) {
        if (depth && cycle->tried == depth) {
            slurm->core->stats.passes_cut_short += cycle->hopeful > 0;
            break;
        }
        if ((!cycle->started || site_allows(slurm->core, job->cohort->terms)) &&
            take_turn(slurm, job->cohort)) {
            cycle->tried++;
            lineup_step(slurm);
            return true;
        }
        lower_longest(cycle, job->cohort, 0);
    }
    return false;
}

/* Beside the plans made so far, if need be by preemption. Leaves slurm->excluded filled in. */
static bool fits_now(struct slurm *slurm, const struct waiter *job)
{
    struct rs_core *core = slurm->core;

    bitmap_clear(slurm->excluded, slurm->site->words);
    claims_deny(&slurm->forecast.claims, core->now_us, forecast_clear_until_us(job, core->now_us),
                slurm->excluded);
    slurm->victims.count = 0;
    return job_gather(core, job->slot, slurm->excluded) ||
           preempt_find_victims(slurm, job->slot, slurm->excluded);
}

/* How many of its candidates a job that fits now could lose to further plans, and still fit. */
struct margin {
    int64_t nodes;
    size_t pieces_seen; /* of the claims */
};

/* For a job that fits_now has just passed. Where a count would not tell, there is none. */
static struct margin measure_margin(struct slurm *slurm)
{
    const struct search *search = &slurm->core->search;

    if (slurm->victims.count || !takes_any_candidates(search->layout))
        return (struct margin){.nodes = -1};
    bitmap_copy(slurm->candidates, search->candidates, slurm->site->words);
    return (struct margin){(int64_t)search_count_in(search, 0, ROOT_DOMAIN) -
                               search->layout->node_count,
                           slurm->forecast.claims.piece_count};
}

/* Takes off what has been planned since, for whatever time. */
static bool margin_lasts(struct slurm *slurm, struct margin *margin)
{
    const struct claims *claims = &slurm->forecast.claims;

    if (margin->nodes < 0)
        return false;
    margin->nodes -= claims_add_pieces(claims, margin->pieces_seen, claims->piece_count,
                                       slurm->candidates, slurm->excluded);
    margin->pieces_seen = claims->piece_count;
    return margin->nodes >= 0;
}

/* Plans up to the next job ahead that bears on this one. False if there is none. */
static bool plan_next_rival(struct cycle *cycle, const struct waiter *job)
{
    struct slurm *slurm = cycle->slurm;
    size_t last = cycle->planned;

    /* Preemption frees nodes for others, and so must follow all of their plans. */
    if (!slurm->victims.count)
        last += forecast_first_to_claim(slurm, slurm->unplanned + last, cycle->passed - last,
                                        forecast_clear_until_us(job, slurm->core->now_us));
    if (last == cycle->passed)
        return false;
    while (cycle->planned <= last)
        forecast_plan(slurm, &slurm->unplanned[cycle->planned++]);
    return true;
}

/* Plans the jobs ahead, as far as they bear on this one. */
static bool fits_behind_others(struct cycle *cycle, const struct waiter *job)
{
    struct slurm *slurm = cycle->slurm;

    while (fits_now(slurm, job)) {
        if (cycle->planned == cycle->passed)
            return true;
        struct margin margin = measure_margin(slurm);
        if (!plan_next_rival(cycle, job))
            return true;
        while (margin_lasts(slurm, &margin))
            if (!plan_next_rival(cycle, job))
                return fits_now(slurm, job);
    }
    return false;
}

static bool start(struct cycle *cycle, struct cohort *cohort, uint32_t slot)
{
    struct slurm *slurm = cycle->slurm;

    job_propose(slurm->core, slot, slurm->excluded);
    if (!cohort_start_as_proposed(slurm, slot))
        return false;
    supplies_forget(slurm);
    cycle->started++;
    cycle->hopeful -= !is_hopeful(cycle, cohort);
    return true;
}

static bool try_job(struct cycle *cycle, const struct waiter *job)
{
    struct slurm *slurm = cycle->slurm;
    struct cohort *cohort = job->cohort;
    uint32_t slot = job->slot;

    if (job->limit_us <= cohort->longest_us) {
        bool fits = fits_behind_others(cycle, job);
        if (slurm->forecast.broken)
            return false;
        if (fits && !slurm->victims.count)
            return start(cycle, cohort, slot);
        if (!fits)
            lower_longest(cycle, cohort,
                          cohort_has_a_chance(slurm, cohort) ? job->limit_us - 1 : 0);
        else if (!preempt_victims(slurm, slot))
            return false;
    }
    slurm->unplanned[cycle->passed++] = *job;
    return true;
}

bool backfill_cycle(struct slurm *slurm)
{
    uint32_t most_starts = slurm->site->loops.backfill_starts;
    struct cycle cycle = {.slurm = slurm};

    forecast_restart(slurm);
    for (size_t i = 0; i < slurm->active_count; i++) {
        struct cohort *cohort = slurm->active[i];
        cohort->longest_us = cohort_has_a_chance(slurm, cohort) ? RS_NEVER : 0;
        cycle.hopeful += is_hopeful(&cycle, cohort);
    }
    if (cycle.hopeful)
        lineup_begin(slurm);
    while (cycle.hopeful && (!most_starts || cycle.started < most_starts)) {
        struct waiter job;
        pass_hopeless(&cycle);
        if (!next_job(&cycle, &job))
            break;
        if (!try_job(&cycle, &job))
            return false;
    }
    return true;
}

bool backfill_planned_start(struct slurm *slurm, uint32_t slot, int64_t *start_us)
{
    struct cycle cycle = {.slurm = slurm};
    struct rs_stats stats = slurm->core->stats;
    struct waiter job;
    bool reached;

    forecast_restart(slurm);
    lineup_begin(slurm);
    while ((reached = next_job(&cycle, &job)) && job.slot != slot)
        forecast_plan(slurm, &job);
    *start_us = reached ? forecast_plan(slurm, &job) : RS_NEVER;
    slurm->core->stats = stats;
    return !slurm->forecast.broken;
}
