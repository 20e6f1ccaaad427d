#include "tests/support/harness.h"

#include "core/array.h"

#define TREE "--cluster=tests/data/requests/tree-16/slurm.conf"

static const char *script(const char *lines)
{
    return scratch_file("job.sh", text_printf("#!/bin/bash\n%ssrun true\n", lines));
}

static void assert_runs(struct finished finished, const char *with)
{
    assert_int_equal(finished.status, 0);
    assert_contains(finished.out, with);
}

static void gpus_count_by_node_job_or_task(void **state)
{
    (void)state;
    assert_runs(railsim("request", script("#SBATCH -N 4 --gres=gpu:8\n")), "4 nodes with 32 GPUs");
    assert_runs(railsim("request", script("#SBATCH -N 4 --gpus=8\n")), "4 nodes with 8 GPUs");
    assert_runs(railsim("request", script("#SBATCH -N 4 --ntasks-per-node=8 --gpus-per-task=1\n")),
                "4 nodes with 32 GPUs");
}

static void a_late_directive_is_ignored_with_a_warning(void **state)
{
    struct finished finished =
        railsim("request", script("#SBATCH --nodes=2\n\n# a comment\n#SBATCH --gpus-per-node=8\n"
                                  "##SBATCH --nodes=16\nset -e\n#SBATCH --nodes=64\n"));

    (void)state;
    assert_runs(finished, "2 nodes with 16 GPUs");
    assert_contains(finished.err, "job.sh:8: this line is ignored");
}

static void what_is_not_modelled_is_said(void **state)
{
    struct finished finished = railsim("request", "--", "-N2,4", "--gres=gpu:8", "--contiguous");

    (void)state;
    assert_runs(finished, "4 nodes with 32 GPUs");
    assert_contains(finished.err, "the job always takes 4");
    assert_contains(finished.err, "--contiguous is not modelled");
}

static void the_command_line_overrides_the_script(void **state)
{
    const char *path = script("#SBATCH -J 'a # b' --nodes 2 # why\n#SBATCH --gpus-per-n=\"4\"\n");

    (void)state;
    assert_runs(railsim("request", TREE, "--", "-HN3", path, "-N9"), "3 nodes with 12 GPUs");
}

static void components_lie_on_different_nodes(void **state)
{
    (void)state;
    assert_runs(railsim("request", TREE, script("#SBATCH -G2\n#SBATCH hetjob\n#SBATCH -G3\n")),
                "2 nodes with 5 GPUs");
    assert_runs(railsim("request", TREE, "--", "-N2", ":", "-N3"), "Runs on 5 nodes");
    assert_int_equal(railsim("request", TREE, "--", "-N9", ":", "-N9").status, 1);
}

static void a_refusal_has_its_place_and_remedy(void **state)
{
    struct finished finished = railsim("request", "--json", script("#SBATCH --time=1h\n"));

    (void)state;
    assert_int_equal(finished.status, 1);
    assert_contains(finished.out, "\"verdict\": \"rejected\"");
    assert_contains(finished.out, "\"reason\": \"Invalid --time specification\"");
    assert_contains(finished.out, "job.sh:2: --time takes minutes");
    assert_contains(railsim("request", script("#SBATCH --nodes = 2\n")).out, "job.sh:2:");
    assert_contains(railsim("request", TREE, "--", "--gpus=16", "-N1").out, "write --nodes=2");
    assert_refused(railsim("request", scratch_path("absent.sh")), "absent.sh");
}

static void public_scripts_are_read(void **state)
{
    (void)state;
    assert_runs(railsim("request", public_data("sbatch/bloom-176b.txt")),
                "24 nodes with 192 GPUs, 1,536 CPUs");
    assert_runs(railsim("request", public_data("sbatch/smollm-edu-bert.txt")), "128 such jobs");
    assert_runs(railsim("request", public_data("sbatch/smollm-pretrain.txt")),
                "48 nodes with 384 GPUs");
}

static void a_reservation_is_for_those_that_it_names(void **state)
{
    static const char *const CASES[][3] = {{"Users=ann", "ann", "bob"},
                                           {"Users=-ann", "bob", "ann"},
                                           {"Accounts=science", "ann", "bob"},
                                           {"Accounts=-science", "bob", "ann"}};
    const char *conf =
        scratch_file("slurm.conf", "NodeName=n1\nPartitionName=all Nodes=ALL Default=YES\n");

    (void)state;
    scratch_file("sacctmgr-assoc.txt", "Account|User|ParentName\nroot||\nscience||root\n"
                                       "ml||science\nml|ann|\nweb||root\nweb|bob|\n");
    for (size_t i = 0; i < LENGTH_OF(CASES); i++) {
        scratch_file("reservations.txt",
                     text_printf("ReservationName=r StartTime=1800000000 EndTime=1800009000 "
                                 "Nodes=n1 %s\n",
                                 CASES[i][0]));
        assert_runs(
            railsim("request", "--cluster", conf, "--user", CASES[i][1], "--", "--reservation=r"),
            "1 node");
        assert_contains(
            railsim("request", "--cluster", conf, "--user", CASES[i][2], "--", "--reservation=r")
                .out,
            "Access denied to requested reservation");
    }
}

/* As Slurm 26.05 did with EnforcePartLimits=NO, its default. */
static void a_partition_turns_jobs_away_only_if_limits_are_enforced(void **state)
{
    static const char *const OPTIONS[] = {"--account=web", "--qos=spare"};

    (void)state;
    for (int i = 0; i < 4; i++) {
        const char *conf = scratch_file(
            "parts.conf",
            text_printf("EnforcePartLimits=%s\nNodeName=n1\nPartitionName=all Nodes=ALL "
                        "Default=YES DenyAccounts=web DenyQos=spare\n",
                        i / 2 ? "ALL" : "NO"));

        assert_contains(railsim("request", "--cluster", conf, "--json", "--", OPTIONS[i % 2]).out,
                        i / 2 ? "\"rejected\"" : "\"never\"");
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(gpus_count_by_node_job_or_task),
        cmocka_unit_test(a_late_directive_is_ignored_with_a_warning),
        cmocka_unit_test(what_is_not_modelled_is_said),
        cmocka_unit_test(the_command_line_overrides_the_script),
        cmocka_unit_test(components_lie_on_different_nodes),
        cmocka_unit_test(a_refusal_has_its_place_and_remedy),
        cmocka_unit_test(a_reservation_is_for_those_that_it_names),
        cmocka_unit_test(a_partition_turns_jobs_away_only_if_limits_are_enforced),
        cmocka_unit_test(public_scripts_are_read),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}
