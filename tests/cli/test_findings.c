/* A what-if is answered, or is said not to be; and the answer shows what was asked. */
#include "tests/support/harness.h"

#include <stdio.h>
#include <string.h>

#include "tests/support/query.h"

#define HEADER "job_id,submit,duration,gpus,time_limit,account\n"
#define TWO_JOBS HEADER "a,0,36000,8,40000,x\nb,100,36000,8,40000,y\n"

static const char *report_of(const char *db)
{
    const char *page = scratch_path("page.html");

    assert_int_equal(
        railsim("report", "--db", db, "-o", page, "--figures", scratch_path("figures")).status, 0);
    return text_of_file(page);
}

static void a_thinner_fabric_costs_a_job_that_fills_the_cluster(void **state)
{
    const char *db = scratch_path("thin.db");
    const char *trace = scratch_file("whole.csv", HEADER "a,0,36000,1024,,x\n");

    (void)state;
    railsim("run", "--trace", trace, "--set", "fabric.oversubscription=8", "--set",
            "traffic.profile=moe", "--db", db);
    assert_true(latest_metric(db, "jct_mean_s") > 1.2 * 36000);
    assert_contains(railsim("run", "--trace", trace, "--set", "fabric.oversubscription=8", "--set",
                            "traffic.profile=moe", "--set", "fabric.reference=same", "--db", db)
                        .out,
                    "that slowed no job only because run times count as taken on this fabric");
    assert_near(latest_metric(db, "jct_mean_s"), 36000, 0);
}

static const char *site_with_max_time(const char *folder, const char *max_time)
{
    run_command("mkdir", scratch_path(folder));
    return scratch_file(text_printf("%s/slurm.conf", folder),
                        text_printf("SelectType=select/cons_tres\nGresTypes=gpu\n"
                                    "NodeName=g1 CPUs=64 RealMemory=1000 Gres=gpu:8\n"
                                    "PartitionName=all Nodes=ALL Default=YES MaxTime=%s\n",
                                    max_time));
}

static void a_setting_that_the_model_leaves_out_is_no_finding(void **state)
{
    const char *db = scratch_path("max.db");
    const char *sites = text_printf("cluster=%s,%s", site_with_max_time("day", "1-0"),
                                    site_with_max_time("hour", "60"));
    struct finished finished =
        railsim("sweep", "--trace", scratch_file("two.csv", TWO_JOBS), "--vary", sites, "--db", db);

    (void)state;
    assert_contains(finished.out, "cluster=hour/slurm.conf");
    assert_contains(finished.out, "no effect in the model");
    assert_null(strstr(finished.out, "no change"));
    finished = railsim("compare", "--db", db, "--json");
    assert_contains(finished.out, "no effect in the model");
    assert_contains(finished.err, "either the model leaves out what differs");
    assert_contains(finished.err, "cluster=hour/slurm.conf: 2 jobs: replayed as it is given");
    assert_contains(report_of(db), "No effect in the model: all 2 variants");
    assert_contains(report_of(db), "<li>2 jobs: replayed as it is given");
}

static void a_price_changes_no_schedule_and_raises_no_doubt(void **state)
{
    struct finished finished =
        railsim("sweep", "--trace", scratch_file("two.csv", TWO_JOBS), "--vary",
                "price.gpu_hour=2,3", "--db", scratch_path("price.db"));

    (void)state;
    assert_contains(finished.out, "cost_per_month");
    assert_null(strstr(finished.out, "no effect"));
    assert_null(strstr(finished.err, "the model leaves out"));
    assert_null(strstr(report_of(scratch_path("price.db")), "No effect"));
}

