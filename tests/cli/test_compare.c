#include <jansson.h>
#include <string.h>

#include "tests/support/harness.h"
#include "tests/support/sample_run.h"

static void add_run(const char *path, const char *name, const char *queue, uint64_t trace_hash)
{
    const struct setting settings[] = {{"cluster", "h100-16"}, {"queue", queue}};
    const struct run_input input = {"trace", "t.csv", {trace_hash, 1}};
    struct sample *sample = sample_of_every_fate("h100-16");
    struct error error;

    sample->provenance = (struct provenance){name, "1.0", 1, settings, 2, &input, .input_count = 1};
    assert_true(sample_store(sample, path, &error));
    sample_destroy(sample);
}

static void only_settings_that_differ_are_shown(void **state)
{
    const char *path = scratch_path("two.db");
    struct finished finished;

    (void)state;
    add_run(path, "first", "easy", 1);
    add_run(path, "second", "fcfs", 1);
    finished = railsim("compare", "second", "1", "--db", path);
    assert_int_equal(finished.status, 0);
    assert_contains(finished.err, "one seed gives no interval");
    assert_contains(finished.err, "some jobs never finished");
    assert_contains(finished.out, "Run                              2           1\n"
                                  "Name                        second       first\n"
                                  "queue                         fcfs        easy\n"
                                  "\n"
                                  "Jobs                             8           8\n"
                                  "Pass rate                    25.0%       25.0%\n");
    assert_null(strstr(finished.out, "cut short"));
    assert_int_equal(railsim("compare", "third", "--db", path).status, 2);
    assert_int_equal(railsim("compare", "--json", "--csv", "--db", path).status, 2);
}

static void assert_fits_the_page(const char *text)
{
    for (; *text; text += strcspn(text, "\n") + 1)
        assert_in_range(strcspn(text, "\n"), 0, 100);
}

static void many_runs_with_long_names_fit_the_page(void **state)
{
    const char *path = scratch_path("many.db");
    const char *table;

    (void)state;
    for (int i = 1; i <= 8; i++)
        add_run(path, text_printf("conservative best-fit %060d-end%d", 0, i), "easy", 1);
    table = railsim("compare", "--runs", "--db", path).out;
    assert_fits_the_page(table);
    assert_contains(table, "the latest 6 of 8 runs");
    assert_contains(table, "end3");
    assert_null(strstr(table, "end2"));
    table = railsim("compare", "--runs", "1", "2", "3", "4", "5", "6", "7", "--db", path).out;
    assert_fits_the_page(table);
    assert_contains(table, "end1");
    assert_contains(table, "end7");
    assert_contains(railsim("compare", "--runs", "--csv", "--db", path).out, "\n1,conservative");
}

static void scripts_get_everything_and_warnings_go_aside(void **state)
{
    const char *path = scratch_path("scripts.db");
    const char *name, *cluster, *setting, *input;
    double pass_rate;
    struct finished finished;
    json_t *object;

    (void)state;
    add_run(path, "=1+1", "easy", 1);
    add_run(path, "caf\xe9", "fcfs", 2);
    finished = railsim("compare", "--json", "--db", path);
    assert_contains(finished.err, "did not have the same trace");
    object = json_loads(finished.out, 0, NULL);
    assert_int_equal(json_unpack(object, "{s:[{s:{s:s}, s:{s:F}}, {s:s}!], s:[s!], s:[s!]}", "runs",
                                 "settings", "cluster", &cluster, "metrics", "pass_rate",
                                 &pass_rate, "name", &name, "differing_settings", &setting,
                                 "differing_inputs", &input),
                     0);
    assert_string_equal(text_printf("%s %g %s %s %s", cluster, pass_rate, name, setting, input),
                        "h100-16 0.25 caf\xef\xbf\xbd queue trace");
    json_decref(object);
    finished = railsim("compare", "--runs", "--csv", "--db", path);
    assert_contains(
        finished.out,
        "run_id,name,digest,version,model,setting.cluster,setting.queue,admission_rate,");
    assert_contains(finished.out, "\n1,'=1+1,0000000000000abc,1.0,0,h100-16,easy,0.875,");
}

/* Stores a run whose only figure is this mean wait. */
static void add_seed(const char *path, const char *queue, const char *load, unsigned seed,
                     double wait_s)
{
    const struct setting settings[] = {
        {"load", load}, {"queue", queue}, {"seed", text_printf("%u", seed)}};
    struct metric wait = {"wait_mean_s", wait_s};
    struct sample *sample = sample_of_many("h100-16", 1);
    struct error error;
    int64_t run_id;

    sample->record.digest = (uint64_t)wait_s;
    sample->provenance = (struct provenance){
        .name = queue, .version = "1.0", .seed = seed, .settings = settings, .setting_count = 3};
    assert_true(store_add_run(path, &sample->run, &(struct metrics){&wait, 1, 1},
                              &sample->provenance, &run_id, &error));
    sample_destroy(sample);
}

