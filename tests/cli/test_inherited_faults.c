/* What a run does with the faults that are under way when it begins, or when a node joins. */
#include "tests/support/harness.h"

#include <stdio.h>

#include "tests/support/query.h"

#define JOBS "job_id,submit,duration,gpus,duration_is,required_nodes\n"
#define OUTAGES "SELECT node, start_s, end_s, kind, cause FROM outages ORDER BY start_s, node"

static const char *db;

/* On four nodes, and audited. Returns what the run said. */
static const char *run(const char *jobs, const char *failures, const char *setting)
{
    db = scratch_path("runs.db");
    (void)remove(db);

    struct finished finished = railsim(
        "run", "--cluster", "h100-32", "--db", db, "--trace", scratch_file("jobs.csv", jobs),
        "--failures", failures, "--set", "recovery.checkpoint_every=never", "--set", setting);

    assert_int_equal(finished.status, 0);
    assert_contains(run_command("python3", "tests/audit", railsim_path(), db).out, " 0 breaches");
    return finished.err;
}

static double metric(const char *name)
{
    return database_number(db, text_printf("SELECT value FROM metrics WHERE name = '%s'", name));
}

/* The traces begin at 10:00. */
static const char *log_of_the_day(void)
{
    return scratch_file("log.csv", "node,start,end,cause\n"
                                   "node2,2025-03-01 08:00,2025-03-01 09:00,over\n"
                                   "node1,2025-03-01 09:59,2025-03-01 11:00,fan\n"
                                   "node1,2025-03-01 11:30,2025-03-01 11:40,disk\n");
}

static void an_outage_under_way_is_known_and_is_no_fault_of_the_run(void **state)
{
    (void)state;
    assert_contains(run(JOBS "a,2025-03-01 10:00,7200,24,,\n", log_of_the_day(), "seed=1"),
                    "The run begins 2 h into the log, which is on the trace's own dates.");
    assert_string_equal(database_text(db, OUTAGES),
                        "node1|0.0|3600.0|down|fan\nnode1|5700.0|6000.0|down|disk");
    assert_string_equal(database_text(db, "SELECT start_s, cause FROM faults"), "5400.0|disk");
    assert_near(metric("faults"), 1, 0);
    assert_near(metric("interruptions"), 0, 0);
    assert_near(metric("gpu_s_down"), 8 * (3600 + 300), 1e-6);
}

static void a_window_of_the_trace_meets_the_faults_of_its_dates(void **state)
{
    (void)state;
    run(JOBS "a,2025-02-01 10:00,60,8,,\nb,2025-03-01 10:00,60,32,,\n", log_of_the_day(),
        "window.from=1d");
    assert_near(database_number(db, "SELECT start_s - submit_s FROM jobs"), 3600, 0);
}

static void a_spare_stands_in_from_the_start(void **state)
{
    (void)state;
    run(JOBS "a,2025-03-01 10:00,600,24,,\n", log_of_the_day(), "recovery.spares=1");
    assert_string_equal(database_text(db, "SELECT start_s, end_s FROM jobs"), "0.0|600.0");
}

static void a_running_job_shows_that_its_nodes_are_up(void **state)
{
    (void)state;
    run(JOBS "a,2025-03-01 10:00,600,8,remaining,node1\n", log_of_the_day(), "seed=1");
    assert_string_equal(database_text(db, "SELECT attempts, end_s FROM jobs"), "1|600.0");
    assert_string_equal(database_text(db, OUTAGES), "");
    run(JOBS "a,2025-03-01 10:00,600,8,remaining,node2\n", log_of_the_day(), "seed=1");
    assert_string_equal(database_text(db, OUTAGES), "node1|0.0||down|fan");
}

static void a_running_jobs_node_is_no_spare_while_another_is_idle(void **state)
{
    const char *late = scratch_file("late.txt", "day 9: fail node1\n");

    (void)state;
    run(JOBS "a,0,600,8,remaining,node4\nb,0,60,24,,\n", late, "recovery.spares=1");
    assert_near(database_number(db, "SELECT start_s FROM jobs WHERE job_id = 'b'"), 600, 0);
    run(JOBS "a,0,600,32,remaining,node[1-4]\n", late, "recovery.spares=1");
    assert_near(database_number(db, "SELECT total(value) FROM metrics WHERE name = 'gpu_s_spare'"),
                0, 0);
}

static void a_node_joins_in_the_state_that_it_would_be_in(void **state)
{
    const char *job = JOBS "a,2025-03-01 10:00,7200,8,,\n";

    (void)state;
    run(job, log_of_the_day(), "nodes.join=node1@93min");
    assert_string_equal(database_text(db, OUTAGES), "node1|5580.0|6000.0|down|disk");
    assert_near(metric("faults"), 0, 0);
    assert_near(metric("gpu_s_down"), 8 * 420, 1e-6);
    run(job, scratch_file("script.txt", "at 1 min: fail node1\n"), "nodes.join=node1@93min");
    assert_string_equal(database_text(db, OUTAGES), "");
}

/* The parts are almost always out, and none is repaired in the run. */
static const char *nearly_always(const char *keys)
{
    return scratch_file("always.yaml",
                        text_printf("sources: [{%s, mtbf: 1d, repair: 100 years}]", keys));
}

static void what_the_scheduler_never_learns_is_there_from_the_start(void **state)
{
    (void)state;
    run(JOBS "a,0,600,8,,\n", nearly_always("part: node, effect: slow, factor: 2"), "seed=1");
    assert_near(database_number(db, "SELECT end_s FROM jobs"), 1200, 0);
    assert_near(metric("faults"), 0, 0);
    assert_string_equal(database_text(db, OUTAGES), "");
}

static void a_cut_under_way_has_drained_its_nodes(void **state)
{
    (void)state;
    run(JOBS "a,0,600,8,remaining,node1\n", nearly_always("part: leaf"), "seed=1");
    assert_near(database_number(db, "SELECT end_s FROM jobs"), 600, 0);
    assert_near(metric("gpu_s_down"), 24 * 600, 1e-6);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(an_outage_under_way_is_known_and_is_no_fault_of_the_run),
        cmocka_unit_test(a_window_of_the_trace_meets_the_faults_of_its_dates),
        cmocka_unit_test(a_spare_stands_in_from_the_start),
        cmocka_unit_test(a_running_job_shows_that_its_nodes_are_up),
        cmocka_unit_test(a_running_jobs_node_is_no_spare_while_another_is_idle),
        cmocka_unit_test(a_node_joins_in_the_state_that_it_would_be_in),
        cmocka_unit_test(what_the_scheduler_never_learns_is_there_from_the_start),
        cmocka_unit_test(a_cut_under_way_has_drained_its_nodes),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}
