/* Figures leave out the draining after the last arrival, and follow the hardware that is there. */
#include "tests/support/harness.h"

#include <math.h>
#include <stdio.h>
#include <string.h>

#include "core/railsim.h"
#include "tests/support/dice.h"
#include "tests/support/query.h"

#define HEADER "job_id,submit,duration,gpus\n"

/* In the ten hours of arrivals, 8 GPUs are held throughout and 4 more for the first two. */
#define TEN_HOURS HEADER "long,0,360000,8\nearly,0,7200,4\nlast,36000,1,1\n"

static void the_window_runs_from_the_warm_up_to_the_last_arrival(void **state)
{
    const char *db = scratch_path("window.db"), *trace = scratch_file("window.csv", TEN_HOURS);

    (void)state;
    railsim("run", "--trace", trace, "--cluster", "h100-16", "--db", db);
    assert_near(latest_metric(db, "utilisation_steady"), (80 + 8) / 160.0, 1e-12);
    assert_near(latest_metric(db, "goodput_steady"), (80 + 8) / 160.0, 1e-12);
    assert_near(latest_metric(db, "fragmentation_steady"), 8 / 160.0, 1e-12);
    assert_near(latest_metric(db, "cost_per_useful_gpu_hour_steady"), 3 * 160.0 / 88, 1e-9);
    assert_near(latest_metric(db, "energy_kwh_per_month"), (2 * 1.86 + 8.8 * 0.73) * 720, 1e-6);
    assert_near(latest_metric(db, "goodput"), (800 + 8) / 1600.0, 1e-6);
    railsim("run", "--trace", trace, "--cluster", "h100-16", "--warmup", "1h", "--db", db);
    assert_near(latest_metric(db, "utilisation_steady"), (72 + 4) / 144.0, 1e-12);
    assert_near(latest_metric(db, "steady_window_s"), 9 * 3600, 0);
}

/* Of the two stops, only the hours 8 to 10 of the second lie in the window. */
static void down_time_and_overheads_count_within_the_window(void **state)
{
    const char *db = scratch_path("down.db");

    (void)state;
    railsim("run", "--trace", scratch_file("window.csv", TEN_HOURS), "--cluster", "h100-24",
            "--placement", "first-fit", "--warmup", "4h", "--set", "recovery.checkpoint_every=1h",
            "--set", "recovery.checkpoint_stall=15min", "--failures",
            scratch_file("stops.txt", "hour 1: stop node3 for 2 h\nhour 8: stop node3 for 50 h\n"),
            "--db", db);
    assert_near(latest_metric(db, "gpu_s_down_steady"), 8 * 2 * 3600, 1e-6);
    assert_near(latest_metric(db, "utilisation_steady"), 1 / 3.0, 1e-12);
    assert_near(latest_metric(db, "goodput_steady"), 0.8 / 3, 0.001);
}

static void the_demo_is_two_thirds_full(void **state)
{
    const char *db = scratch_path("demo.db");
    const char *out =
        railsim("run", "--failures", "llama3", "--set", "generator.span=14d", "--db", db).out;

    (void)state;
    assert_near(latest_metric(db, "utilisation_steady"), 0.68, 0.01);
    assert_contains(out, text_printf("%.1f%% idle", 100 * latest_metric(db, "gpu_s_idle_steady") /
                                                        latest_metric(db, "gpu_s_total_steady")));
    assert_contains(out, text_printf("the optimal interval is %.1f h of work on 64 nodes",
                                     latest_metric(db, "checkpoint_every_s") / 3600));
    /* Young's rule, which Daly's refines: 5 min a checkpoint, and 4 faults in 1,000 node-days. */
    assert_near(latest_metric(db, "checkpoint_every_s"), sqrt(2 * 300 * 86400 / (0.004 * 64)), 300);
}

