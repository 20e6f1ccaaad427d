/* Prints each figure of docs/speed.md beside its target, and exits 1 if one is missed.
 * Given words, it runs only the rows whose names begin with one of them. */
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "core/railsim.h"
#include "sim/latency.h"
#include "tests/bench/race.h"
#include "tests/support/dice.h"
#include "tests/support/harness.h"
#include "tests/support/query.h"
#include "tools/sweep/pool.h"

#define KTH "schedules/kth.swf"
#define RICC "swf/RICC-clean.swf.gz"
#define VENUS "gpu-traces/helios-venus.csv"
#define EVERYTHING_ON "--network", "on", "--failures", "llama3"
#define NO_TARGET INFINITY
#define TEN_MILLION 10000000

/* CPU seconds after which a program is stopped, so that a rule that collapses delays no other. */
enum { SHORT_LIMIT_S = 30, LONG_LIMIT_S = 120 };

static struct {
    char **words;
    const char *heading; /* not printed yet */
    int rows, missed;
} bench;

static bool is_chosen(const char *name)
{
    for (char **word = bench.words; *word; word++)
        if (strncmp(name, *word, strlen(*word)) == 0)
            return true;
    return !*bench.words;
}

static bool is_absent(const char *path)
{
    bool absent = path && access(path, R_OK) != 0;

    if (absent)
        printf("skipped: needs %s\n", path);
    return absent;
}

/* False if the row is not to be run. */
static bool begin_row(const char *name, const char *trace)
{
    if (!is_chosen(name))
        return false;
    if (!bench.rows++)
        printf("%-30s%12s %12s %8s %8s\n", "", "measured", "against", "ratio", "target");
    if (bench.heading)
        printf("\n%s\n", bench.heading);
    bench.heading = NULL;
    printf("  %-28s", name);
    (void)fflush(stdout);
    return !is_absent(trace);
}

static void end_row(double figure, double target)
{
    bool met = figure <= target;

    bench.missed += !met;
    printf(isinf(figure) ? "  stopped" : " %8.2f", figure);
    if (target == NO_TARGET)
        putchar('\n');
    else
        printf(" %8.2f  %s\n", target, met ? "met" : "MISSED");
}

static void end_with_ratio(double ours, double base, const char *unit, double target)
{
    printf("%9.2f %-2s %9.2f %-2s", ours, unit, base, unit);
    end_row(isinf(base) ? base : ours / base, target);
}

static double cpu_ms(const struct cost *cost)
{
    return cost->stopped ? INFINITY : 1e3 * cost->cpu_s;
}

static double cpu_us_a_job(const struct cost *cost)
{
    return cost->stopped ? INFINITY : 1e6 * cost->cpu_s / cost->jobs;
}

static double mean_wait_s(const struct cost *cost)
{
    return database_number(cost->database, "SELECT avg(start_s - submit_s) FROM jobs");
}

/* On a shared machine one timing can be out by half, which is too much for a verdict. */
static size_t least_rounds_for(double target)
{
    return target == NO_TARGET ? 1 : 9;
}

static void race_whole(const char *name, struct work ours, struct work base, double target)
{
    struct cost our_cost, base_cost;

    if (!begin_row(name, ours.trace) || is_absent(base.trace))
        return;
    race(&ours, &base, least_rounds_for(target), SHORT_LIMIT_S, &our_cost, &base_cost);
    /* A race with the floor is fair only if both reach the same answer. */
    if (base.floor_processors && !ours.packed_on && !our_cost.stopped && !base_cost.stopped &&
        fabs(mean_wait_s(&our_cost) - mean_wait_s(&base_cost)) > 1e-3)
        give_up(name, "railsim and the floor disagree on the mean wait");
    end_with_ratio(cpu_ms(&our_cost), cpu_ms(&base_cost), "ms", target);
}

static void race_by_job(const char *name, struct work ours, struct work base, double target)
{
    struct cost our_cost, base_cost;

    if (!begin_row(name, ours.trace) || is_absent(base.trace))
        return;
    race(&ours, &base, least_rounds_for(target), LONG_LIMIT_S, &our_cost, &base_cost);
    end_with_ratio(cpu_us_a_job(&our_cost), cpu_us_a_job(&base_cost), "us", target);
}

