#include <jansson.h>
#include <signal.h>
#include <string.h>
#include <time.h>
#include <unistd.h>

#include "tests/support/harness.h"
#include "tests/support/query.h"

#define GRID \
    "--cluster", "h100-16", "--vary", "queue=easy,fcfs", "--vary", "load=1,2", "--seeds", "2"
#define DIGESTS "SELECT name, digest FROM runs ORDER BY name"

static const char *trace_of(const char *name, int jobs)
{
    const char *text = "job_id,submit,duration,gpus\n";

    for (int i = 0; i < jobs; i++)
        text = text_printf("%sj%d,%d,%d,%d\n", text, i, i * 40, 100 + i * 37 % 500, 1 << i % 5);
    return scratch_file(name, text);
}

static const char *succeeded(struct finished finished)
{
    if (finished.status != 0)
        fail_msg("status %d: %s", finished.status, finished.err);
    return finished.out;
}

static double run_count(const char *db)
{
    return database_number(db, "SELECT count(*) FROM runs");
}

static void any_number_of_workers_gives_what_run_gives(void **state)
{
    const char *trace = trace_of("a.csv", 30), *one = scratch_path("one.db");
    const char *three = scratch_path("three.db"), *single = scratch_path("single.db");
    const char *const piped[] = {railsim_path(), "sweep", GRID,   "--trace", "-",
                                 "--jobs",       "3",     "--db", three,     NULL};
    const char *listing = "SELECT run_id, name, digest FROM runs";
    const char *out =
        succeeded(railsim("sweep", GRID, "--trace", trace, "--jobs", "1", "--db", one));

    (void)state;
    assert_contains(out, "8 new, 0 there already");
    assert_contains(out, "8 runs in 4 groups");
    succeeded(run_program(piped, trace));
    assert_string_equal(database_text(one, listing), database_text(three, listing));
    assert_near(database_number(
                    one, "SELECT count(*) FROM settings WHERE key = 'jitter' AND value = '1min'"),
                8, 0);
    succeeded(railsim("run", "--trace", trace, "--cluster", "h100-16", "--queue", "fcfs", "--load",
                      "2", "--seed", "2", "--jitter", "1min", "--db", single));
    assert_string_equal(
        database_text(single, "SELECT digest FROM runs"),
        database_text(one, "SELECT digest FROM runs WHERE name = 'queue=fcfs load=2 seed=2'"));
    assert_contains(succeeded(railsim("sweep", GRID, "--trace", trace, "--db", single)),
                    "7 new, 1 there");
}

static void a_run_is_repeated_only_for_a_new_file_or_for_its_rows(void **state)
{
    const char *trace = trace_of("b.csv", 10), *db = scratch_path("again.db");
    int ran, reused;

    (void)state;
    succeeded(railsim("sweep", "--trace", trace, "--seeds", "2", "--db", db));
    json_t *object = json_loads(
        railsim("sweep", "--trace", trace, "--seeds", "3", "--db", db, "--json").out, 0, NULL);
    assert_int_equal(json_unpack(object, "{sisi}", "ran", &ran, "reused", &reused), 0);
    assert_true(ran == 1 && reused == 2);
    assert_int_equal(json_array_size(json_object_get(object, "runs")), 3);
    json_decref(object);
    assert_near(database_number(db, "SELECT count(*) FROM jobs"), 0, 0);
    assert_refused(railsim("export", "holdings", "--run", "1", "--db", db), "--rows");
    assert_contains(railsim("sweep", "--trace", trace, "--seeds", "1", "--rows", "--db", db).out,
                    "1 new");
    assert_refused(railsim("export", "holdings", "--run", "1", "--db", db), "run 4 is the same");
    assert_near(database_number(db, "SELECT count(*) FROM jobs"), 10, 0);
    assert_contains(
        railsim("sweep", "--trace", trace_of("b.csv", 11), "--seeds", "2", "--db", db).out,
        "2 new");
}

static void jitter_is_left_alone_if_chosen_or_needless(void **state)
{
    const char *trace = trace_of("c.csv", 5), *db = scratch_path("jitter.db");

    (void)state;
    succeeded(railsim("sweep", "--trace", trace, "--jitter", "0", "--seeds", "1", "--db", db));
    succeeded(
        railsim("sweep", "--trace", trace, "--failures", "llama3", "--seeds", "1", "--db", db));
    succeeded(railsim("sweep", "--trace", trace, "--vary", "failures=off,llama3", "--seeds", "1",
                      "--db", db));
    assert_string_equal(database_text(db, "SELECT value FROM settings WHERE key = 'jitter'"),
                        "0s\n0s\n1min\n1min");
}