static void idle_time_after_a_purchase_is_not_worse(void **state)
{
    const char *db = scratch_path("purchase.db");
    const char *out =
        railsim("sweep", "--vary", "cluster=h100-512,h100-576", "--set", "generator.gpus=512",
                "--set", "generator.span=4d", "--seeds", "4", "--db", db)
            .out;

    (void)state;
    assert_contains(out, "1,244,160    +138,240");
    assert_contains(strstr(out, "goodput_steady"), "  lower\n");
    assert_null(strstr(railsim("compare", "--db", db, "--metric",
                               "goodput,goodput_steady,cost_per_useful_gpu_hour,fragmentation")
                           .out,
                       "worse"));
    out = railsim("sweep", "--vary", "recovery.checkpoint_every=never,20min", "--set",
                  "generator.utilisation=2", "--set", "generator.span=2d", "--cluster", "h100-128",
                  "--db", scratch_path("same.db"))
              .out;
    assert_contains(strstr(out, "goodput_steady"), "  worse\n");
}

/* Student's interval of 100%, 100% and 50% would reach 155%, and that of the waits below 0. */
static void no_interval_leaves_its_metrics_range(void **state)
{
    const char *db = scratch_path("range.db"), *page = scratch_path("range.html");

    (void)state;
    railsim("sweep", "--trace", scratch_file("window.csv", TEN_HOURS), "--seeds", "3", "--db", db);
    database_text(db,
                  "UPDATE metrics SET value = iif(name = 'pass_rate', 0.5, 600) WHERE run_id = 3"
                  " AND name IN ('pass_rate', 'queued_mean_s')");
    assert_contains(railsim("compare", "--db", db).out, "11.6% to 100%");
    assert_contains(railsim("compare", "--db", db).out, "0 s to 17.7 min");
    assert_contains(railsim("compare", "--db", db, "--csv", "--metric", "pass_rate").out,
                    ",1,0,,,,baseline");
    railsim("report", "--db", db, "-o", page);
    assert_contains(text_of_file(page), "11.6% to 100%");
    assert_contains(text_of_file(page), "0 s to 17.7 min");
}

/* Jobs of up to a node and up to 6 h, which ask for `load` times `gpus`. */
static const char *stream(uint64_t seed, unsigned gpus, double load)
{
    enum { JOBS = 1500 };
    struct dice dice = {seed};
    const char *path = scratch_path("stream.csv");
    FILE *out = fopen(path, "w");
    double gap_s = 3.75 * 3 * 3600 / (gpus * load);

    assert_non_null(out);
    fputs("job_id,submit,duration,gpus,account\n", out);
    for (unsigned i = 0; i < JOBS; i++) {
        unsigned work_s = 1 + roll(&dice, 6 * 3600), size = 1U << roll(&dice, 4);

        fprintf(out, "%u,%.0f,%u,%u,a%u\n", i, i * gap_s, work_s, size, roll(&dice, 3));
    }
    assert_int_equal(fclose(out), 0);
    return path;
}

static bool is_called_overloaded(const char *rule, const char *trace, const char *key,
                                 const char *other_key)
{
    struct finished finished =
        railsim("run", "--trace", trace, "--cluster", "h100-64", "--queue", rule, "--set", key,
                "--set", other_key, "--db", scratch_path("load.db"));

    assert_int_equal(finished.status, 0);
    return strstr(finished.out, "Overloaded") != NULL;
}

static void every_rule_is_called_overloaded_when_it_is(void **state)
{
    const char *half_down =
        text_printf("failures=%s", scratch_file("half.txt", "hour 0: stop node[1-4]\n"));
    struct dice dice = {1};

    (void)state;
    for (size_t i = 0; rs_queue_rule_name(i); i++) {
        const char *rule = rs_queue_rule_name(i);
        double load = 1.15 + roll(&dice, 200) / 100.0;

        if (!is_called_overloaded(rule, stream(i, 64, load), "failures=off", "limits=work") ||
            !is_called_overloaded(rule, stream(i, 64, 1.15), "failures=llama3",
                                  "pass.counts=first_wait") ||
            !is_called_overloaded(rule, stream(i, 32, 1.15), "nodes.leave=4@0", "limits=work") ||
            !is_called_overloaded(rule, stream(i, 32, 1.15), half_down, "limits=work") ||
            !is_called_overloaded(rule, stream(i, 32, 1.15), "failures=llama3",
                                  "recovery.spares=4") ||
            !is_called_overloaded(rule, stream(i, 64, 0.6), "recovery.checkpoint_every=5min",
                                  "limits=work"))
            fail_msg("%s is not called overloaded", rule);
        if (is_called_overloaded(rule, stream(i, 64, 0.6), "failures=off", "limits=work"))
            fail_msg("%s is called overloaded at 60%%", rule);
    }
}

