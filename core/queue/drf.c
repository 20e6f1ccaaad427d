/* The rule "drf": dominant resource fairness between accounts, each of which keeps its own order.
 * The accounts that have jobs get equal quotas. What one leaves idle is lent, and is reclaimed by
 * preemption. */
#include "core/queue/drf.h"

#include "core/array.h"
#include "core/choices.h"
#include "core/jobs.h"
#include "core/queue/queue.h"
#include "core/queue/rule.h"

static enum rs_status create(struct rs_core *core, const struct rs_config *config)
{
    (void)config;
    core->queue_state = calloc(1, sizeof(struct drf));
    return core->queue_state ? RS_OK : RS_NO_MEMORY;
}

static void destroy(void *state)
{
    struct drf *drf = state;

    free(drf->accounts);
    map_clear(&drf->index_by_account);
    free(drf->victims.items);
    preemptors_clear(&drf->preemptors);
    free(drf);
}

/* NULL when out of memory, which can only be when it is new. */
static struct account *account_of(struct drf *drf, const struct job_slot *job)
{
    uint32_t index = map_find(&drf->index_by_account, job->owner.account);

    if (index)
        return &drf->accounts[index - 1];
    if (!ARRAY_RESERVE(drf->accounts, drf->capacity, drf->count + 1) ||
        !map_add(&drf->index_by_account, job->owner.account, (uint32_t)drf->count + 1))
        return NULL;
    drf->accounts[drf->count] = (struct account){0};
    return &drf->accounts[drf->count++];
}

/* GPUs are counted in these, so that a part of one counts as that part. */
static double shares_a_gpu(const struct rs_core *core)
{
    return core->roster.most.shares_a_gpu ? core->roster.most.shares_a_gpu : 1;
}

static struct account changed_by(struct account account, const struct rs_core *core,
                                 const struct job_slot *job, double sign)
{
    struct rs_job_view view = policy_view(core, job);

    /* A job that asks only for nodes has one processor on each. */
    account.held[GPUS] += sign * (view.gpus * shares_a_gpu(core) + view.shares);
    account.held[CPUS] +=
        sign * (view.cpus || view.gpus ? view.cpus : job->spec->request.components->nodes);
    account.held[MEMORY] += sign * (double)view.memory_mib;
    assert(sign > 0 || account.running);
    account.running = sign > 0 ? account.running + 1 : account.running - 1;
    return account;
}

static void count_job(struct rs_core *core, const struct job_slot *job, double sign)
{
    struct drf *drf = core->queue_state;
    struct account *account = drf->counted ? account_of(drf, job) : NULL;

    drf->counted = account != NULL;
    if (account)
        *account = changed_by(*account, core, job, sign);
}

static void held(struct rs_core *core, const struct job_slot *job)
{
    count_job(core, job, 1);
}

static void released(struct rs_core *core, const struct job_slot *job)
{
    count_job(core, job, -1);
}

/* Quotas are shares of what jobs can have: the nodes that are up, less their drained GPUs. */
static bool count_everything(struct rs_core *core, struct drf *drf)
{
    memset(drf->total, 0, sizeof drf->total);
    drf->total[GPUS] = (double)core->up.free_gpus * shares_a_gpu(core);
    bitmap_for_each(node, core->up.empty, 0, core->machine.node_count) {
        drf->total[CPUS] += core->machine.nodes[node].cpus;
        drf->total[MEMORY] += (double)core->machine.nodes[node].memory_mib;
    }
    for (size_t i = 0; i < drf->count; i++)
        drf->accounts[i] = (struct account){.claim_serial = drf->accounts[i].claim_serial};
    drf->counted = true;
    drf->health_seen = core->health_changes;
    for (uint32_t slot = tree_first(core->entries, core->running); slot;
         slot = tree_next(core->entries, slot))
        held(core, &core->jobs[slot]);
    return drf->counted;
}

static double dominant_share(const struct drf *drf, struct account account)
{
    double most = 0;

    for (int i = 0; i < RESOURCES; i++)
        if (drf->total[i] > 0 && account.held[i] / drf->total[i] > most)
            most = account.held[i] / drf->total[i];
    return most;
}

static bool is_ahead_in(const struct rs_core *core, const struct account *account, uint32_t slot)
{
    return slot && (!account->head || core->jobs[slot].serial < core->jobs[account->head].serial);
}

static bool find_heads(struct rs_core *core, struct drf *drf)
{
    for (size_t i = 0; i < drf->count; i++)
        drf->accounts[i].head = NO_JOB;
    for (size_t i = 0; i < core->queues.active_count; i++) {
        uint32_t slot = core->queues.active[i]->first;
        struct account *account = account_of(drf, &core->jobs[slot]);
        if (!account)
            return false;
        if (is_ahead_in(core, account, slot) &&
            is_ahead_in(core, account, slot = queue_next_runnable(core, slot)))
            account->head = slot;
    }
    for (size_t i = 0; i < drf->count; i++)
        drf->accounts[i].head = choice_that_fits(core, drf->accounts[i].head);
    return true;
}

