#include "tests/support/harness.h"

#include <jansson.h>
#include <string.h>
#include <unistd.h>

#include "core/array.h"
#include "tests/support/query.h"

/* On 16 GPUs under FCFS: a fills the cluster, b can never run, and c and d wait for a. */
static const char JOBS[] = "job_id,submit,duration,gpus,time_limit\n"
                           "a,0,100,16,100\n"
                           "b,10,5,17,60\n"
                           "c,20,50,12,30\n"
                           "d,90,10,4,60\n";

#define run_jobs(db, ...)                                                                         \
    railsim("run", "--cluster", "h100-16", "--trace", scratch_file("jobs.csv", JOBS), "--db", db, \
            __VA_ARGS__)

static const char *fates(const char *db)
{
    return database_text(db, "SELECT job_id, start_s, end_s, outcome, passed FROM jobs");
}

static const char *digests(const char *db)
{
    return database_text(db, "SELECT count(*), count(DISTINCT digest) FROM runs");
}

static void a_rejected_job_blocks_nothing_and_a_limit_ends_a_job(void **state)
{
    const char *db = scratch_path("fates.db");
    struct finished finished = run_jobs(db, "--queue", "fcfs");

    (void)state;
    assert_int_equal(finished.status, 0);
    assert_contains(finished.err, "1 over the time limit");
    assert_string_equal(fates(db), "a|0.0|100.0|completed|1\nb|||rejected|0\n"
                                   "c|100.0|130.0|timed_out|0\nd|100.0|110.0|completed|1");
    assert_contains(finished.out, "2 of 4 jobs");
    assert_contains(finished.out, "1 rejected: larger than the cluster");
    assert_contains(finished.out, text_printf("run 1 in %s", db));
}

static const char *summary_on(const char *cluster, const char *rows)
{
    const char *jobs = text_printf("job_id,submit,duration,gpus\n%s", rows);

    return railsim("run", "--cluster", cluster, "--trace", scratch_file("load.csv", jobs), "--db",
                   scratch_path("load.db"))
        .out;
}

/* Three hours' work for a node arrives in one hour. Two nodes keep up, though they too are offered
 * more than they can do within that hour. */
static void too_much_work_and_too_little_are_named(void **state)
{
    const char *rows = "a,0,3600,8\nb,1800,3600,8\nc,3600,3600,8\n";
    const char *small = summary_on("h100-8", rows), *right = summary_on("h100-16", rows);
    const char *large = summary_on("h100-1024", rows);

    (void)state;
    assert_contains(small, "Overloaded      work comes faster than it is done (offered load 300%)");
    assert_null(strstr(small, "Underloaded"));
    assert_null(strstr(right, "loaded"));
    assert_contains(large,
                    "Underloaded     no job waited and at most 16 of 1,024 GPUs were in use");
    assert_null(strstr(summary_on("h100-1024", "a,0,60,8\nb,1,60,2048\n"), "loaded"));
}

/* One short wait, long before a last job that alone is more than fits between the arrivals. */
static void a_long_last_job_is_no_overload(void **state)
{
    (void)state;
    assert_null(
        strstr(summary_on("h100-16", "a,0,100,16\nb,50,100,16\nc,30000,100000,8\n"), "loaded"));
}

static void json_leaves_the_word_on_load_to_standard_error(void **state)
{
    const char *trace = scratch_file("load.csv", "submit,duration,gpus\n0,100,8\n50,100,8\n");
    struct finished finished = railsim("run", "--cluster", "h100-8", "--trace", trace, "--json",
                                       "--db", scratch_path("load.db"));

    (void)state;
    assert_contains(finished.err, "Overloaded");
    assert_null(strstr(finished.out, "Overloaded"));
}

static void a_long_tail_is_set_apart(void **state)
{
    (void)state;
    assert_contains(summary_on("h100-16", "a,0,3600,12\nb,3600,32400,1\n"),
                    "75.0% useful, 25.0% idle, over 1 h of arrivals\n"
                    "Tail            the last jobs took 9 h more");
    assert_null(strstr(summary_on("h100-16", "a,0,3600,12\nb,3600,60,1\n"), "Tail"));
}

static void json_is_one_object_that_agrees_with_the_database(void **state)
{
    const char *db = scratch_path("json.db");
    json_t *object = json_loads(run_jobs(db, "--wait-target", "9s", "--json").out, 0, NULL);
    const char *digest = NULL;
    int run_id = 0, jobs = 0;
    double pass_rate = 0, total_gpu_s = 0;

    (void)state;
    assert_int_equal(json_unpack(object, "{s:i, s:s, s:{s:i, s:F, s:F}!}", "run_id", &run_id,
                                 "digest", &digest, "metrics", "jobs", &jobs, "pass_rate",
                                 &pass_rate, "gpu_s_total", &total_gpu_s),
                     0);
    assert_string_equal(text_printf("%d %d %g %g", run_id, jobs, pass_rate, total_gpu_s),
                        "1 4 0.25 2080");
    assert_string_equal(digest, database_text(db, "SELECT digest FROM runs"));
    assert_int_equal(json_object_size(json_object_get(object, "metrics")),
                     database_number(db, "SELECT count(*) FROM metrics"));
    json_decref(object);
}