static const char *summary_with(const char *trace, const char *key, const char *other_key)
{
    return railsim("run", "--trace", trace, "--cluster", "h100-64", "--queue", "srtf", "--set", key,
                   "--set", other_key, "--db", scratch_path("strays.db"))
        .out;
}

static void a_stray_arrival_hides_no_overload(void **state)
{
    const char *late = text_printf("%sstray,90000000,30,1,a0\n", text_of_file(stream(1, 64, 2)));

    (void)state;
    assert_contains(summary_with(scratch_file("late.csv", late), "load=1", "seed=1"), "Overloaded");
    assert_contains(summary_with(stream(1, 64, 2), "add.gpus=1", "add.at=500d"), "Overloaded");
    assert_null(
        strstr(summary_with(stream(1, 64, 0.6), "add.gpus=1", "add.at=500d"), "Overloaded"));
}

/* Two chains of hour-long jobs of a node need two nodes, and no job is eligible for long. */
static void work_behind_dependencies_is_overload_too(void **state)
{
    const char *rows = "job_id,submit,duration,gpus,dependency\n1,0,3600,8,\n2,0,3600,8,\n";
    const char *db = scratch_path("chains.db");

    (void)state;
    for (int id = 3; id <= 200; id++)
        rows = text_printf("%s%d,%d,3600,8,afterok:%d\n", rows, id, (id - 1) / 2 * 3700, id - 2);
    assert_contains(railsim("size", "--trace", scratch_file("chains.csv", rows), "--cluster",
                            "h100-8", "--seeds", "1", "--target", "queued_max < 2h", "--db", db)
                        .out,
                    "meets it is h100-16.");
    assert_contains(railsim("size", "--trace", scratch_path("chains.csv"), "--cluster", "h100-8",
                            "--seeds", "1", "--warmup", "4d", "--target", "queued_max < 2h", "--db",
                            db)
                        .out,
                    "meets it is h100-16.");
}

static void a_batch_is_shown_whole(void **state)
{
    const char *trace =
        scratch_file("batch.csv", HEADER "a,0,864000,8\nb,1,864000,8\nc,2,864000,48\n");

    (void)state;
    assert_contains(summary_with(trace, "network=off", "seed=1"),
                    ">99.9% useful, <0.1% idle, over 10 d\n");
}

static void under_every_rule_cost_follows_hardware(void **state)
{
    const char *db = scratch_path("cost.db");
    struct dice dice = {2};

    (void)state;
    for (size_t i = 0; rs_queue_rule_name(i); i++) {
        unsigned nodes = 4 + roll(&dice, 12), absent = 1 + roll(&dice, 3);
        const char *trace = stream(i, 64, 0.3 + roll(&dice, 10) / 10.0);

        railsim("run", "--trace", trace, "--queue", rs_queue_rule_name(i), "--cluster",
                text_printf("h100-%u", 8 * (nodes + absent)), "--set",
                text_printf("nodes.leave=%u@0", absent), "--failures", "llama3", "--set",
                "recovery.spares=1", "--set", "price.gpu_hour=2", "--db", db);
        assert_near(latest_metric(db, "cost_per_month"), 8 * nodes * 2 * 720, 1e-6);
    }
    railsim("run", "--trace", scratch_file("lone.csv", HEADER "a,0,60,1\n"), "--cluster", "h100-16",
            "--db", db);
    assert_near(latest_metric(db, "cost_per_month"), 16 * 3 * 720, 1e-6);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(the_window_runs_from_the_warm_up_to_the_last_arrival),
        cmocka_unit_test(down_time_and_overheads_count_within_the_window),
        cmocka_unit_test(the_demo_is_two_thirds_full),
        cmocka_unit_test(idle_time_after_a_purchase_is_not_worse),
        cmocka_unit_test(no_interval_leaves_its_metrics_range),
        cmocka_unit_test(every_rule_is_called_overloaded_when_it_is),
        cmocka_unit_test(a_stray_arrival_hides_no_overload),
        cmocka_unit_test(work_behind_dependencies_is_overload_too),
        cmocka_unit_test(a_batch_is_shown_whole),
        cmocka_unit_test(under_every_rule_cost_follows_hardware),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}
