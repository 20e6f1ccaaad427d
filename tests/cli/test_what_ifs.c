/* The shipped studies give the figures that their page states. */
#include "tests/support/harness.h"

#include "tests/support/query.h"

#define FOLDER "workloads/scenarios/"

static void assert_stated(const char *study, const char *option, const char *value)
{
    const char *db = scratch_path(text_printf("%s.db", study));
    const char *scenario = text_printf(FOLDER "%s.yaml", study);
    const char *query = text_of_file(text_printf(FOLDER "%s.sql", study));

    assert_int_equal(railsim("run", scenario, "--db", db).status, 0);
    assert_int_equal(railsim("run", scenario, "--db", db, option, value).status, 0);
    for (int run = 1; run <= 2; run++) {
        const char *cells = database_text(
            db,
            text_printf("WITH rows(run, jobs, wait, ran) AS (%s) SELECT '| ' || jobs || ' | ' || "
                        "wait || ' | ' || ran || ' |' FROM rows WHERE run = %d",
                        query, run));

        assert_int_equal(cells[0], '|');
        assert_contains(text_of_file("docs/what-ifs.md"), cells);
    }
}

static void workers_as_an_array(void **state)
{
    (void)state;
    assert_stated("worker-array", "--set", "workers=together");
}

static void serving_with_segments(void **state)
{
    (void)state;
    assert_stated("serving", "--columns", "segment=");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(workers_as_an_array),
        cmocka_unit_test(serving_with_segments),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}