static struct work floor_on(const char *trace, const char *processors)
{
    return (struct work){.trace = public_data_path(trace), .floor_processors = processors};
}

static struct work easy_on(const char *trace, const char *cluster)
{
    return (struct work){.trace = public_data_path(trace),
                         .options = {"--cluster", cluster, "--queue", "easy"}};
}

static struct work venus(const char *load, const char *queue, const char *placement)
{
    return (struct work){
        .trace = public_data_path(VENUS),
        .options = {"--load", load, "--queue", queue, "--placement", placement, EVERYTHING_ON}};
}

static struct work generated(const char *cluster, const char *setting)
{
    return (struct work){.options = {"--cluster", cluster, "--set", setting, EVERYTHING_ON}};
}

static void bench_floor(void)
{
    bench.heading = "CPU time against the floor; for Venus, for each job against the floor on KTH; "
                    "for an FGD packing, on RICC";
    race_whole("floor/kth", easy_on(KTH, "flat-100"), floor_on(KTH, "100"), 2.2);
    race_whole("floor/ricc", easy_on(RICC, "flat-8192"), floor_on(RICC, "8192"), 0.7);
    race_by_job("floor/venus", venus("1.5", "easy", "topology"), floor_on(KTH, "100"), 3);
    race_whole("floor/pack",
               (struct work){.trace = public_data_path("fgd/pods.csv"),
                             .packed_on = public_data_path("fgd/nodes.csv")},
               floor_on(RICC, "8192"), 0.5);
}

static void bench_rules(void)
{
    const struct work usual = venus("1.5", "easy", "topology");
    const char *rule;

    bench.heading = "Venus at load 1.5 under each rule, against easy and topology";
    for (size_t i = 1; (rule = rs_queue_rule_name(i)); i++)
        race_whole(text_printf("queue/%s", rule), venus("1.5", rule, "topology"), usual, 5);
    for (size_t i = 1; (rule = rs_placement_rule_name(i)); i++)
        race_whole(text_printf("placement/%s", rule), venus("1.5", "easy", rule), usual, 5);
    race_whole("both/slurm", venus("1.5", "slurm", "slurm"), usual, 5);
    race_whole("both/rail", venus("1.5", "rail", "rail"), usual, 5);
}

static void bench_load(void)
{
    const char *rule;

    bench.heading = "Venus at load 4, against the same rule at load 1.5";
    for (size_t i = 0; (rule = rs_queue_rule_name(i)); i++)
        race_whole(text_printf("load/%s", rule), venus("4", rule, "topology"),
                   venus("1.5", rule, "topology"), i == 0 ? 3 : NO_TARGET);
}

static struct work on_the_largest(const char *queue, const char *placement)
{
    return (struct work){.options = {"--cluster", "h100-131072", "--set", "generator.span=5d",
                                     "--queue", queue, "--placement", placement, EVERYTHING_ON}};
}

static void bench_largest(void)
{
    const struct work usual = on_the_largest("easy", "topology");
    const char *rule;

    bench.heading = "Five generated days on h100-131072 under each rule, against easy and topology";
    for (size_t i = 1; (rule = rs_queue_rule_name(i)); i++)
        race_whole(text_printf("large/queue/%s", rule), on_the_largest(rule, "topology"), usual,
                   NO_TARGET);
    for (size_t i = 1; (rule = rs_placement_rule_name(i)); i++)
        race_whole(text_printf("large/placement/%s", rule), on_the_largest("easy", rule), usual,
                   NO_TARGET);
}

/* Its p99 in microseconds. */
static double backlog_us(const char *cluster, const char *waiting)
{
    limit_cpu(LONG_LIMIT_S);

    struct finished finished = run_command(build_path("tests/bench/backlog"), cluster, waiting);
    if (was_stopped(finished.status))
        return INFINITY;
    if (finished.status != 0)
        give_up("backlog", finished.err);
    return strtod(finished.out, NULL);
}

