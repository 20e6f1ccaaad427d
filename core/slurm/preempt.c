#include "core/slurm/preempt.h"

#include "core/base/time.h"
#include "core/jobs.h"
#include "core/slurm/grid.h"
#include "core/slurm/timers.h"

/* How often the controller looks for jobs whose time is up. */
#define TIME_CHECK_US INT64_C(30000000)

bool preempts_any(const struct site_config *site, const struct job_owner *owner)
{
    bool by_qos = site->preempt_type == RS_PREEMPT_BY_QOS;

    for (uint32_t i = 1; i <= (by_qos ? site->qos_count : site->partition_count); i++)
        if (may_preempt(site, owner, &(struct job_owner){.partition = i, .qos = i}))
            return true;
    return false;
}

static bool is_stopping(const struct job_slot *job)
{
    return job->preempted || job->state == JOB_STOPPING;
}

static int64_t exempt_until_us(const struct slurm *slurm, uint32_t slot)
{
    return slurm->core->jobs[slot].start_us +
           preemption_of(slurm->site, &job_class_of(slurm, slot)->owner)->exempt_us;
}

bool preempt_could_stop(const struct slurm *slurm, const struct job_owner *preemptor, uint32_t slot)
{
    return may_preempt(slurm->site, preemptor, &job_class_of(slurm, slot)->owner) &&
           exempt_until_us(slurm, slot) <= slurm->core->now_us;
}

static void list_victims(struct slurm *slurm, const struct job_owner *preemptor)
{
    const struct site_config *site = slurm->site;

    slurm->victims.count = 0;
    for_each_running(slot, slurm) {
        const struct job_slot *job = &slurm->core->jobs[slot];
        const struct job_class *job_class = job_class_of(slurm, slot);
        if (!is_stopping(job) && !preempt_could_stop(slurm, preemptor, slot))
            continue;
        uint32_t rank = site->preempt_type == RS_PREEMPT_BY_QOS
                            ? site->qos[job_class->owner.qos].priority
                            : site->partitions[job_class->owner.partition].priority_tier;
        slurm->victims.items[slurm->victims.count++] = (struct victim){
            .rank = is_stopping(job) ? INT64_MIN + rank : rank,
            .cost = site->preempt_youngest_first ? -(double)job->start_us
                                                 : (double)job_class->amounts[RS_NODES],
            .tie = job->serial,
            .slot = slot};
    }
    victims_sort(&slurm->victims);
}

struct victims *preempt_find_victims(struct slurm *slurm, uint32_t slot, const uint64_t *excluded)
{
    const struct job_class *job_class = job_class_of(slurm, slot);

    if (!job_class->preempts)
        return NULL;
    list_victims(slurm, &job_class->owner);
    victims_narrow(&slurm->victims, slurm->core, slot, excluded);
    return slurm->victims.count ? &slurm->victims : NULL;
}

/* Nothing happens at the instant that grace ends: the victim goes at the next check. */
static int64_t notice_us(const struct slurm *slurm, int64_t grace_us)
{
    const struct rs_loops *loops = &slurm->site->loops;
    int64_t now_us = slurm->core->now_us;

    if (!grace_us || loops->immediate)
        return grace_us;
    return grid_ceiling(now_us + grace_us, TIME_CHECK_US, loops->running_for_us) - now_us;
}

static bool any_would_be_stopped(const struct slurm *slurm, const struct victims *victims)
{
    for (size_t i = 0; i < victims->count; i++)
        if (!is_stopping(&slurm->core->jobs[victims->items[i].slot]))
            return true;
    return false;
}

/* A job that has preempted gives its victims time to go before it takes any more. */
static bool take_turn(struct slurm *slurm, uint32_t preemptor, const struct victims *victims)
{
    const struct rs_loops *loops = &slurm->site->loops;
    int64_t now_us = slurm->core->now_us, *may_us = &slurm->job_states[preemptor].may_preempt_us;
    bool may = now_us >= *may_us;

    if (loops->immediate || !loops->preempt_interval_us)
        return true;
    if (may && any_would_be_stopped(slurm, victims))
        *may_us = now_us + loops->preempt_interval_us;
    if (*may_us > now_us)
        slurm->preempt_again_us = earlier_of(slurm->preempt_again_us, *may_us);
    return may;
}

bool preempt_victims(struct slurm *slurm, uint32_t preemptor, const struct victims *victims)
{
    struct rs_core *core = slurm->core;

    preemptor = core->jobs[preemptor].first_choice;
    slurm->job_states[preemptor].preempted_in = slurm->walks;
    if (!take_turn(slurm, preemptor, victims))
        return true;
    for (size_t i = 0; i < victims->count; i++) {
        uint32_t slot = victims->items[i].slot;
        const struct rs_preemption *how =
            preemption_of(slurm->site, &job_class_of(slurm, slot)->owner);
        if (is_stopping(&core->jobs[slot]))
            continue;
        if (!job_preempt(core, slot, notice_us(slurm, how->grace_us),
                         how->mode == RS_PREEMPT_REQUEUE))
            return false;
        struct tree_key end = slurm->ends[slot].key;
        end.major = earlier_of(end.major, core->now_us + how->grace_us);
        tree_remove(slurm->ends, &slurm->ending, slot);
        tree_insert(slurm->ends, &slurm->ending, slot, end, 0);
        backfill_plan_forget_waits(slurm);
        timers_note_decision(slurm);
    }
    return true;
}

int64_t preempt_next_change_us(const struct slurm *slurm)
{
    int64_t next_us = slurm->preempt_again_us;

    if (slurm->site->preempt_type == RS_PREEMPT_NONE)
        return next_us;
    for_each_running(slot, slurm)
        if (exempt_until_us(slurm, slot) > slurm->core->now_us)
            next_us = earlier_of(next_us, exempt_until_us(slurm, slot));
    return next_us;
}