/* Room goes to the job for which it was reclaimed. Were another to take it, the job would reclaim
 * it again and again, and never start. */
static double place_in_turn(const struct rs_core *core, const struct drf *drf,
                            const struct account *account)
{
    return account->claim_serial == core->jobs[account->head].serial
               ? -1
               : dominant_share(drf, *account);
}

static struct account *neediest(const struct rs_core *core, struct drf *drf)
{
    struct account *best = NULL;
    double best_share = 0;

    for (struct account *at = drf->accounts; at < drf->accounts + drf->count; at++) {
        if (!at->head || at->done)
            continue;
        double share = place_in_turn(core, drf, at);
        if (!best || share < best_share ||
            (share == best_share && core->jobs[at->head].serial < core->jobs[best->head].serial)) {
            best = at;
            best_share = share;
        }
    }
    return best;
}

static double quota_of_each(const struct drf *drf)
{
    double present = 0;

    for (size_t i = 0; i < drf->count; i++)
        present += drf->accounts[i].head || drf->accounts[i].running;
    return 1 / present;
}

/* No account loses more jobs than bring it down to its quota. */
static void spare_those_within_quota(struct rs_core *core, struct drf *drf, double quota)
{
    struct victims *victims = &drf->victims;
    size_t kept = 0;

    for (size_t i = 0; i < victims->count; i++) {
        const struct job_slot *job = &core->jobs[victims->items[i].slot];
        if (dominant_share(drf, *account_of(drf, job)) > quota) {
            released(core, job);
            victims->items[kept++] = victims->items[i];
        }
    }
    victims->count = kept;
    while (kept--)
        held(core, &core->jobs[victims->items[kept].slot]);
}

/* Only for a job that would leave its account within its quota. The latest starts go first. */
static bool reclaim(struct rs_core *core, struct drf *drf, struct account *account)
{
    const struct job_slot *head = &core->jobs[account->head];
    double quota = quota_of_each(drf);

    drf->victims.count = 0;
    if (quota == 1 || dominant_share(drf, changed_by(*account, core, head, 1)) > quota)
        return true;
    for (uint32_t slot = tree_first(core->entries, core->running); slot;
         slot = tree_next(core->entries, slot)) {
        const struct job_slot *job = &core->jobs[slot];
        if (is_preemptible(core, job) && dominant_share(drf, *account_of(drf, job)) > quota &&
            !victims_add(&drf->victims, core, slot, (double)(core->now_us - job->start_us)))
            return false;
    }
    victims_sort(&drf->victims);
    spare_those_within_quota(core, drf, quota);
    victims_narrow(&drf->victims, core, account->head, NULL);
    if (drf->victims.count)
        account->claim_serial = head->serial;
    return preemptors_preempt(&drf->preemptors, core, &drf->victims);
}

static bool place_head(struct rs_core *core, struct drf *drf, struct account *account)
{
    if (!preemptors_place(&drf->preemptors, core, account->head))
        return false;
    if (core->jobs[account->head].state != JOB_WAITING)
        account->claim_serial = 0;
    return find_heads(core, drf);
}

static bool serve_accounts(struct rs_core *core, struct drf *drf, int64_t *wake_us)
{
    if (!find_heads(core, drf))
        return false;
    for (struct account *account; (account = neediest(core, drf));) {
        if (!job_gather(core, account->head, NULL)) {
            *wake_us = victims_recheck_us(core);
            if (!reclaim(core, drf, account))
                return false;
            account->done = !job_gather(core, account->head, NULL);
        }
        if (!account->done && !place_head(core, drf, account))
            return false;
    }
    return true;
}

static bool decide(struct rs_core *core, int64_t *wake_us)
{
    struct drf *drf = core->queue_state;

    if ((!drf->counted || drf->health_seen != core->health_changes) && !count_everything(core, drf))
        return false;
    for (size_t i = 0; i < drf->count; i++)
        drf->accounts[i].done = false;

    *wake_us = RS_NEVER;

    bool ok = preemptors_begin_pass(&drf->preemptors, core) && serve_accounts(core, drf, wake_us);

    preemptors_end_pass(&drf->preemptors, core);
    return ok;
}

const struct queue_rule DRF_RULE = {
    .name = "drf",
    .summary = "Serve the account with the lowest dominant share; lend and reclaim idle quota",
    .traits = {.preempts = true, .settings = PREEMPTION_SETTINGS},
    .queues_by_account = true,
    .decide = decide,
    .create = create,
    .destroy = destroy,
    .held = held,
    .released = released,
};