static void standard_input_is_read_like_a_file(void **state)
{
    const char *db = scratch_path("piped.db");
    const char *argv[] = {
        railsim_path(), "run", "--cluster=h100-16", "--trace", "-", "--db", db, NULL};

    (void)state;
    assert_contains(run_program(argv, scratch_file("piped.csv", JOBS)).out, "standard input");
    assert_int_equal(run_jobs(db, "--json").status, 0);
    assert_string_equal(digests(db), "2|1");
    assert_string_equal(
        database_text(db, "SELECT count(DISTINCT hash) FROM inputs WHERE role = 'trace'"), "1");
}

static void bad_input_gets_its_place_and_stores_nothing(void **state)
{
    static const char *const CASES[][4] = {
        {"--trace", "bad.csv", "job_id,submit,duration,gpus\na,0,5,1\nb,0,5,8x\n",
         "bad.csv:3: gpus: \"8x\""},
        {"--cluster", "bad.yaml", "node_types:\n  t: {gpus: many, cpus: 1}\nnodes: 2\n",
         "bad.yaml:2: "},
        {"--json", "typo.yaml", "seed: 1\nqueue: esay\n", "typo.yaml:2: queue: \"esay\""},
        {"--json", "empty.yaml", "", "empty.yaml: the scenario is empty"},
        {"--json", "lost.yaml", "seed: 1\ntrace: absent.csv\n", "lost.yaml:2: trace: "},
    };
    const char *db = scratch_path("refused.db");

    (void)state;
    for (size_t i = 0; i < LENGTH_OF(CASES); i++) {
        struct finished finished =
            railsim("run", "--db", db, CASES[i][0], scratch_file(CASES[i][1], CASES[i][2]));

        assert_refused(finished, CASES[i][3]);
        assert_string_equal(finished.out, "");
    }
    assert_int_not_equal(access(db, F_OK), 0);
}

static void jobs_that_ask_for_memory_need_a_cluster_that_states_it(void **state)
{
    const char *db = scratch_path("memory.db");
    const char *cluster =
        scratch_file("vague.yaml", "node_types: {t: {gpus: 8, cpus: 64}}\nnodes: 2\n");
    const char *trace =
        scratch_file("memory.csv", "job_id,submit,duration,gpus,memory\nm,0,5,1,4G\n");

    (void)state;
    assert_refused(railsim("run", "--db", db, "--cluster", cluster, "--trace", trace),
                   "vague.yaml: job m asks for memory");
    assert_int_equal(railsim("run", "--db", db, "--cluster", cluster).status, 0);
    assert_int_equal(railsim("run", "--db", db, "--cluster", "flat-2", "--trace", trace).status, 0);
}

static void a_missing_folder_is_a_fault_of_the_environment(void **state)
{
    struct finished finished = run_jobs(scratch_path("no/folder.db"), "--json");

    (void)state;
    assert_int_equal(finished.status, 3);
    assert_contains(finished.err, "no/folder.db");
}

static void a_dry_run_prints_a_scenario_that_repeats_the_run(void **state)
{
    const char *db = scratch_path("repeated.db");
    const char *scenario = scratch_file(
        "first.yaml", "placement: random\njitter: 90s\nseed: 5\ngenerator: {jobs: 300}\n");
    const char *printed =
        scratch_file("printed.yaml", railsim("run", scenario, "--db", db, "--dry-run").out);

    (void)state;
    assert_int_not_equal(access(db, F_OK), 0);
    assert_int_equal(railsim("run", scenario, "--db", db).status, 0);
    assert_int_equal(railsim("run", printed, "--db", db).status, 0);
    assert_string_equal(digests(db), "2|1");
    assert_int_equal(railsim("run", printed, "--db", db, "--seed", "6").status, 0);
    assert_string_equal(digests(db), "3|2");
}

static void guessed_limits_are_owned_up_to(void **state)
{
    const char *db = scratch_path("guessed.db");

    (void)state;
    assert_contains(run_jobs(db, "--estimates", "rounded").out, "guesses");
    assert_contains(run_jobs(db, "--estimates", "rounded", "--json").err, "guesses");
    assert_null(strstr(run_jobs(db, "--estimates", "trace").out, "guesses"));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_rejected_job_blocks_nothing_and_a_limit_ends_a_job),
        cmocka_unit_test(too_much_work_and_too_little_are_named),
        cmocka_unit_test(a_long_last_job_is_no_overload),
        cmocka_unit_test(json_leaves_the_word_on_load_to_standard_error),
        cmocka_unit_test(a_long_tail_is_set_apart),
        cmocka_unit_test(json_is_one_object_that_agrees_with_the_database),
        cmocka_unit_test(standard_input_is_read_like_a_file),
        cmocka_unit_test(bad_input_gets_its_place_and_stores_nothing),
        cmocka_unit_test(jobs_that_ask_for_memory_need_a_cluster_that_states_it),
        cmocka_unit_test(a_missing_folder_is_a_fault_of_the_environment),
        cmocka_unit_test(a_dry_run_prints_a_scenario_that_repeats_the_run),
        cmocka_unit_test(guessed_limits_are_owned_up_to),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}