static void mistakes_are_refused_before_any_work(void **state)
{
    static const char *const CASES[][3] = {
        {"--vary", "qeue=easy", "did you mean \"queue\""},
        {"--vary", "queue=easy,fcsf", "did you mean \"fcfs\""},
        {"--vary", "load=1,1.0", "twice"},
        {"--vary", "load=1,", "empty"},
        {"--vary", "load", "KEY=A,B"},
        {"--vary", "seed=1,2", "--seeds"},
        {"--vary", "db=a,b", "changes no result"},
        {"--vary", "plan.depth=1,2", "no effect"},
        {"--vary", "cluster=h100-8,absent.yaml", "absent.yaml"},
        {"--seeds", "0", "from 1 to 100,000"},
        {"--seed", "9223372036854775807", "lower --seed"},
        {"--shard", "3/2", "I/N"},
        {"--commands", "--trace=-", "standard input"},
        {"--vary=load=1,2", "--seeds=50001", "at most 100,000"},
    };
    const char *db = scratch_path("never.db");

    (void)state;
    for (size_t i = 0; i < sizeof CASES / sizeof *CASES; i++)
        assert_refused(railsim("sweep", CASES[i][0], CASES[i][1], "--db", db), CASES[i][2]);
    assert_int_not_equal(access(db, F_OK), 0);
}

static void a_run_that_fails_fails_alone(void **state)
{
    const char *db = scratch_path("some.db");
    struct finished finished = railsim("sweep", "--trace", trace_of("d.csv", 200), "--vary",
                                       "load=0.000001,1", "--seeds", "2", "--db", db);

    (void)state;
    assert_int_equal(finished.status, 2);
    assert_contains(finished.err, "seed=2\" failed: load 1e-06");
    assert_contains(finished.err, "2 of 4 runs failed");
    assert_near(run_count(db), 2, 0);
}

static void a_sweep_that_is_stopped_goes_on_where_it_was(void **state)
{
    const char *db = scratch_path("stopped.db"), *whole = scratch_path("whole.db");
    const char *argv[] = {railsim_path(), "sweep", "--set",  "generator.jobs=1500",
                          "--seeds",      "24",    "--jobs", "2",
                          "--db",         db,      NULL};
    const int signals[] = {SIGKILL, SIGINT};

    (void)state;
    for (int i = 0; i < 2; i++) {
        struct child child = start_program(argv, NULL);
        const char *awaited =
            i == 0 ? "1"
                   : text_printf("%.0f", database_number(db, "SELECT max(run_id) + 1 FROM runs"));

        for (int tries = 0; tries < 5000 && railsim("compare", awaited, "--db", db).status != 0;
             tries++)
            nanosleep(&(struct timespec){.tv_nsec = 1000000}, NULL);
        kill(child.pid, signals[i]);
        finish_program(child);
        succeeded(railsim("compare", "--db", db));
    }
    succeeded(run_program(argv, NULL));
    argv[9] = whole;
    succeeded(run_program(argv, NULL));
    assert_near(run_count(db), 24, 0);
    assert_string_equal(database_text(db, DIGESTS), database_text(whole, DIGESTS));
}

static void commands_and_arrays_merge_into_the_same_runs(void **state)
{
    const char *trace = trace_of("it's a, $(trace).csv", 20), *whole = scratch_path("direct.db");
    const char *vary = text_printf("trace=%s", scratch_path("it's a\\, $(trace).csv"));
    const char *const modes[] = {"--commands", "--slurm-array=3"};
    const char *script =
        "for task in 1 2 3; do SLURM_ARRAY_TASK_ID=$task sh -e \"$1\" || exit; done;"
        "\"$2\" merge \"$3\".parts/*.db --db \"$3\"";

    (void)state;
    succeeded(railsim("sweep", GRID, "--vary", vary, "--db", whole));
    assert_string_equal(
        database_text(whole, "SELECT DISTINCT path FROM inputs WHERE role = 'trace'"), trace);
    for (int i = 0; i < 2; i++) {
        const char *db = scratch_path(text_printf("spread %d.db", i));
        const char *printed =
            succeeded(railsim("sweep", GRID, "--vary", vary, modes[i], "--db", db));

        succeeded(run_command("sh", "-c", script, "sh", scratch_file("tasks.sh", printed),
                              railsim_path(), db));
        assert_string_equal(database_text(db, DIGESTS), database_text(whole, DIGESTS));
    }
}

