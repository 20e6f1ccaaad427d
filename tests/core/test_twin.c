/* The core and its slow twin get the same seeded events, and must start the same jobs in the same
 * places. Times are small numbers, so ties are common. */
#include <string.h>

#include "core/base/time.h"
#include "tests/support/dice.h"
#include "tests/support/rig.h"
#include "tests/support/twin.h"

enum { SEEDS = 25, FLAT_NODES = 40 };

struct trial {
    struct rs_core *core;
    struct twin twin;
    struct dice dice;
    uint64_t seed;
    bool flat; /* the twin sees the core's nodes as the GPUs of one node */
    int64_t now, wake, next_arrival, true_end[TWIN_JOBS];
    uint32_t attempt[TWIN_JOBS];
    int arrived, ended, waited;
};

static void report(struct trial *trial, int job, enum rs_event_kind kind)
{
    rig_apply(
        trial->core, trial->now,
        (struct rs_event){.kind = kind, .job = (uint64_t)job, .attempt = trial->attempt[job]});
    trial->twin.jobs[job].state = kind == RS_ENDED ? TWIN_ABSENT : TWIN_WAITING;
    trial->twin.ended = true;
    trial->ended += kind == RS_ENDED;
}

static void toggle_node(struct trial *trial, int node)
{
    struct twin *twin = &trial->twin;

    twin->down[node] = !twin->down[node];
    twin->replan = true;
    rig_apply(trial->core, trial->now,
              (struct rs_event){.kind = twin->down[node] ? RS_NODE_DOWN : RS_NODE_UP,
                                .node = (uint32_t)node});
    for (int job = 0; job < trial->arrived; job++)
        if (twin->jobs[job].state == TWIN_RUNNING && twin->jobs[job].on[node])
            report(trial, job, RS_REQUEUED);
}

static void arrive(struct trial *trial)
{
    uint32_t total = (uint32_t)(trial->twin.nodes * trial->twin.node_gpus);
    /* The first job shares a node, so that the plan names nodes from the start as the twin does. */
    uint32_t gpus = trial->arrived ? 1 + roll(&trial->dice, roll(&trial->dice, 4) ? 10 : total) : 1;
    struct rs_request request = {.gpus = gpus, .limit_us = 1 + roll(&trial->dice, 60)};

    /* Batches of alike jobs, which share their search for a gap. */
    if (trial->flat && trial->seed % 3 == 0) {
        gpus = 1 + gpus / 6 * 6;
        request.limit_us = 20 + request.limit_us / 30 * 30;
    }
    if (trial->flat)
        request =
            (struct rs_request){.nodes = gpus, .exclusive = true, .limit_us = request.limit_us};
    trial->twin.jobs[trial->arrived] =
        (struct twin_job){.state = TWIN_WAITING, .gpus = (int)gpus, .limit = request.limit_us};
    rig_submit(trial->core, trial->now, (uint64_t)trial->arrived++, request);
    trial->next_arrival =
        trial->arrived < TWIN_JOBS ? trial->now + roll(&trial->dice, 16) : RS_NEVER;
}

static void apply_events(struct trial *trial)
{
    bool arriving = trial->arrived < TWIN_JOBS;

    for (int job = 0; job < trial->arrived; job++)
        if (trial->twin.jobs[job].state == TWIN_RUNNING && trial->true_end[job] == trial->now)
            report(trial, job, RS_ENDED);
    for (int node = 0; !trial->flat && node < trial->twin.nodes; node++)
        if (trial->twin.down[node] ? !arriving || !roll(&trial->dice, 20)
                                   : arriving && !roll(&trial->dice, 400))
            toggle_node(trial, node);
    while (trial->next_arrival == trial->now)
        arrive(trial);
}

