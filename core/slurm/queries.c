/* What sprio, sshare and `squeue --start` would show. These are declared in railsim_site.h. */
#include "core/base/time.h"
#include "core/choices.h"
#include "core/queue/rule.h"
#include "core/slurm/loops.h"
#include "core/slurm/priority.h"

static uint32_t find_job(const struct rs_core *core, uint64_t job)
{
    return core->queue_rule == &SLURM_RULE ? choice_of_job(core, job) : NO_JOB;
}

/* Fills as much of the caller's struct as both sides know, but for the size that it begins with. */
static enum rs_status answer(void *theirs, size_t their_size, const void *ours, size_t our_size)
{
    if (their_size <= sizeof(size_t))
        return RS_INVALID;
    memcpy((char *)theirs + sizeof(size_t), (const char *)ours + sizeof(size_t),
           (their_size < our_size ? their_size : our_size) - sizeof(size_t));
    return RS_OK;
}

enum rs_status rs_job_priority(struct rs_core *core, uint64_t job, struct rs_job_priority *out)
{
    uint32_t slot = find_job(core, job);

    if (!slot)
        return RS_UNKNOWN;
    priority_refresh(core->queue_state);
    struct rs_job_priority factors = priority_factors(core->queue_state, slot);
    /* A job that waits in several partitions has the highest of its priorities. */
    for_each_choice(choice, core, slot) {
        struct rs_job_priority other = priority_factors(core->queue_state, choice);
        if (core->jobs[choice].state != JOB_STANDING_BY && other.priority > factors.priority)
            factors = other;
    }
    return answer(out, out->size, &factors, sizeof factors);
}

enum rs_status rs_share(struct rs_core *core, uint32_t association, struct rs_share *out)
{
    if (core->queue_rule != &SLURM_RULE)
        return RS_UNKNOWN;
    struct slurm *slurm = core->queue_state;
    if (!association || association > slurm->site->association_count)
        return RS_UNKNOWN;
    fair_tree_rank(&slurm->fair_tree, core->now_us);

    const struct share *of = &slurm->fair_tree.shares[association];
    struct rs_share share = {.usage = of->usage, .level = of->level, .fair_share = of->fair_share};
    return answer(out, out->size, &share, sizeof share);
}

enum rs_status rs_planned_start(struct rs_core *core, uint64_t job, int64_t *start_us)
{
    uint32_t slot = find_job(core, job);

    *start_us = RS_NEVER;
    if (!slot)
        return RS_UNKNOWN;
    for_each_choice(choice, core, slot) {
        int64_t own_us = RS_NEVER;
        if (core->jobs[choice].state == JOB_PLANNED &&
            !backfill_planned_start(core->queue_state, choice, &own_us))
            return RS_NO_MEMORY;
        *start_us = earlier_of(*start_us, own_us);
    }
    return RS_OK;
}
