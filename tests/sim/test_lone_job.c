/* Under every queue rule, damaged hardware never shortens a job that has the cluster to itself. */
#include "core/array.h"
#include "core/railsim.h"
#include "input/units.h"
#include "tests/support/dice.h"
#include "tests/support/replay.h"

enum { TRIALS = 30 };
enum damage { NODE_DOWN, GPU_DOWN, NIC_CUT, LEAF_CUT, FLAP, SLOW, SPINE_LOST, DAMAGES };

/* Spares leave a rack of the last partly filled. A fault that moves the job off it can then mend a
 * poor placement, so it has none. */
static const struct testbed {
    const char *name;
    uint32_t nodes, group_nodes, node_gpus, most_spares;
} TESTBEDS[] = {{"h100-1024", 128, 32, 8, 2},
                {"topologies/examples/h100-1024-4to1.yaml", 128, 32, 8, 2},
                {"topologies/examples/nvl72.yaml", 288, 144, 4, 2}};

static const char *deed_of(const struct testbed *testbed, enum damage damage, struct dice *dice)
{
    /* Most jobs are placed from the first node on. */
    uint32_t node = 1 + roll(dice, 1 + roll(dice, testbed->nodes)),
             unit = roll(dice, testbed->node_gpus);

    switch (damage) {
    case NODE_DOWN:
        return text_printf("fail node%03u", node);
    case GPU_DOWN:
        return text_printf("fail gpu %u of node%03u", unit, node);
    case NIC_CUT:
        return text_printf("cut nic %u of node%03u", unit, node);
    case LEAF_CUT:
        return text_printf("cut leaf %u",
                           (node - 1) / testbed->group_nodes * testbed->node_gpus + unit);
    case FLAP:
        return text_printf("flap nic %u of node%03u", unit, node);
    case SLOW:
        return text_printf("slow node%03u by 1.%03ux", node, 1 + roll(dice, 999));
    default:
        return text_printf("fail spine 0-%u", roll(dice, 4));
    }
}

/* A third strike before the job is placed. */
static const char *script_of(const struct testbed *testbed, enum damage damage, uint32_t work_s,
                             struct dice *dice)
{
    const char *script = "";

    for (uint32_t lines = 1 + roll(dice, 3); lines--;) {
        uint32_t at_s = roll(dice, 3) ? roll(dice, work_s) : 0;
        uint32_t for_s = 1 + roll(dice, damage == FLAP ? 100 : 2 * work_s);

        script = text_printf("%sat %u s: %s for %u s\n", script, at_s,
                             deed_of(testbed, damage, dice), for_s);
    }
    return script;
}

static struct sim_options options_of(const struct testbed *testbed, const char *queue,
                                     struct dice *dice)
{
    struct sim_options options = sim_defaults();

    options.queue = queue;
    options.default_traffic = (struct traffic){roll(dice, 2) ? ALL_REDUCE : ALL_TO_ALL, 0.3};
    options.recovery.spares = roll(dice, testbed->most_spares + 1);
    options.recovery.checkpoint_every_us = roll(dice, 3) * (10 * MINUTE_US);
    /* Free recovery hides no gain behind its own cost. */
    if (roll(dice, 2))
        options.recovery.detection_us = options.recovery.restart_us =
            options.recovery.checkpoint_stall_us = 0;
    return options;
}

static int64_t end_us(const char *cluster, const char *script, struct job job,
                      struct sim_options options)
{
    struct run_record *record =
        replay_with_faults(cluster, scratch_file("script.txt", script), &job, 1, options);
    int64_t found_us = record->jobs[0].end_us;

    assert_int_equal(record->jobs[0].outcome, OUTCOME_COMPLETED);
    run_record_destroy(record);
    return found_us;
}

static bool is_lengthened(const char *queue, enum damage damage, struct dice *dice)
{
    const struct testbed *testbed = &TESTBEDS[roll(dice, LENGTH_OF(TESTBEDS))];
    uint32_t work_s = 1 + roll(dice, 20000), most_gpus = roll(dice, 3) ? 1008 : 24;
    const struct job job = {.gpus = 1 + roll(dice, most_gpus), .work_us = work_s * SECOND_US};
    struct sim_options options = options_of(testbed, queue, dice);
    const char *script = script_of(testbed, damage, work_s, dice);
    int64_t healthy_us = end_us(testbed->name, "day 999: flap nic 0 of node001", job, options);
    int64_t damaged_us = end_us(testbed->name, script, job, options);

    if (damaged_us < healthy_us)
        fail_msg("under %s on %s, %u GPUs for %u s end %s sooner after\n%s", queue, testbed->name,
                 job.gpus, work_s, format_seconds(healthy_us - damaged_us).text, script);
    return damaged_us > healthy_us;
}

static void no_fault_shortens_a_lone_job(void **state)
{
    struct dice dice = {1};

    (void)state;
    for (size_t rule = 0; rs_queue_rule_name(rule); rule++) {
        for (enum damage damage = NODE_DOWN; damage < DAMAGES; damage++) {
            size_t lengthened = 0;

            for (int trial = 0; trial < TRIALS; trial++)
                lengthened += is_lengthened(rs_queue_rule_name(rule), damage, &dice);
            assert_true(lengthened > 0);
        }
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {cmocka_unit_test(no_fault_shortens_a_lone_job)};

    return cmocka_run_group_tests(tests, NULL, NULL);
}
