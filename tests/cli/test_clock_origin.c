/* Only Slurm's own rule, whose loops keep to the wall clock, may depend on the clock's origin. */
#include "tests/support/drawn_trace.h"

#include <string.h>

#include "core/array.h"
#include "core/railsim.h"
#include "tests/support/query.h"

static void assert_shift_changes_nothing(uint64_t seed, const char *queue, const char *placement)
{
    static const int64_t ORIGINS_US[] = {17000000, 86399999999, 1772438400123457};
    const char *faults =
        scratch_file("faults.yaml", "preset: llama3\nrate: 300 per 1000 days\nrepair: 2h\n");
    const char *const settings[] = {text_printf("queue=%s", queue),
                                    text_printf("placement=%s", placement),
                                    "cluster=h100-56",
                                    "jitter=10min",
                                    "load=1.1",
                                    "nodes.join=1@3h",
                                    seed % 2 ? text_printf("failures=%s", faults) : "demand=1.2",
                                    NULL};
    struct drawn_trace trace = {.seed = seed};
    const char *expected = schedule_of(trace, settings);

    trace.origin_us = ORIGINS_US[seed % LENGTH_OF(ORIGINS_US)];
    if (strcmp(schedule_of(trace, settings), expected) != 0)
        fail_msg("seed %d under %s and %s", (int)seed, queue, placement);
}

static void a_shift_of_every_arrival_shifts_the_schedule(void **state)
{
    uint64_t seed = 0;

    (void)state;
    for (size_t queue = 0; rs_queue_rule_name(queue); queue++)
        for (size_t placement = 0;
             strcmp(rs_queue_rule_name(queue), "slurm") != 0 && rs_placement_rule_name(placement);
             placement++)
            assert_shift_changes_nothing(seed++, rs_queue_rule_name(queue),
                                         rs_placement_rule_name(placement));
}

/* The long job is safe for 600 s. The short one looks as it arrives, and every 300 s from then. */
static void victims_are_looked_for_a_period_after_the_last_look(void **state)
{
    (void)state;
    for (int origin_s = 0; origin_s <= 17; origin_s += 17) {
        const char *db = scratch_path(text_printf("%d.db", origin_s));
        const char *trace = scratch_file(
            "two.csv", text_printf("job_id,submit,duration,gpus\nlong,%d,90000,8\nshort,%d,60,8\n",
                                   origin_s, origin_s + 100));

        assert_int_equal(railsim("run", "--trace", trace, "--cluster", "h100-8", "--queue", "srtf",
                                 "--set", "recovery.checkpoint_on_preemption=off", "--db", db)
                             .status,
                         0);
        assert_near(
            database_number(db, "SELECT start_s - submit_s FROM jobs WHERE job_id = 'short'"), 600,
            0);
    }
}

#define OLD_CONFIG \
    "{\"type\":\"config\",\"railsim_journal\":1,%s\"queue\":\"srtf\",\"nodes\":[{\"gpus\":8}]}\n"

static struct finished replay_with_wake_on_grid(const char *revision, int started_job)
{
    return railsim(
        "replay",
        scratch_file(
            "grid.jsonl",
            text_printf(
                OLD_CONFIG
                "{\"type\":\"event\",\"at_us\":17,\"kind\":\"submit\",\"job\":1,\"request\":{"
                "\"gpus\":8}}\n"
                "{\"type\":\"event\",\"at_us\":17,\"kind\":\"submit\",\"job\":2,\"request\":{"
                "\"gpus\":8}}\n"
                "{\"type\":\"pass\",\"at_us\":17,\"wake_us\":300000000}\n"
                "{\"type\":\"decision\",\"at_us\":17,\"kind\":\"start\",\"job\":%d,\"attempt\":1,"
                "\"spans\":[{\"node_count\":1,\"gpu_mask\":\"0-7\"}],\"tightest\":true}\n",
                revision, started_job)));
}

static void a_journal_whose_rule_woke_on_the_clocks_grid_still_replays(void **state)
{
    struct finished same = replay_with_wake_on_grid("", 1), other = replay_with_wake_on_grid("", 2);
    struct finished of_today = replay_with_wake_on_grid("\"revision\":1,", 1);

    (void)state;
    assert_int_equal(same.status, 0);
    assert_contains(same.out, "No decision differs: 1 decision");
    assert_contains(same.out, "1 pass asked to wake at another time");
    assert_int_equal(other.status, 1);
    assert_contains(other.out, "Another revision of the rules wrote this journal");
    assert_int_equal(of_today.status, 1);
    assert_null(strstr(of_today.out, "Another revision"));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_shift_of_every_arrival_shifts_the_schedule),
        cmocka_unit_test(victims_are_looked_for_a_period_after_the_last_look),
        cmocka_unit_test(a_journal_whose_rule_woke_on_the_clocks_grid_still_replays),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}