/* The small cluster turns away the large job, which would have waited longest. */
static void waits_that_fall_as_jobs_are_turned_away_are_not_better(void **state)
{
    const char *trace = scratch_file("away.csv", HEADER "a,0,9000,8,,x\nb,100,9000,16,,x\n");
    struct finished finished = railsim("sweep", "--trace", trace, "--vary",
                                       "cluster=h100-16,h100-8", "--db", scratch_path("away.db"));

    (void)state;
    assert_contains(strstr(finished.out, "queued_mean_s"), "lower");
    assert_null(strstr(finished.out, "better"));
    assert_contains(finished.err, "fewer jobs complete");
}

/* With faults the job that needs every node seldom runs, and the others have the cluster. */
static void failures_make_nothing_better(void **state)
{
    const char *db = scratch_path("faults.db");
    struct finished finished =
        railsim("sweep", "--set", "generator.span=30d", "--set", "add.gpus=1024", "--set",
                "add.duration=14d", "--set", "add.at=1d", "--vary", "failures=off,llama3",
                "--seeds", "10", "--db", db);

    (void)state;
    assert_contains(strstr(finished.out, "pass_rate"), "  higher\n");
    assert_null(strstr(finished.out, "better"));
    assert_contains(finished.err, "Jobs that are kept out leave room for the rest");
    assert_contains(report_of(db), "No winner: <b>failures=llama3</b>");
}

static void a_check_says_what_its_times_leave_out(void **state)
{
    scratch_file("out.csv", HEADER "long,0,20000,8,,x\nshort,1000,8000,8,,x\nhuge,1500,60,16,,x\n");

    const char *out =
        railsim(
            "check",
            scratch_file(
                "out.yaml",
                "checks:\n  - name: a\n    assert: [p95 wait < 1h]\n"
                "    scenario: {trace: out.csv, cluster: h100-8, queue: srtf, estimates: exact}\n"))
            .out;

    (void)state;
    assert_contains(out, "1 passed");
    assert_contains(out, "The cluster is overloaded");
    assert_contains(out, "assert admission_rate too");
    assert_contains(out, "queued_* counts that");
}

static void generated_jobs_that_follow_the_cluster_are_owned_up_to(void **state)
{
    (void)state;
    assert_contains(railsim("sweep", "--vary", "cluster=h100-64,h100-128", "--set",
                            "generator.span=1d", "--seeds", "2", "--db", scratch_path("made.db"))
                        .err,
                    "the generator made other jobs");
}

static void a_second_addition_is_refused(void **state)
{
    (void)state;
    assert_refused(railsim("run", "--dry-run", "--set", "add.gpus=256", "--set", "add.gpus=512"),
                   "add.gpus: it is given twice, as \"256\" and \"512\"");
    assert_refused(
        railsim("run", "--dry-run", "--set", "nodes.join=2@1d", "--set", "nodes.join=2@2d"),
        "join them with +");
    assert_refused(railsim("run", "--dry-run", "--set", "drop.user=a", "--set", "drop.user=b"),
                   "join them with +");
    assert_contains(railsim("run", scratch_file("adds.yaml", "add.gpus: 8\n"), "--dry-run", "--set",
                            "add.gpus=16", "--seed", "2", "--seed", "3")
                        .out,
                    "add.gpus: 16\n");
}

static void store(const char *db, const char *name, const char *key)
{
    for (int seed = 1; seed <= 2; seed++)
        assert_int_equal(railsim("run", "--trace", scratch_file("two.csv", TWO_JOBS), "--cluster",
                                 "h100-8", "--name", name, "--set", key, "--seed",
                                 text_printf("%d", seed), "--db", db)
                             .status,
                         0);
}

static void labels_have_the_users_name_and_the_setting_that_differs(void **state)
{
    const char *db = scratch_path("names.db");

    (void)state;
    store(db, "today", "queue=easy");
    store(db, "without y", "drop.account=y");
    store(db, "planned", "queue=conservative");
    store(db, "today again", "queue=easy");

    const char *out = railsim("compare", "--db", db, "--baseline", "planned").out;
    assert_contains(out, "8 runs in 4 groups");
    assert_contains(out, "  today: queue=easy ");
    assert_contains(out, "  today again: queue=easy ");
    assert_contains(out, "  without y: queue=easy drop.account=y");
    assert_contains(out, "  planned: queue=conservative ");
    assert_null(strstr(out, "plan.depth"));
    assert_contains(report_of(db), "<th scope=row>without y: queue=easy drop.account=y");
}

