/* What one scripted fault does, worked out by hand. Detection, restart and a checkpoint's stall are
 * five minutes each. */
#include "core/array.h"
#include "input/units.h"
#include "tests/support/replay.h"

static struct run_record *record;

static void run(const char *script, const struct job *jobs, size_t count,
                struct sim_options options)
{
    run_record_destroy(record);
    record = NULL;
    record =
        replay_with_faults("h100-32", scratch_file("script.txt", script), jobs, count, options);
}

static int forget(void **state)
{
    (void)state;
    run_record_destroy(record);
    return 0;
}

#define RUN(script, options, ...)                                                                  \
    run(script, (const struct job[]){__VA_ARGS__}, LENGTH_OF(((const struct job[]){__VA_ARGS__})), \
        options)
#define JOB(gpu_count, minutes)                             \
    {                                                       \
        .gpus = (gpu_count), .work_us = (minutes)*MINUTE_US \
    }
#define assert_ends_at(job, minutes) assert_int_equal(record->jobs[job].end_us, (minutes)*MINUTE_US)
#define assert_gpu_minutes(part, minutes) assert_near(record->gpu_s[part], (minutes)*60.0, 1e-3)

static struct sim_options with_hourly_checkpoints(void)
{
    struct sim_options options = sim_defaults();

    options.recovery.checkpoint_every_us = HOUR_US;
    return options;
}

static void a_job_goes_on_from_its_last_checkpoint(void **state)
{
    (void)state;
    RUN("day 0 01:30: fail node1 for 1 h\n", with_hourly_checkpoints(), JOB(16, 150));
    assert_ends_at(0, 95 + 5 + 60 + 5 + 30);
    assert_gpu_minutes(LEDGER_USEFUL, 16 * 150);
    assert_gpu_minutes(LEDGER_CHECKPOINT, 16 * 10);
    assert_gpu_minutes(LEDGER_LOST, 16 * (25 + 5));
    assert_gpu_minutes(LEDGER_RESTART, 16 * 5);
    assert_gpu_minutes(LEDGER_DOWN, 8 * 55);
    assert_int_equal(record->overhead_count, 2);
    assert_int_equal(record->overheads[1].recovery_us, 10 * MINUTE_US);
}

static void a_checkpoint_that_is_cut_short_saves_nothing(void **state)
{
    (void)state;
    RUN("day 0 01:03: fail node1 for 1 h\n", with_hourly_checkpoints(), JOB(8, 70));
    assert_ends_at(0, 68 + 5 + 60 + 5 + 10);
}

static void a_job_put_on_a_dead_node_dies_with_it(void **state)
{
    (void)state;
    RUN("day 0 00:10: fail node1 for 1 h\n", sim_defaults(), JOB(1, 1),
        {.gpus = 1, .submit_us = 11 * MINUTE_US, .work_us = MINUTE_US});
    assert_int_equal(record->jobs[1].attempts, 2);
    assert_ends_at(1, 15 + 5 + 1);
}

static void a_failed_gpu_spares_the_rest_of_its_node(void **state)
{
    (void)state;
    RUN("day 0 00:10: fail gpu 1 of node1 for 1 d\n", sim_defaults(), JOB(1, 60), JOB(1, 60));
    assert_ends_at(0, 60);
    assert_ends_at(1, 15 + 5 + 60);
    assert_int_equal(record->spans[2].first_node, 0);
    assert_int_equal(record->spans[2].gpu_mask, 0x04);
    assert_gpu_minutes(LEDGER_DOWN, 65);
}

static void a_cut_stalls_and_then_kills_only_jobs_on_the_fabric(void **state)
{
    (void)state;
    RUN("day 0 00:10: cut leaf 0 for 2 min\n", sim_defaults(), JOB(16, 60), JOB(8, 60));
    assert_ends_at(0, 62);
    assert_ends_at(1, 60);
    assert_int_equal(record->outage_count, 0);
    RUN("day 0 00:10: cut leaf 0 for 20 min\n", sim_defaults(), JOB(16, 60), JOB(8, 60));
    assert_ends_at(0, 30 + 5 + 60);
    assert_ends_at(1, 60);
    assert_gpu_minutes(LEDGER_DOWN, 24 * 18);
}

static void a_slow_node_sets_the_pace(void **state)
{
    (void)state;
    RUN("day 0 00:10: slow node2 by 2x for 20 min\n", sim_defaults(), JOB(16, 60), JOB(8, 60));
    assert_ends_at(0, 70);
    assert_ends_at(1, 60);
    assert_gpu_minutes(LEDGER_LOST, 16 * 10);
}

static void a_drained_node_is_down_once_its_job_has_left(void **state)
{
    (void)state;
    RUN("day 0 00:10: drain node1 for 1 h\n", sim_defaults(), JOB(32, 30), JOB(32, 10));
    assert_ends_at(0, 30);
    assert_ends_at(1, 80);
    assert_gpu_minutes(LEDGER_DOWN, 8 * 40);
    assert_int_equal(record->faults, 0);
}

static void a_spare_stands_in_and_the_repaired_node_replaces_it(void **state)
{
    struct sim_options options = sim_defaults();

    (void)state;
    options.recovery.spares = 1;
    RUN("day 0 00:10: fail node1 for 30 min\n", options, JOB(24, 60), JOB(8, 10));
    assert_ends_at(0, 15 + 5 + 60);
    assert_ends_at(1, 90);
    assert_near(record->gpu_s_spare, 8 * (15 + 50) * 60.0, 1e-3);
}

static void added_time_counts_against_a_limit_only_if_asked(void **state)
{
    const struct job job = {.gpus = 8, .work_us = 2 * HOUR_US, .limit_us = 2 * HOUR_US};
    struct sim_options options = with_hourly_checkpoints();

    (void)state;
    RUN("day 9: drain node1 for 1 h\n", options, job);
    assert_int_equal(record->jobs[0].outcome, OUTCOME_COMPLETED);
    options.limit_clock = LIMIT_COUNTS_ELAPSED;
    RUN("day 9: drain node1 for 1 h\n", options, job);
    assert_int_equal(record->jobs[0].outcome, OUTCOME_TIMED_OUT);
    assert_ends_at(0, 120);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_job_goes_on_from_its_last_checkpoint),
        cmocka_unit_test(a_checkpoint_that_is_cut_short_saves_nothing),
        cmocka_unit_test(a_job_put_on_a_dead_node_dies_with_it),
        cmocka_unit_test(a_failed_gpu_spares_the_rest_of_its_node),
        cmocka_unit_test(a_cut_stalls_and_then_kills_only_jobs_on_the_fabric),
        cmocka_unit_test(a_slow_node_sets_the_pace),
        cmocka_unit_test(a_drained_node_is_down_once_its_job_has_left),
        cmocka_unit_test(a_spare_stands_in_and_the_repaired_node_replaces_it),
        cmocka_unit_test(added_time_counts_against_a_limit_only_if_asked),
    };

    return cmocka_run_group_tests(tests, NULL, forget);
}
