/* Long runs against closed forms. */
#include "core/array.h"
#include "core/railsim.h"
#include "input/units.h"
#include "tests/support/replay.h"

/* One job on 128 nodes, with spares enough. It meets some 10,000 faults or more. */
static double efficiency(const char *failures, int64_t stall_us, int64_t every_us)
{
    const struct job job = {.gpus = 1024, .work_us = 20000 * DAY_US};
    struct sim_options options = sim_defaults();

    options.network = false;
    options.recovery.checkpoint_stall_us = stall_us;
    options.recovery.checkpoint_every_us = every_us;
    options.recovery.max_requeues = UINT32_MAX;
    struct run_record *record = replay_with_faults("h100-1536", failures, &job, 1, options);
    double found = (double)job.work_us / (double)record->jobs[0].end_us;
    print_message("efficiency %.5f\n", found);
    assert_int_equal(record->jobs[0].outcome, OUTCOME_COMPLETED);
    run_record_destroy(record);
    return found;
}

static void efficiency_matches_daly(void **state)
{
    const struct {
        const char *failures;
        int64_t stall_us;
        double at_best, hourly;
    } rows[] = {{"llama3", 5 * MINUTE_US, 0.93821, 0.90921},
                {"llama3", 30 * SECOND_US, 0.97778, 0.97762},
                {scratch_file("often.yaml", "preset: llama3\nrate: 17.5 per 1000 days\n"),
                 5 * MINUTE_US, 0.86682, 0.86366}};

    (void)state;
    for (size_t i = 0; i < LENGTH_OF(rows); i++) {
        assert_near(efficiency(rows[i].failures, rows[i].stall_us, CHECKPOINT_OPTIMAL) /
                        rows[i].at_best,
                    1, 0.005);
        assert_near(efficiency(rows[i].failures, rows[i].stall_us, HOUR_US) / rows[i].hourly, 1,
                    0.005);
    }
}

static void a_job_that_cannot_finish_is_lost_or_left(void **state)
{
    struct job jobs[] = {{.gpus = 4096, .work_us = 1000 * DAY_US},
                         {.gpus = 16384, .work_us = DAY_US, .submit_us = 30 * DAY_US}};
    struct sim_options options = sim_defaults();

    (void)state;
    options.recovery.max_requeues = 100;
    struct run_record *record = replay_with_faults("h100-16384", "llama3", jobs, 2, options);
    assert_int_equal(record->jobs[0].outcome, OUTCOME_LOST);
    assert_int_equal(record->jobs[0].attempts, 101);
    assert_near(record->gpu_s[LEDGER_USEFUL], 0, 0.01);
    assert_int_equal(record->jobs[1].outcome, OUTCOME_UNFINISHED);
    assert_int_equal(record->jobs[1].reason, RS_LATER_NODES_DOWN);
    assert_int_equal(record->end_us, record->jobs[0].end_us);
    assert_true(record->outages[record->outage_count - 1].start_us <= record->end_us);
    run_record_destroy(record);
}

static void nodes_without_gpus_are_no_spares_and_get_none(void **state)
{
    const struct job job = {.gpus = 8, .work_us = 1000 * SECOND_US};
    const char *cluster = scratch_file(
        "tail.yaml", "node_types: {g: {gpus: 8, cpus: 8}, c: {cpus: 8}}\n"
                     "nodes: [{node_type: g, nodes: 'g[1-2]'}, {node_type: c, nodes: c1}]\n");
    struct sim_options options = sim_defaults();

    (void)state;
    options.recovery.spares = 1;
    struct run_record *record = replay_with_faults(
        cluster, scratch_file("cpu.txt", "at 100 s: stop c1 for 100 s\n"), &job, 1, options);
    assert_near(record->gpu_s_spare, 8 * 1000, 0.01);
    run_record_destroy(record);
}

static void two_policies_meet_the_same_faults(void **state)
{
    struct job jobs[40];
    struct sim_options options = sim_defaults();

    (void)state;
    for (uint32_t i = 0; i < LENGTH_OF(jobs); i++)
        jobs[i] = (struct job){.gpus = 1 + i * 37 % 300, .work_us = 20 * DAY_US};
    struct run_record *one = replay_with_faults("h100-1024", "all", jobs, 40, options);
    options.queue = "conservative";
    options.placement = "random";
    struct run_record *other = replay_with_faults("h100-1024", "all", jobs, 40, options);
    assert_true(one->digest != other->digest && one->outage_count > 30 && other->outage_count > 30);
    for (size_t i = 0; i < one->outage_count && i < other->outage_count; i++) {
        assert_int_equal(one->outages[i].start_us, other->outages[i].start_us);
        assert_int_equal(one->outages[i].node, other->outages[i].node);
    }
    run_record_destroy(one);
    run_record_destroy(other);
}

/* A month-long job on 128 of 132 nodes. The small job only makes the run begin before it. */
static double share_overrunning(int64_t submit_us)
{
    enum { SEEDS = 400 };
    const struct job jobs[] = {{.gpus = 1, .work_us = SECOND_US},
                               {.gpus = 1024, .submit_us = submit_us, .work_us = 30 * DAY_US}};
    struct sim_options options = sim_defaults();
    double late = 0;

    options.network = false;
    for (options.seed = 1; options.seed <= SEEDS; options.seed++) {
        struct run_record *record = replay_with_faults("h100-1056", "llama3", jobs, 2, options);

        late += record->jobs[1].outcome != OUTCOME_COMPLETED ||
                record->jobs[1].end_us - submit_us > 35 * DAY_US;
        run_record_destroy(record);
    }
    print_message("%.3f overrun\n", late / SEEDS);
    return late / SEEDS;
}

/* From a start with every node up, a sixth would overrun. The tolerance is three standard errors.
 */
static void a_job_overruns_as_often_at_the_start_as_a_year_in(void **state)
{
    double at_start = share_overrunning(0), a_year_in = share_overrunning(365 * DAY_US);

    (void)state;
    assert_near(at_start, a_year_in, 0.1);
    assert_near(at_start, 0.43, 0.075);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(efficiency_matches_daly),
        cmocka_unit_test(a_job_that_cannot_finish_is_lost_or_left),
        cmocka_unit_test(nodes_without_gpus_are_no_spares_and_get_none),
        cmocka_unit_test(a_job_overruns_as_often_at_the_start_as_a_year_in),
        cmocka_unit_test(two_policies_meet_the_same_faults),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}
