/* The built-in preemptive rules keep a ranking of their victims. Their slow twins are the same
 * rules written as plugins, which are asked about every running job. Both get the same seeded
 * events. */
#include <stdlib.h>

#include "core/queue/turns.h"
#include "core/railsim_policy.h"
#include "input/units.h"
#include "tests/support/dice.h"
#include "tests/support/rig.h"

enum { SEEDS = 12, NODES = 12, JOBS = 400, LEVELS = 3, THRESHOLD_S = 1800, SHARES = 4 };

static double time_left(void *state, const struct rs_job_view *job)
{
    int64_t doublings = 0;

    (void)state;
    while (job->limit_us << doublings <= job->run_us)
        doublings++;
    return (double)((job->limit_us << doublings) - job->run_us);
}

static double level(void *state, const struct rs_job_view *job)
{
    int64_t gpu_s = job->run_us / SECOND_US * (job->gpus ? job->gpus : job->nodes);

    (void)state;
    return 1 + (gpu_s >= THRESHOLD_S) + (gpu_s / 10 >= THRESHOLD_S);
}

static double cost(void *state, const struct rs_job_view *running,
                   const struct rs_job_view *waiting)
{
    const struct rs_policy *policy = state;
    double order = policy->order(NULL, running);

    return order > policy->order(NULL, waiting) ? 1 / order : RS_SPARE;
}

struct trial {
    struct rs_core *fast, *slow;
    struct dice dice;
    int64_t minute, end_minute[JOBS]; /* 0 unless it runs */
    uint32_t attempt[JOBS];
    bool requeues[JOBS];
    uint32_t arrived, stops;
};

static void tell(struct trial *trial, struct rs_event event)
{
    assert_int_equal(rig_try(trial->fast, trial->minute * MINUTE_US, event),
                     rig_try(trial->slow, trial->minute * MINUTE_US, event));
}

static void arrive(struct trial *trial)
{
    struct dice *dice = &trial->dice;
    struct rs_part shares = {.node_count = 1, .shares = 1 + roll(dice, SHARES - 1)};
    struct rs_request kinds[] = {
        {.gpus = 1},
        {.gpus = 1 + roll(dice, 4)},
        {.gpus = 1 + roll(dice, 20)},
        {.gpus = 6, .nodes = 3},
        {.gpus = 1, .cpus = 40},
        {.cpus = 30},
        {.nodes = 2, .exclusive = true},
        {.gpus = 2, .exclusive = true},
        {.gpus = 16, .segment_nodes = 2},
        {.parts = &shares, .part_count = 1},
    };
    struct rs_request *request = &kinds[roll(dice, sizeof kinds / sizeof *kinds)];

    request->limit_us = (1 + roll(dice, 12)) * 10 * MINUTE_US;
    request->no_requeue = !roll(dice, 20);
    tell(trial, (struct rs_event){.kind = RS_SUBMIT, .job = trial->arrived++, .request = request});
}

static void apply_events(struct trial *trial)
{
    static const enum rs_event_kind MISHAPS[] = {RS_CANCEL,  RS_NODE_DOWN,  RS_NODE_UP,
                                                 RS_NODE_UP, RS_GPUS_DRAIN, RS_GPUS_RESUME};
    struct dice *dice = &trial->dice;

    for (uint32_t job = 0; job < trial->arrived; job++)
        if (trial->end_minute[job] == trial->minute)
            tell(trial, (struct rs_event){.kind = trial->requeues[job] ? RS_REQUEUED : RS_ENDED,
                                          .job = job,
                                          .attempt = trial->attempt[job]});
    if (!roll(dice, 6))
        arrive(trial);
    if (!roll(dice, 20)) {
        struct rs_event mishap = {.kind = MISHAPS[roll(dice, sizeof MISHAPS / sizeof *MISHAPS)]};
        mishap.job = trial->arrived - roll(dice, 20);
        mishap.node = roll(dice, NODES);
        mishap.gpu_mask = 1;
        tell(trial, mishap);
    }
}

