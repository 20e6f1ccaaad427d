#include "core/policy.h"

#include <stdlib.h>

#include "core/base/sized.h"
#include "core/state.h"

static enum rs_status create_state(struct rs_core *core, struct policy *policy,
                                   const struct rs_config *config)
{
    struct rs_setting *own = calloc(config->setting_count + 1, sizeof *own);
    size_t count = 0;

    if (!own)
        return RS_NO_MEMORY;
    for (size_t i = 0; i < config->setting_count; i++)
        if (!setting_is_built_in(config->settings[i].name))
            own[count++] = config->settings[i];

    const char *problem = policy->table.create(own, count, &policy->state);

    free(own);
    policy->open = !problem;
    if (problem)
        policy_fail(core, policy, problem, 0);
    return RS_OK;
}

enum rs_status policy_open(struct rs_core *core, struct policy *policy,
                           const struct rs_policy *table, const struct rs_config *config)
{
    if (!table)
        return RS_OK;
    if (!sized_copy(&policy->table, sizeof policy->table, table, table->size))
        return RS_INVALID;
    bool built_in = table != config->queue_policy && table != config->placement_policy;

    policy->state = built_in ? core : policy->table.context;
    policy->open = !policy->table.create;
    return policy->open ? RS_OK : create_state(core, policy, config);
}

void policy_close(struct policy *policy)
{
    if (policy->open && policy->table.destroy)
        policy->table.destroy(policy->state);
}

void policy_fail(struct rs_core *core, const struct policy *policy, const char *what, uint64_t job)
{
    if (core->stats.policy_fault)
        return;
    core->stats.policy_fault = what;
    core->stats.policy_fault_job = job;
    core->stats.placement_at_fault = policy == &core->placement_policy;
}

struct rs_job_view policy_view(const struct rs_core *core, const struct job_slot *job)
{
    const struct jobspec *spec = job->spec;
    int64_t running_us = job->state >= JOB_STARTING ? core->now_us - job->start_us : 0;
    struct rs_job_view view = {
        .size = sizeof view,
        .now_us = core->now_us,
        .id = job->id,
        .nodes = spec->shape.layout_count ? spec->shape.layouts->node_count : 0,
        .user = job->owner.user,
        .account = job->owner.account,
        .qos = job->owner.qos,
        .attempts = job->attempt,
        .limit_us = job->limit_us,
        .arrived_us = job->arrived_us,
        .run_us = job->run_us + running_us,
        .running_us = running_us,
    };

    for (size_t i = 0; i < spec->request.count; i++) {
        const struct rs_request *component = &spec->request.components[i];
        view.gpus += component->gpus;
        view.cpus += component->cpus;
        view.memory_mib += component->memory_mib;
        for (uint32_t part = 0; part < component->part_count; part++)
            view.shares += component->parts[part].node_count * component->parts[part].shares;
    }
    return view;
}

int64_t policy_order(struct rs_core *core, const struct job_slot *job)
{
    const struct policy *policy = &core->queue_policy;
    struct rs_job_view view = policy_view(core, job);
    /* One that has failed may have no state. Adding 0 turns -0 into 0. */
    double order = core->stats.policy_fault ? 0 : policy->table.order(policy->state, &view) + 0.0;
    int64_t bits;

    if (!__builtin_isfinite(order)) {
        policy_fail(core, policy, "its order is not a finite number", job->id);
        return 0;
    }
    /* Doubles sort as their bits do, but for the negative ones, which sort backwards. */
    memcpy(&bits, &order, sizeof bits);
    return bits < 0 ? bits ^ INT64_MAX : bits;
}