static void a_name_for_each_seed_still_makes_one_group(void **state)
{
    const char *db = scratch_path("seeds.db");

    (void)state;
    for (int seed = 1; seed <= 3; seed++)
        railsim("run", "--trace", scratch_file("two.csv", TWO_JOBS), "--name",
                text_printf("try-%d", seed), "--seed", text_printf("%d", seed), "--db", db);
    assert_contains(railsim("compare", "--db", db).out, "3 runs in 1 group");
    for (int seed = 4; seed <= 7; seed++)
        railsim("run", "--trace", scratch_path("two.csv"), "--name", seed < 6 ? "before" : "after",
                "--seed", text_printf("%d", seed), "--db", db);
    assert_contains(railsim("compare", "--db", db).out, "7 runs in 3 groups");
}

static void an_edited_file_shows_in_the_label(void **state)
{
    const char *db = scratch_path("edited.db");

    (void)state;
    for (int nodes = 1; nodes <= 2; nodes++)
        railsim(
            "sweep", "--trace", scratch_file("two.csv", TWO_JOBS), "--seeds", "2", "--db", db,
            "--cluster",
            scratch_file("site.yaml",
                         text_printf("node_types: {a: {gpus: 8, cpus: 64}}\nnodes: %d\n", nodes)));
    assert_contains(railsim("compare", "--db", db).out, "  cluster.edition=2 ");
}

static void a_dated_trace_gets_dates(void **state)
{
    const char *db = scratch_path("dated.db");
    const char *trace = scratch_file(
        "dated.csv", HEADER "a,2024-03-01 09:30:00,864000,8,,x\nb,2024-03-02 00:00:00,3600,8,,x\n");

    (void)state;
    assert_contains(railsim("run", "--trace", trace, "--cluster", "h100-8", "--set", "add.gpus=8",
                            "--set", "add.at=2024-03-20", "--db", db)
                        .out,
                    "after it arrived, at 2024-03-21 00:00:00 UTC");
    for (int replayed = 1; replayed >= 0; replayed--) {
        const char *out = railsim("explain", "--db", db, "--job", "b").out;

        assert_contains(out, "arrived at 2024-03-02 00:00:00 UTC");
        assert_contains(out, "began at 2024-03-11 09:30:00 UTC");
        assert_int_equal(strstr(out, "could not be repeated") == NULL, replayed);
        (void)remove(trace);
    }
    report_of(db);
    assert_contains(text_of_file(scratch_path("figures/usage.gp")), "'2024-03-06' 4.6041667");
    assert_contains(text_of_file(scratch_path("figures/nodes.svg")), "2024-03-06");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_thinner_fabric_costs_a_job_that_fills_the_cluster),
        cmocka_unit_test(a_setting_that_the_model_leaves_out_is_no_finding),
        cmocka_unit_test(a_price_changes_no_schedule_and_raises_no_doubt),
        cmocka_unit_test(waits_that_fall_as_jobs_are_turned_away_are_not_better),
        cmocka_unit_test(failures_make_nothing_better),
        cmocka_unit_test(a_check_says_what_its_times_leave_out),
        cmocka_unit_test(generated_jobs_that_follow_the_cluster_are_owned_up_to),
        cmocka_unit_test(a_second_addition_is_refused),
        cmocka_unit_test(labels_have_the_users_name_and_the_setting_that_differs),
        cmocka_unit_test(a_name_for_each_seed_still_makes_one_group),
        cmocka_unit_test(an_edited_file_shows_in_the_label),
        cmocka_unit_test(a_dated_trace_gets_dates),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}