static void merging_keeps_every_row_and_can_be_repeated(void **state)
{
    const char *a = scratch_path("a.db"), *b = scratch_path("b.db"), *all = scratch_path("all.db");
    const char *const tables[] = {"jobs", "holdings", "nodes", "outages", "faults", "links"};

    (void)state;
    succeeded(railsim("run", "--trace", trace_of("e.csv", 7), "--db", a));
    succeeded(railsim("sweep", "--set", "generator.jobs=50", "--seeds", "1", "--db", b));
    succeeded(railsim("run", "--set", "generator.jobs=400", "--failures", "llama3", "--db", b));
    assert_contains(succeeded(railsim("merge", a, b, a, "--db", all)), ": 3. There already: 1.");
    assert_contains(succeeded(railsim("merge", all, b, "--db", all)), ": 0. There already: 2.");
    for (size_t i = 0; i < sizeof tables / sizeof *tables; i++)
        assert_string_equal(succeeded(railsim("export", tables[i], "--run", "3", "--db", all)),
                            railsim("export", tables[i], "--run", "2", "--db", b).out);
    assert_near(database_number(all, "SELECT count(*) FROM jobs"), 407, 0);
    assert_refused(railsim("merge", b, trace_of("f.csv", 50), "--db", a),
                   "f.csv: not a railsim database");
    assert_refused(railsim("merge", b, scratch_path("absent.db"), "--db", a), "no such file");
    database_text(b, "DROP TABLE stored_streams");
    assert_int_equal(railsim("merge", b, "--db", a).status, 2);
    assert_near(run_count(a), 1, 0);
}

static void a_run_without_rows_is_explained_while_it_can_be_repeated(void **state)
{
    const char *trace = trace_of("why.csv", 10), *lean = scratch_path("lean.db");
    const char *full = scratch_path("full.db");

    (void)state;
    succeeded(
        railsim("sweep", "--trace", trace, "--cluster", "h100-16", "--seeds", "1", "--db", lean));
    succeeded(railsim("sweep", "--trace", trace, "--cluster", "h100-16", "--seeds", "1", "--db",
                      full, "--rows"));

    const char *out = railsim("explain", "--job", "j9", "--db", lean).out;
    assert_contains(out, "Wait: ");
    assert_string_equal(out, railsim("explain", "--job", "j9", "--db", full).out);
    trace_of("why.csv", 11);
    assert_refused(railsim("explain", "--db", lean), "cannot be repeated: its trace has changed");
}

static void a_change_to_what_a_plugin_loads_makes_new_runs(void **state)
{
    const char *db = scratch_path("loads.db");
    const char *scenario =
        scratch_file("loads.yaml",
                     "cluster: h100-16\ngenerator.jobs: 5\nplugin_files: helper.py:weights.json\n");
    const char *const sweep[] = {
        railsim_path(), "sweep", scenario, "--placement", "docs/examples/policy.py", "--seeds", "1",
        "--db",         db,      NULL};

    (void)state;
    scratch_file("helper.py", "");
    assert_refused(run_program(sweep, NULL), "weights.json: no such plain file");
    scratch_file("weights.json", "[1]");
    assert_contains(run_program(sweep, NULL).out, "1 new, 0 there");
    assert_contains(run_program(sweep, NULL).out, "0 new, 1 there");
    scratch_file("weights.json", "[2]");
    assert_contains(run_program(sweep, NULL).out, "1 new, 0 there");
    assert_contains(
        railsim("explain", "--db", db, "--run", "1", "--plugin", "docs/examples/policy.py").err,
        "its plugin_files has changed since");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(any_number_of_workers_gives_what_run_gives),
        cmocka_unit_test(a_run_is_repeated_only_for_a_new_file_or_for_its_rows),
        cmocka_unit_test(jitter_is_left_alone_if_chosen_or_needless),
        cmocka_unit_test(mistakes_are_refused_before_any_work),
        cmocka_unit_test(a_run_that_fails_fails_alone),
        cmocka_unit_test(a_sweep_that_is_stopped_goes_on_where_it_was),
        cmocka_unit_test(commands_and_arrays_merge_into_the_same_runs),
        cmocka_unit_test(merging_keeps_every_row_and_can_be_repeated),
        cmocka_unit_test(a_run_without_rows_is_explained_while_it_can_be_repeated),
        cmocka_unit_test(a_change_to_what_a_plugin_loads_makes_new_runs),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}