static void differences_are_paired_by_seed_with_the_nearest_baseline(void **state)
{
    const char *path = scratch_path("paired.db");
    struct finished finished;

    (void)state;
    for (unsigned seed = 1; seed <= 3; seed++) {
        add_seed(path, "easy", "1", 4 - seed, 1000 * (4 - seed) - 10 - seed);
        add_seed(path, "fcfs", "1", seed, 1000 * seed);
        add_seed(path, "fcfs", "2", seed, 5000 * seed);
        add_seed(path, "easy", "2", seed, 5000 * seed + seed - 2);
    }
    add_seed(path, "easy", "1", 9, 1);
    add_seed(path, "fcfs", "1", 1, 1000);
    finished = railsim("compare", "--baseline", "queue=fcfs", "--csv", "--db", path);
    assert_contains(finished.out, "easy: load=1 queue=easy,fcfs: load=1 queue=fcfs,4,");
    assert_contains(finished.out, ",3,-12,-14.48");
    assert_contains(finished.out, "easy: load=2 queue=easy,fcfs: load=2 queue=fcfs,3,");
    assert_contains(finished.err, "load=1 queue=easy: some seeds have no partner");
    assert_contains(finished.err, "count once");
    finished = railsim("compare", "--baseline", "fcfs", "--db", path);
    assert_fits_the_page(finished.out);
    assert_contains(finished.out, "-12 s");
    assert_contains(finished.out, "  better\n");
    assert_contains(finished.out, "  inconclusive\n");
    finished = railsim("compare", "--where", "load=2.0", "--markdown", "--db", path);
    assert_contains(finished.out, "6 runs in 2 groups");
    assert_contains(finished.out, "| easy: queue=easy | 3 |");
    assert_contains(railsim("compare", "easy", "--db", path).out, "7 runs in 2 groups");
    assert_refused(railsim("compare", "--where", "lod=2", "--db", path), "did you mean \"load\"");
    assert_refused(railsim("compare", "--where", "load=3", "--db", path), "no run is left");
    assert_refused(railsim("compare", "--baseline", "sjf", "--db", path), "matches the baseline");
    assert_refused(railsim("compare", "--metric", "godput", "--db", path), "\"goodput\"");
    assert_refused(railsim("compare", "--by", "account", "--db", path), "none of these runs has");
}

static void seeds_that_change_nothing_give_no_interval(void **state)
{
    const char *path = scratch_path("alike.db");
    const char *trace = scratch_file("t.csv", "job_id,submit,duration,gpus,account\n"
                                              "a,0,9000,8,|x\nb,1,100,16,y\nc,2,100,4,|x\n");
    struct finished finished;

    (void)state;
    for (int i = 0; i < 4; i++)
        railsim("run", "--trace", trace, "--cluster", "h100-16", "--estimates", "exact", "--queue",
                i < 2 ? "fcfs" : "easy", "--seed", i % 2 ? "1" : "2", "--db", path);
    finished = railsim("compare", "--by", "account", "--markdown", "--db", path);
    assert_contains(finished.out, "| pass\\_rate@account=\\|x |");
    assert_contains(finished.out, "| queue=easy | 2 | 100% | +50 pt |  | no spread |");
    assert_contains(finished.err, "every seed gave the same schedule");
    assert_contains(finished.err, "overloaded");
    assert_contains(railsim("compare", "--by", "size", "--db", path).out, "queued_mean_s@gpus=8+");
}

/* Only a run that had some stores its preemptions. */
static void a_count_that_a_run_lacks_is_zero(void **state)
{
    static const uint32_t PREEMPTIONS[] = {0, 0, 0, 6};
    const char *path = scratch_path("counts.db");
    struct error error;

    (void)state;
    for (size_t i = 0; i < 4; i++) {
        const struct setting settings[] = {{"queue", i < 2 ? "easy" : "slurm"},
                                           {"seed", i % 2 ? "2" : "1"}};
        struct sample *sample = sample_of_every_fate("h100-16");

        sample->record.preemptions = PREEMPTIONS[i];
        sample->provenance = (struct provenance){"run", "1.0", 1, settings, .setting_count = 2};
        assert_true(sample_store(sample, path, &error));
        sample_destroy(sample);
    }
    assert_contains(railsim("compare", "--metric", "preemptions", "--markdown", "--db", path).out,
                    "| queue=slurm | 2 | 3 | +3 |");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(only_settings_that_differ_are_shown),
        cmocka_unit_test(many_runs_with_long_names_fit_the_page),
        cmocka_unit_test(scripts_get_everything_and_warnings_go_aside),
        cmocka_unit_test(differences_are_paired_by_seed_with_the_nearest_baseline),
        cmocka_unit_test(a_count_that_a_run_lacks_is_zero),
        cmocka_unit_test(seeds_that_change_nothing_give_no_interval),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}
