/* What docs/policies.md claims for rail, on two public traces over ten paired seeds. */
#include "tests/support/harness.h"

#include "tests/support/query.h"

static const char *sweep(const char *trace, const char *queue, const char *placement)
{
    const char *db = scratch_path(text_printf("%s-%s.db", trace, queue));

    assert_int_equal(railsim("sweep", "--trace",
                             public_data(text_printf("gpu-traces/%s.csv", trace)), "--load", "1.5",
                             "--failures", "llama3", "--seeds", "10", "--queue", queue,
                             "--placement", placement, "--db", db)
                         .status,
                     0);
    return db;
}

static double mean(const char *db, const char *metric)
{
    return database_number(db,
                           text_printf("SELECT avg(value) FROM metrics WHERE name = '%s'", metric));
}

static void assert_beats_easy(const char *trace, double most_misses, const char *tail)
{
    const char *easy = sweep(trace, "easy", "topology"), *rail = sweep(trace, "rail", "rail");

    assert_true(1 - mean(rail, "pass_rate") <= most_misses * (1 - mean(easy, "pass_rate")));
    assert_true(mean(rail, tail) > 0 && mean(rail, tail) <= 1.1 * mean(easy, tail));
    assert_true(mean(rail, "goodput_steady") >= mean(easy, "goodput_steady") - 0.005);
}

static void rail_beats_easy(void **state)
{
    (void)state;
#ifdef __SANITIZE_ADDRESS__
    skip(); /* forty runs take minutes there */
#endif
    assert_beats_easy("helios-venus", 0.5, "queued_p99_s@gpus=32+");
    assert_beats_easy("philly", 0.75, "queued_p99_s@gpus=8+");
}

int main(void)
{
    const struct CMUnitTest tests[] = {cmocka_unit_test(rail_beats_easy)};

    return cmocka_run_group_tests(tests, NULL, NULL);
}
