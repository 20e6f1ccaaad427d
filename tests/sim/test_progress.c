#include <math.h>

#include "input/units.h"
#include "sim/speed/progress.h"
#include "tests/support/dice.h"
#include "tests/support/harness.h"

/* One microsecond at full speed, the plain way. */
static void tick(struct attempt_progress *plain)
{
    plain->since_us++;
    if (plain->restart_left_us) {
        plain->restart_left_us--;
        plain->in_restart_us++;
    } else if (plain->stall_left_us) {
        plain->in_checkpoints_us++;
        plain->unsaved_us = --plain->stall_left_us ? plain->unsaved_us : 0;
    } else if (plain->unsaved_us++,
               --plain->work_left_us && plain->unsaved_us == plain->checkpoint_every_us) {
        plain->stall_left_us = plain->checkpoint_stall_us;
        plain->unsaved_us = plain->stall_left_us ? plain->unsaved_us : 0;
    }
}

static struct attempt_progress any_attempt(struct dice *dice)
{
    return (struct attempt_progress){.work_left_us = 1 + roll(dice, 300),
                                     .restart_left_us = roll(dice, 10),
                                     .checkpoint_every_us = roll(dice, 20),
                                     .checkpoint_stall_us = roll(dice, 5),
                                     .network = 1,
                                     .fault_slowdown = 1};
}

static void arithmetic_agrees_with_ticking(void **state)
{
    struct dice dice = {1};

    (void)state;
    for (int trial = 0; trial < 2000; trial++) {
        struct attempt_progress quick = any_attempt(&dice), plain = quick;
        int64_t end_us = progress_end_us(&quick);
        while (plain.work_left_us) {
            for (uint32_t ticks = roll(&dice, 60); ticks && plain.work_left_us; ticks--)
                tick(&plain);
            progress_advance(&quick, plain.since_us);
            assert_int_equal(quick.work_left_us, plain.work_left_us);
            assert_int_equal(quick.unsaved_us, plain.unsaved_us);
            assert_int_equal(quick.in_checkpoints_us, plain.in_checkpoints_us);
            assert_int_equal(quick.in_restart_us, plain.in_restart_us);
            assert_int_equal(progress_end_us(&quick), end_us);
        }
        assert_int_equal(plain.since_us, end_us);
    }
}

static void the_work_is_done_at_the_end_whatever_the_speeds(void **state)
{
    struct dice dice = {2};

    (void)state;
    for (int trial = 0; trial < 2000; trial++) {
        struct attempt_progress progress = any_attempt(&dice);
        for (int change = 0; change < 5; change++) {
            progress.network = 1 + roll(&dice, 100) / 70.0;
            int64_t span_us = progress_end_us(&progress) - progress.since_us;
            progress_advance(&progress, progress.since_us + roll(&dice, (uint32_t)span_us));
            assert_true(progress.work_left_us > 0);
        }
        progress_advance(&progress, progress_end_us(&progress));
        assert_int_equal(progress.work_left_us, 0);
    }
}

static void the_optimum_is_daly_s(void **state)
{
    const double between_faults_us = DAY_US / (128 * 4.0 / 1000);

    (void)state;
    assert_near((double)optimal_checkpoint_interval_us(between_faults_us, 5 * MINUTE_US) /
                    MINUTE_US,
                164.4, 0.05);
    assert_near((double)optimal_checkpoint_interval_us(between_faults_us, 30 * SECOND_US) /
                    MINUTE_US,
                52.7, 0.05);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(arithmetic_agrees_with_ticking),
        cmocka_unit_test(the_work_is_done_at_the_end_whatever_the_speeds),
        cmocka_unit_test(the_optimum_is_daly_s),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}
