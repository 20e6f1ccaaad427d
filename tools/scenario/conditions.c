#include "tools/scenario/conditions.h"

#include <string.h>

#include "core/railsim_policy.h"
#include "tools/policy/plugin.h"
#include "tools/scenario/policy_keys.h"

static bool has_trace(const struct scenario *scenario)
{
    return scenario->trace[0] != '\0';
}

static bool generates(const struct scenario *scenario)
{
    return !has_trace(scenario);
}

static bool generates_for_a_span(const struct scenario *scenario)
{
    return generates(scenario) && scenario->generator.jobs == 0;
}

static bool has_no_estimates(const struct scenario *scenario)
{
    return scenario->transform.estimates == ESTIMATES_NONE;
}

bool scenario_has_failures(const struct scenario *scenario)
{
    return strcmp(scenario->failures, NO_FAILURES) != 0;
}

static bool may_preempt(const struct scenario *scenario)
{
    return queue_may_preempt(scenario->sim.queue);
}

static bool has_plugin(const struct scenario *scenario)
{
    return is_plugin_path(scenario->sim.queue) || is_plugin_path(scenario->sim.placement);
}

static bool runs_a_program(const struct scenario *scenario)
{
    return is_program_path(scenario->sim.queue) || is_program_path(scenario->sim.placement);
}

static bool removes_nodes(const struct scenario *scenario)
{
    return scenario->node_plan.leave[0] != '\0';
}

static bool resamples(const struct scenario *scenario)
{
    return scenario->what_if.resample.span_us > 0;
}

static bool adds_jobs(const struct scenario *scenario)
{
    return scenario->what_if.additions.gpus > 0;
}

static bool adds_a_stream(const struct scenario *scenario)
{
    return adds_jobs(scenario) && scenario->what_if.additions.count > 1;
}

static bool has_network(const struct scenario *scenario)
{
    return scenario->sim.network;
}

static bool may_take_nodes(const struct scenario *scenario)
{
    return scenario_has_failures(scenario) ||
           (removes_nodes(scenario) && scenario->sim.on_leave == LEAVE_REQUEUES);
}

static bool may_interrupt(const struct scenario *scenario)
{
    return may_take_nodes(scenario) || may_preempt(scenario);
}

static bool has_worker_arrays(const struct scenario *scenario)
{
    return scenario->transform.workers == WORKERS_AS_ARRAY;
}

static bool takes_checkpoints(const struct scenario *scenario)
{
    int64_t every_us = scenario->sim.recovery.checkpoint_every_us;

    if (may_preempt(scenario) && sim_saves_on_preemption(&scenario->sim))
        return true;
    return every_us == CHECKPOINT_OPTIMAL ? scenario_has_failures(scenario)
                                          : every_us != CHECKPOINT_NEVER;
}

/* Traffic also decides which jobs a failed link can stop. */
static bool heeds_traffic(const struct scenario *scenario)
{
    return scenario->sim.network || scenario_has_failures(scenario);
}

static bool has_default_traffic(const struct scenario *scenario)
{
    return heeds_traffic(scenario) && scenario->traffic_profile != TRAFFIC_NONE;
}

static bool plans(const struct scenario *scenario)
{
    return rs_queue_traits(scenario->sim.queue)->plans;
}

const struct key_condition with_failures = {scenario_has_failures, "while failures is off"};
const struct key_condition with_requeues = {may_take_nodes, "while failures is off"};
const struct key_condition with_interruptions = {
    may_interrupt, "while failures is off and the queue rule does not preempt"};
const struct key_condition with_preemption = {may_preempt,
                                              "under a queue rule that does not preempt"};
const struct key_condition with_worker_arrays = {has_worker_arrays, "unless workers is array"};
const struct key_condition with_checkpoints = {
    takes_checkpoints, "without checkpoints; see recovery.checkpoint_every"};
const struct key_condition with_network = {heeds_traffic, "while network is off"};
const struct key_condition with_traffic = {has_default_traffic,
                                           "while network is off or traffic.profile is none"};
const struct key_condition with_plan = {plans, "unless queue is conservative"};
const struct key_condition with_removals = {removes_nodes, "without nodes.leave"};
const struct key_condition with_resampling = {resamples, "without resample.span"};
const struct key_condition with_additions = {adds_jobs, "without add.gpus"};
const struct key_condition with_stream = {adds_a_stream,
                                          "without add.gpus and an add.count above 1"};
const struct key_condition with_slowdowns = {has_network, "while network is off"};
const struct key_condition with_plugin = {has_plugin, "unless queue or placement is a plugin"};
const struct key_condition with_program = {runs_a_program,
                                           "unless queue or placement is a program"};
const struct key_condition with_trace = {has_trace, "without a trace"};
const struct key_condition with_generator = {generates, "with a trace"};
const struct key_condition with_span = {generates_for_a_span, "with a trace or generator.jobs"};
const struct key_condition without_estimates = {has_no_estimates, "unless estimates is none"};
