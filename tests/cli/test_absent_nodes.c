/* Nodes that are away or spare are no capacity: the schedule is that of the cluster without them.
 */
#include "tests/support/drawn_trace.h"

#include <string.h>

#include "core/array.h"
#include "core/railsim.h"
#include "tests/support/query.h"

#define TYPES                                                                     \
    "node_types:\n  usual: {gpus: 8, gpu_type: h100, cpus: 96, nic_speed: 200}\n" \
    "  small: {gpus: 4, gpu_type: h100, cpus: 48}\n"                              \
    "  large: {gpus: 16, gpu_type: h100, cpus: 400}\n"                            \
    "fabric: {oversubscription: 2}\ndomains:\n"
#define LEAF(name, type, nodes) "  - {name: " name ", node_type: " type ", nodes: '" nodes "'}\n"
#define ALIKE TYPES LEAF("a", "usual", "n[1-3]") LEAF("b", "usual", "n[4-6]")
#define MIXED TYPES LEAF("a", "usual", "n[1-4]") LEAF("b", "small", "n[5-8]")

/* The four nodes that are added would give jobs a tighter domain, a larger node, or enough nodes of
 * one size. */
static const char *const CLUSTERS[][2] = {
    {ALIKE, LEAF("x", "usual", "x[1-4]")},
    {ALIKE, LEAF("x", "large", "x[1-4]")},
    {MIXED, LEAF("x", "usual", "x[1-4]")},
};

struct trial {
    struct drawn_trace trace;
    const char *queue, *placement;
};

static const char *schedule_on(struct trial trial, const char *cluster, const char *absence)
{
    /* A model with a script alone sets no checkpoints, and this one strikes after the end. */
    const char *no_faults = scratch_file("none.txt", "day 9000: fail n1 for 1 h\n");

    return schedule_of(trial.trace,
                       (const char *const[]){text_printf("queue=%s", trial.queue),
                                             text_printf("placement=%s", trial.placement),
                                             text_printf("cluster=%s", cluster),
                                             text_printf("failures=%s", no_faults), absence, NULL});
}

static void assert_same(struct trial trial, const char *schedule, const char *expected,
                        const char *absence)
{
    if (strcmp(schedule, expected) != 0)
        fail_msg("seed %d under %s and %s: %s", (int)trial.trace.seed, trial.queue, trial.placement,
                 absence);
}

static void try_cluster_file(struct trial trial)
{
    static const char *const ABSENCES[] = {"nodes.leave=4@0", "nodes.join=4@1000d",
                                           "recovery.spares=4"};
    const char *const *parts = CLUSTERS[trial.trace.seed % LENGTH_OF(CLUSTERS)];
    const char *with = scratch_file("with.yaml", text_printf("%s%s", parts[0], parts[1]));
    const char *expected = schedule_on(trial, scratch_file("without.yaml", parts[0]), NULL);

    for (size_t i = 0; i < LENGTH_OF(ABSENCES); i++)
        assert_same(trial, schedule_on(trial, with, ABSENCES[i]), expected, ABSENCES[i]);
}

static const char *slurm_conf(const char *more_nodes)
{
    return scratch_file(
        "slurm.conf", text_printf("GresTypes=gpu\nSelectType=select/cons_tres\n"
                                  "SelectTypeParameters=CR_Core\n"
                                  "PriorityType=priority/multifactor\nPriorityWeightJobSize=1000\n"
                                  "PriorityWeightAge=1000\nPriorityMaxAge=1-0\n"
                                  "NodeName=n[1-6] CPUs=96 Gres=gpu:h100:8\n%s\n"
                                  "PartitionName=all Nodes=ALL Default=YES\n",
                                  more_nodes));
}

static void try_slurm_conf(struct trial trial)
{
    static const struct {
        const char *state, *setting;
        bool slurm_counts_them; /* in a job's share of the cluster, and so in its priority */
    } ABSENCES[] = {{"FUTURE", NULL, false},
                    {"DOWN", NULL, true},
                    {"DRAIN", NULL, true},
                    {"UNKNOWN", "nodes.join=4@1000d", false}};
    const char *hardware =
        trial.trace.seed % 3 ? "CPUs=400 Gres=gpu:h100:16" : "CPUs=96 Gres=gpu:h100:8";
    const char *expected = schedule_on(trial, slurm_conf(""), NULL);

    for (size_t i = 0; i < LENGTH_OF(ABSENCES); i++) {
        const char *line = text_printf("NodeName=x[1-4] %s State=%s", hardware, ABSENCES[i].state);

        if (!ABSENCES[i].slurm_counts_them || strcmp(trial.queue, "slurm") != 0)
            assert_same(trial, schedule_on(trial, slurm_conf(line), ABSENCES[i].setting), expected,
                        line);
    }
}

/* Six seeds in a row meet each cluster with both kinds of trace. */
static void try_rules(void (*try)(struct trial), const char *queue, const char *placement,
                      uint64_t first_seed, uint64_t seeds)
{
    for (uint64_t seed = first_seed; seed < first_seed + seeds; seed++)
        try((struct trial){{.seed = seed, .whole_nodes = seed % 2}, queue, placement});
}

static void under_every_queue_rule(void **state)
{
    (void)state;
    for (size_t i = 0; rs_queue_rule_name(i); i++)
        try_rules(try_cluster_file, rs_queue_rule_name(i), "topology", 6 * i, 6);
}

static void under_every_placement_rule(void **state)
{
    (void)state;
    for (size_t i = 0; rs_placement_rule_name(i); i++)
        try_rules(try_cluster_file, "easy", rs_placement_rule_name(i), 6 * i, 6);
}

static void in_a_slurm_conf(void **state)
{
    (void)state;
    for (size_t i = 0; rs_queue_rule_name(i); i++)
        try_rules(try_slurm_conf, rs_queue_rule_name(i), "slurm", 3 * i, 3);
}

/* Account A holds both nodes that are there, which is twice its quota. */
static void drf_reclaims_a_quota_of_the_nodes_that_are_up(void **state)
{
    const char *trace = scratch_file(
        "quota.csv", "job_id,submit,duration,gpus,time_limit,account\n"
                     "a1,0,86400,8,90000,A\na2,0,86400,8,90000,A\nb1,1000,3600,8,4000,B\n");
    const char *const CASES[][2] = {
        {"h100-16", "seed=1"},
        {"h100-32", "nodes.leave=2@0"},
        {"h100-32", text_printf("failures=%s",
                                scratch_file("drain.txt", "day 0: drain node[3-4] for 9 days\n"))}};

    (void)state;
    for (size_t i = 0; i < LENGTH_OF(CASES); i++) {
        const char *db = scratch_path(text_printf("quota%zu.db", i));

        assert_int_equal(railsim("run", "--trace", trace, "--queue", "drf", "--cluster",
                                 CASES[i][0], "--set", CASES[i][1], "--db", db)
                             .status,
                         0);
        assert_near(database_number(db, "SELECT start_s - submit_s FROM jobs WHERE job_id = 'b1'"),
                    300, 0);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(under_every_queue_rule),
        cmocka_unit_test(under_every_placement_rule),
        cmocka_unit_test(in_a_slurm_conf),
        cmocka_unit_test(drf_reclaims_a_quota_of_the_nodes_that_are_up),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}
