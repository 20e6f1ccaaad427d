/* Speed is guarded by counts, which are the same on every machine. `make bench` has the times. */
#include <sys/stat.h>

#include "sim/sim.h"
#include "tests/support/harness.h"
#include "workloads/generator.h"

static size_t allocations;

/* NOLINTBEGIN: the linker's --wrap dictates these names. */
void *__real_malloc(size_t size), *__real_calloc(size_t count, size_t size);
void *__real_realloc(void *memory, size_t size);
void *__wrap_malloc(size_t size), *__wrap_calloc(size_t count, size_t size);
void *__wrap_realloc(void *memory, size_t size);

void *__wrap_malloc(size_t size)
{
    return allocations++, __real_malloc(size);
}

void *__wrap_calloc(size_t count, size_t size)
{
    return allocations++, __real_calloc(count, size);
}

void *__wrap_realloc(void *memory, size_t size)
{
    return allocations++, __real_realloc(memory, size);
}
/* NOLINTEND */

struct counts {
    double passes, placements; /* for each job */
    size_t allocations;
};

static struct counts count_work(const char *cluster_name, uint32_t jobs, double utilisation)
{
    struct error error = {0};
    struct cluster *cluster = cluster_open(cluster_name, &error);
    struct generator_options generator = generator_defaults();
    struct sim_options options = sim_defaults();

    generator.jobs = jobs;
    generator.utilisation = utilisation;

    struct workload *workload = generator_run(&generator, cluster_gpus(cluster), 1, &error);
    for (size_t i = 0; i < workload->job_count; i++)
        workload->jobs[i].estimate_us = workload->jobs[i].limit_us;
    allocations = 0;

    struct run_record *record = sim_run(cluster, workload, &options, &error);
    struct counts counts = {(double)record->passes / jobs, (double)record->placements_tried / jobs,
                            allocations};
    run_record_destroy(record);
    workload_destroy(workload);
    cluster_destroy(cluster);
    return counts;
}

static void assert_lean(struct counts counts)
{
    assert_near(counts.passes, 1, 1);
    assert_near(counts.placements, 1.5, 1.5);
}

static void a_job_costs_two_passes_and_three_searches_at_most(void **state)
{
    (void)state;
    assert_lean(count_work("h100-1024", 10000, 0.75));
    assert_lean(count_work("h100-1024", 10000, 3));
    assert_lean(count_work("h100-16384", 10000, 0.75));
}

/* Only arrays that double, and room for more jobs at once than there have been. */
static void the_loop_does_not_allocate_for_each_job(void **state)
{
    size_t few = count_work("h100-1024", 4000, 0.5).allocations;

    (void)state;
    assert_in_range(count_work("h100-1024", 40000, 0.5).allocations, 1, few + 36000 / 50);
}

/* Ten million of each, with their ids, a slot's number, a time and the metrics' scratch, must fit
 * in 2 GiB. */
static void a_job_is_small_in_memory(void **state)
{
    (void)state;
    assert_in_range(sizeof(struct job) + sizeof(struct job_record) + sizeof(struct attempt_record) +
                        sizeof(struct span_record),
                    1, 176);
}

static void a_job_is_small_in_the_database(void **state)
{
    const char *path = scratch_path("runs.db");
    struct finished finished =
        railsim("run", "--db", path, "--failures", "llama3", "--set", "generator.jobs=20000");
    struct stat file;

    (void)state;
    assert_int_equal(finished.status, 0);
    assert_int_equal(stat(path, &file), 0);
    assert_in_range(file.st_size / 20000, 1, 100);
}

static void sampled_passes_stand_for_all(void **state)
{
    uint64_t timed = 0, weight = 0, odd = 0;

    (void)state;
    for (uint64_t pass = 0; pass < 1 << 20; pass++) {
        timed += latency_weight(pass) > 0;
        weight += latency_weight(pass);
        odd += pass % 2 * latency_weight(pass);
    }
    assert_int_equal(weight, 1 << 20);
    assert_in_range(timed, 1, weight / 15);
    assert_near((double)odd / (double)weight, 0.5, 0.01);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_job_costs_two_passes_and_three_searches_at_most),
        cmocka_unit_test(the_loop_does_not_allocate_for_each_job),
        cmocka_unit_test(a_job_is_small_in_memory),
        cmocka_unit_test(a_job_is_small_in_the_database),
        cmocka_unit_test(sampled_passes_stand_for_all),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}