static void compare_start(struct trial *trial, const struct rs_decision *decision)
{
    const struct twin_job *job = &trial->twin.jobs[decision->job];
    int on[TWIN_NODES] = {0};

    for (uint32_t i = 0; i < decision->span_count; i++)
        for (uint32_t node = 0; node < decision->spans[i].node_count; node++)
            on[trial->flat ? 0 : decision->spans[i].first_node + node] +=
                trial->flat ? 1 : __builtin_popcountll(decision->spans[i].gpu_mask);
    if (decision->kind != RS_START || job->state != TWIN_RUNNING || job->start != trial->now ||
        memcmp(on, job->on, sizeof on) != 0)
        fail_msg("%s, %s, seed %d: job %d differs at %d", trial->twin.queue, trial->twin.placement,
                 (int)trial->seed, (int)decision->job, (int)trial->now);
    trial->attempt[decision->job] = decision->attempt;
    /* A tenth of the jobs may outlive their limits. */
    trial->true_end[decision->job] =
        trial->now + 1 +
        roll(&trial->dice, (uint32_t)job->limit * (roll(&trial->dice, 10) ? 1 : 3));
}

static void decide_and_compare(struct trial *trial)
{
    int64_t twin_wake = twin_decide(&trial->twin, trial->now), next = trial->next_arrival;
    uint32_t running = 0;

    assert_int_equal(rs_decide(trial->core, trial->now, &trial->wake), RS_OK);
    for (const struct rs_decision *decision; (decision = rs_next_decision(trial->core));)
        compare_start(trial, decision);
    for (int job = 0; job < trial->arrived; job++) {
        if (trial->twin.jobs[job].state == TWIN_RUNNING) {
            next = earlier_of(next, trial->true_end[job]);
            running++;
        }
    }
    if (running != rs_stats(trial->core)->running || twin_wake != trial->wake)
        fail_msg("%s, %s, seed %d: the passes at %d differ", trial->twin.queue,
                 trial->twin.placement, (int)trial->seed, (int)trial->now);
    trial->waited += rs_stats(trial->core)->waiting > 2;
    next = earlier_of(next, trial->wake);
    trial->now = next == RS_NEVER ? trial->now + 1 : next;
}

static void run_trials(const char *queue, const char *placement, bool flat)
{
    int waited = 0;

    for (uint64_t seed = 1; seed <= SEEDS; seed++) {
        struct trial trial = {
            .core = rig_create(flat ? (struct rig_shape){.nodes = FLAT_NODES}
                                    : (struct rig_shape){.nodes = TWIN_NODES, .gpus = 4},
                               (struct rs_config){.queue = queue, .placement = placement}),
            .twin = {.queue = queue,
                     .placement = placement,
                     .nodes = flat ? 1 : TWIN_NODES,
                     .node_gpus = flat ? FLAT_NODES : 4},
            .dice = {seed},
            .seed = seed,
            .flat = flat};
        while (trial.ended < TWIN_JOBS) {
            apply_events(&trial);
            decide_and_compare(&trial);
        }
        waited += trial.waited;
        rs_destroy(trial.core);
    }
    assert_true(waited > SEEDS * TWIN_JOBS / 4);
}

static void agrees_with_the_twin(void **state)
{
    run_trials(*state, "first-fit", false);
    run_trials(*state, "best-fit", false);
}

static void is_the_textbook_rule_on_a_flat_cluster(void **state)
{
    run_trials(*state, "topology", true);
    run_trials(*state, "random", true);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test_prestate(agrees_with_the_twin, "fcfs"),
        cmocka_unit_test_prestate(agrees_with_the_twin, "easy"),
        cmocka_unit_test_prestate(agrees_with_the_twin, "conservative"),
        cmocka_unit_test_prestate(is_the_textbook_rule_on_a_flat_cluster, "fcfs"),
        cmocka_unit_test_prestate(is_the_textbook_rule_on_a_flat_cluster, "easy"),
        cmocka_unit_test_prestate(is_the_textbook_rule_on_a_flat_cluster, "conservative"),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}
