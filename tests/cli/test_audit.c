/* Every rule, checked from outside by tests/audit. */
#include "tests/support/harness.h"

#include <stdio.h>

#include "core/array.h"
#include "core/railsim.h"
#include "tests/support/query.h"

static struct finished audit(const char *db)
{
    return run_command("python3", "tests/audit", railsim_path(), db);
}

/* Days on a busy cluster with everything on, so that jobs wait and faults strike them. */
static const char *stored_run(const char *queue, const char *placement)
{
    const char *db = scratch_path("runs.db");
    const char *scenario = scratch_file(
        "everything.yaml", "cluster: h100-512\n"
                           "fabric.oversubscription: 4\n"
                           "fabric.reference: same\n"
                           "traffic.profile: moe\n"
                           "failures: often.yaml\n"
                           "recovery: {spares: 2, max_requeues: 2}\n"
                           "generator: {jobs: 1500, profile: helios, utilisation: 5}\n");

    scratch_file("often.yaml", "preset: all\nrate: 400 per 1000 days\nrepair: 2h\n");
    (void)remove(db);
    assert_int_equal(
        railsim("run", scenario, "--db", db, "--queue", queue, "--placement", placement).status, 0);
    return db;
}

static void assert_everything_happened(const char *db)
{
    assert_string_equal(
        database_text(db, "SELECT name FROM metrics WHERE name LIKE 'gpu_s_%'"
                          " AND name NOT LIKE '%@%' AND name NOT LIKE '%steady' AND value <= 0"),
        "");
    assert_true(database_number(db, "SELECT count(gpu) FROM outages") > 0);
    assert_true(database_number(db, "SELECT max(peak_load) FROM links") > 0);
    assert_true(database_number(db, "SELECT max(attempts) FROM jobs") > 1);
    assert_true(database_number(db, "SELECT max(start_s - submit_s) FROM jobs") > 0);
}

static void no_rule_breaches_anything(void **state)
{
    (void)state;
    for (size_t q = 0; rs_queue_rule_name(q); q++) {
        /* Every fifth pair, which gives each rule a partner or two. */
        for (size_t p = 0; rs_placement_rule_name(p); p++) {
            if ((q + p) % 5)
                continue;
            const char *db = stored_run(rs_queue_rule_name(q), rs_placement_rule_name(p));
            struct finished finished = audit(db);

            if (finished.status != 0)
                fail_msg("%s with %s:\n%s%s", rs_queue_rule_name(q), rs_placement_rule_name(p),
                         finished.out, finished.err);
            assert_contains(finished.out, "1500 jobs, 0 breaches");
            assert_everything_happened(db);
        }
    }
}

static void the_audit_sees_a_wrong_metric(void **state)
{
    static const char *const NAMES[] = {"pass_rate",     "gpu_s_down",     "gpu_s_useful",
                                        "faults",        "interruptions",  "effective_share_mean",
                                        "queued_mean_s", "steady_window_s"};

    (void)state;
    for (size_t i = 0; i < LENGTH_OF(NAMES); i++) {
        const char *db = stored_run("easy", "topology");

        database_text(db,
                      text_printf("UPDATE metrics SET value = 1.5 WHERE name = '%s'", NAMES[i]));

        struct finished finished = audit(db);
        assert_int_equal(finished.status, 1);
        assert_contains(finished.out, text_printf("%s is stored as 1.5", NAMES[i]));
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(no_rule_breaches_anything),
        cmocka_unit_test(the_audit_sees_a_wrong_metric),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}