static void bench_scale(void)
{
    bench.heading = "The generator with the network and llama3: 1,000,000 jobs against 100,000";
    race_whole("scale/jobs", generated("h100-1024", "generator.jobs=1000000"),
               generated("h100-1024", "generator.jobs=100000"), 11);
    bench.heading = "Thirty days of the same on h100-131072 against h100-1024, for each job";
    race_by_job("scale/gpus", generated("h100-131072", "generator.span=30d"),
                generated("h100-1024", "generator.span=30d"), 4);
    bench.heading = "p99 of a decision: 131,072 GPUs and 100,000 waiting, against 1,024 and 1,000";
    if (begin_row("scale/decision", NULL)) {
        double small_us = backlog_us("h100-1024", "1000");
        end_with_ratio(backlog_us("h100-131072", "100000"), small_us, "us", 10);
    }
}

/* Jobs of 1 to 16 GPUs that ask for about three quarters of h100-1024. */
static const char *write_ten_million(void)
{
    const char *path = scratch_path("ten-million.csv");
    FILE *file = fopen(path, "w");
    struct dice dice = {1};
    unsigned submit_s = 0;

    if (!file)
        give_up(path, "cannot write it");
    (void)fputs("job_id,submit,duration,gpus,time_limit,user\n", file);
    for (unsigned job = 1; job <= TEN_MILLION; job++) {
        unsigned duration_s = 1 + roll(&dice, 7200), gpus = 1U << roll(&dice, 5);

        submit_s += roll(&dice, 59);
        (void)fprintf(file, "%u,%u,%u,%u,%u,user%u\n", job, submit_s, duration_s, gpus,
                      (duration_s / 3600 + 1) * 3600, job % 199);
    }
    if (ferror(file) || fclose(file) != 0)
        give_up(path, "cannot write it");
    return path;
}

static void weigh(struct work work)
{
    struct cost cost = run_alone(&work, LONG_LIMIT_S);
    struct stat database = {0};

    printf("%9.2f s %13s", cost.cpu_s, "GiB");
    end_row(cost.stopped ? INFINITY : cost.peak_bytes / (1 << 30), 2);
    if (cost.stopped)
        return;
    if (cost.jobs != TEN_MILLION || stat(cost.database, &database) != 0)
        give_up(cost.database, "it does not hold ten million jobs");
    printf("%55s", "bytes a job");
    end_row((double)database.st_size / cost.jobs, 150);
}

static void bench_size(void)
{
    bench.heading = "Ten million jobs with the network and llama3: peak memory and the database";
    if (begin_row("size/generator", NULL))
        weigh(generated("h100-4096", "generator.jobs=10000000"));
    if (begin_row("size/csv", NULL))
        weigh((struct work){.trace = write_ten_million(), .options = {EVERYTHING_ON}});
}

static double sweep_wall_s(const char *trace, const char *workers)
{
    const char *database = scratch_path(text_printf("sweep-%s.db", workers));
    uint64_t began_ns = latency_clock_ns();
    struct finished finished =
        railsim("sweep", "--trace", trace, "--vary", "placement=topology,first-fit,best-fit,spread",
                "--vary", "load=1,1.2,1.5", "--seeds", "5", "--jobs", workers, "--db", database);

    if (finished.status != 0)
        give_up("sweep", finished.err);
    return (double)(latency_clock_ns() - began_ns) / 1e9;
}

/* Only the clock on the wall can show this, so it needs a quiet machine. */
static void bench_sweep(void)
{
    const char *trace = public_data_path(VENUS);

    bench.heading = "Wall time of a sweep of 60 runs on Venus: two cores against one";
    if (!begin_row("sweep", trace))
        return;
    if (pool_usable_cores() < 2) {
        puts("skipped: needs two cores");
        return;
    }
    limit_cpu(LONG_LIMIT_S);

    double one_s = sweep_wall_s(trace, "1");
    end_with_ratio(sweep_wall_s(trace, "2"), one_s, "s", 0.6);
}

int main(int argc, char **argv)
{
    bench.words = argv + (argc > 0);
    bench_floor();
    bench_rules();
    bench_load();
    bench_scale();
    bench_largest();
    bench_size();
    bench_sweep();
    if (!bench.rows)
        give_up(argv[1], "no row's name begins so; try floor, queue, placement, both, load, scale, "
                         "large, size or sweep");
    return bench.missed ? EXIT_FAILURE : EXIT_SUCCESS;
}
