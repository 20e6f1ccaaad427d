/* What the manual claims for rail. Its defaults were tuned on two public traces, so it is judged
 * here on generated jobs, over eight paired seeds. */
#include "tests/support/harness.h"

#include "tests/support/query.h"

static const char *sweep(const char *profile, const char *queue, const char *placement)
{
    const char *db = scratch_path(text_printf("%s-%s.db", profile, queue));

    assert_int_equal(railsim("sweep", "--set", text_printf("generator.profile=%s", profile),
                             "--set", "generator.span=14d", "--set", "generator.utilisation=0.85",
                             "--seed", "101", "--seeds", "8", "--queue", queue, "--placement",
                             placement, "--db", db)
                         .status,
                     0);
    return db;
}

static double mean(const char *db, const char *metric)
{
    return database_number(db,
                           text_printf("SELECT avg(value) FROM metrics WHERE name = '%s'", metric));
}

static void assert_beats_easy(const char *profile)
{
    const char *easy = sweep(profile, "easy", "topology"), *rail = sweep(profile, "rail", "rail");
    const char *tail = "queued_p99_s@gpus=32+";

    assert_true(1 - mean(rail, "pass_rate") <= 0.75 * (1 - mean(easy, "pass_rate")));
    assert_true(mean(rail, tail) > 0 && mean(rail, tail) <= 1.1 * mean(easy, tail));
    assert_true(mean(rail, "goodput_steady") >= mean(easy, "goodput_steady") - 0.005);
}

static void rail_beats_easy_on_jobs_that_it_was_not_tuned_on(void **state)
{
    (void)state;
    assert_beats_easy("helios");
    assert_beats_easy("acme");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(rail_beats_easy_on_jobs_that_it_was_not_tuned_on)};

    return cmocka_run_group_tests(tests, NULL, NULL);
}