static void decide_and_compare(struct trial *trial)
{
    int64_t fast_wake_us, slow_wake_us;

    assert_int_equal(rs_decide(trial->fast, trial->minute * MINUTE_US, &fast_wake_us), RS_OK);
    assert_int_equal(rs_decide(trial->slow, trial->minute * MINUTE_US, &slow_wake_us), RS_OK);
    assert_int_equal(fast_wake_us, slow_wake_us);
    for (const struct rs_decision *slow; (slow = rs_next_decision(trial->slow));) {
        const struct rs_decision *fast = rs_next_decision(trial->fast);
        if (!fast || fast->kind != slow->kind || fast->job != slow->job) {
            fail_msg("job %d differs in minute %d", (int)slow->job, (int)trial->minute);
            return;
        }
        trial->attempt[slow->job] = slow->attempt;
        trial->requeues[slow->job] = slow->requeue;
        trial->end_minute[slow->job] =
            trial->minute + 1 + roll(&trial->dice, slow->kind == RS_STOP ? 5 : 150);
        trial->stops += slow->requeue;
    }
    assert_null(rs_next_decision(trial->fast));
}

static struct rs_core *open_core(const char *queue, const struct rs_policy *policy)
{
    static const struct rs_setting SETTINGS[] = {{.name = "levels", .value = LEVELS},
                                                 {.name = "threshold", .value = THRESHOLD_S}};
    struct rs_node nodes[NODES];

    for (uint32_t i = 0; i < NODES; i++)
        nodes[i] = (struct rs_node){.gpus = i % 6 ? 4 : 2, .cpus = 64, .shares_a_gpu = SHARES};
    return rig_create((struct rig_shape){.nodes = NODES, .leaf_nodes = 4},
                      (struct rs_config){.nodes = nodes,
                                         .queue = queue,
                                         .queue_policy = policy,
                                         .settings = SETTINGS,
                                         .setting_count = 2});
}

static void compare_rule(const char *queue, struct rs_policy twin)
{
    twin.size = sizeof twin;
    twin.victim_cost = cost;
    twin.context = &twin;
    for (uint64_t seed = 1; seed <= SEEDS; seed++) {
        struct trial trial = {open_core(queue, NULL), open_core(NULL, &twin), .dice = {seed}};
        for (trial.minute = 1; trial.arrived < JOBS; trial.minute++) {
            apply_events(&trial);
            decide_and_compare(&trial);
        }
        assert_true(trial.stops > JOBS / 10);
        rs_destroy(trial.fast);
        rs_destroy(trial.slow);
    }
}

static void srtf_agrees_with_its_twin(void **state)
{
    (void)state;
    compare_rule("srtf", (struct rs_policy){.order = time_left});
}

static void tiresias_agrees_with_its_twin(void **state)
{
    (void)state;
    compare_rule("tiresias", (struct rs_policy){.order = level});
}

/* Job N is Nth in the queue. One job in ten has its line set aside. */
static void turns_agree_with_a_scan_of_the_queue(void **state)
{
    enum { SIZES = 30 };
    struct rs_core *core = open_core("fcfs", NULL);
    struct turns turns = {0};
    struct dice dice = {1};
    uint32_t gpus[JOBS];
    bool set_aside[SIZES + 1] = {0};

    (void)state;
    for (uint32_t job = 0; job < JOBS; job++) {
        gpus[job] = 1 + roll(&dice, SIZES);
        rig_submit(core, 0, job, (struct rs_request){.gpus = gpus[job]});
    }
    assert_true(turns_begin(&turns, core));
    for (uint32_t job = 0; job < JOBS; job++) {
        if (set_aside[gpus[job]])
            continue;
        assert_int_equal(core->jobs[turns_next(&turns)].id, job);
        set_aside[gpus[job]] = !roll(&dice, 10);
        if (set_aside[gpus[job]])
            turns_set_aside(&turns);
        else
            turns_go_on(&turns, core);
    }
    assert_int_equal(turns_next(&turns), NO_JOB);
    free(turns.items);
    rs_destroy(core);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(srtf_agrees_with_its_twin),
        cmocka_unit_test(tiresias_agrees_with_its_twin),
        cmocka_unit_test(turns_agree_with_a_scan_of_the_queue),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}
