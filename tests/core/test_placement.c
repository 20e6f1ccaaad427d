#include <math.h>
#include <string.h>

#include "core/railsim_policy.h"
#include "tests/support/dice.h"
#include "tests/support/rig.h"

static const char *decide_one(struct rs_core *core, struct rs_request request)
{
    rig_submit(core, 0, 9, request);
    const char *decisions = rig_decide(core, 0);
    rs_destroy(core);
    return decisions;
}

/* Three leaves of four nodes. The first has node 0 with 6 GPUs free and three whole ones; the
 * second is idle; the third has node 8 full, node 9 with 2 GPUs free and two whole ones. */
static const char *place(const char *rule, struct rs_request request)
{
    struct rs_core *core = rig_create((struct rig_shape){.nodes = 12, .gpus = 8, .leaf_nodes = 4},
                                      (struct rs_config){.placement = rule});

    rig_occupy(core, 1, (struct rs_span){.first_node = 0, .node_count = 1, .gpu_mask = 0x03}, 10);
    rig_occupy(core, 2, (struct rs_span){.first_node = 8, .node_count = 1, .gpu_mask = 0xff}, 10);
    rig_occupy(core, 3, (struct rs_span){.first_node = 9, .node_count = 1, .gpu_mask = 0x3f}, 10);
    return decide_one(core, request);
}

#define GPUS(count) ((struct rs_request){.gpus = (count)})

static void simple_rules_choose_as_they_are_named(void **state)
{
    (void)state;
    assert_string_equal(place("first-fit", GPUS(2)), "9=0:0c");
    assert_string_equal(place("first-fit", GPUS(12)), "9=0:3c,1:ff");
    assert_string_equal(place("best-fit", GPUS(2)), "9=9:c0");
    assert_string_equal(place("spread", GPUS(2)), "9=4:03");
    assert_string_equal(place("spread", GPUS(24)), "9=1:ff,4-5:ff");
}

static void topology_takes_the_tightest_domain_that_fits(void **state)
{
    (void)state;
    assert_string_equal(place("topology", GPUS(2)), "9=9:c0");
    assert_string_equal(place("topology", GPUS(16)), "9=10-11:ff");
    assert_string_equal(place("topology", GPUS(18)), "9=9:c0,10-11:ff");
    assert_string_equal(place("topology", GPUS(20)), "9=0:3c,1-2:ff");
    assert_string_equal(place("topology", GPUS(32)), "9=4-7:ff");
    assert_string_equal(place("topology", GPUS(48)), "9=4-7:ff,10-11:ff");
}

static void topology_keeps_to_the_same_rails(void **state)
{
    (void)state;
    assert_string_equal(place("topology", (struct rs_request){.gpus = 16, .nodes = 4}), "9=0-3:3c");
    assert_string_equal(place("first-fit", (struct rs_request){.gpus = 16, .nodes = 4}),
                        "9=0:3c,1-3:0f");
}

static void segments_bind_every_rule(void **state)
{
    (void)state;
    for (size_t i = 0; rs_placement_rule_name(i); i++) {
        const char *rule = rs_placement_rule_name(i);
        assert_string_equal(place(rule, (struct rs_request){.gpus = 32, .segment_nodes = 4}),
                            "9=4-7:ff");
        assert_string_equal(place(rule, (struct rs_request){.gpus = 64, .segment_nodes = 4}), "");
    }
}

static void random_follows_its_seed(void **state)
{
    const char *chosen[3];

    (void)state;
    for (uint64_t i = 0; i < 3; i++)
        chosen[i] = decide_one(rig_create((struct rig_shape){.nodes = 200, .gpus = 8},
                                          (struct rs_config){.placement = "random", .seed = i / 2}),
                               GPUS(32));
    assert_string_equal(chosen[0], chosen[1]);
    assert_string_not_equal(chosen[0], chosen[2]);
}

static const char *place_on_mixed(struct rs_request request)
{
    static const struct rs_node NODES[] = {RIG_NODE(0, 0, 128, 4096), RIG_NODE(4, 1, 32, 512),
                                           RIG_NODE(4, 1, 32, 512), RIG_NODE(8, 2, 64, 1024),
                                           RIG_NODE(8, 2, 64, 1024)};

    return decide_one(rig_create((struct rig_shape){.nodes = 5},
                                 (struct rs_config){.nodes = NODES, .placement = "best-fit"}),
                      request);
}

static void nodes_may_differ(void **state)
{
    (void)state;
    assert_string_equal(place_on_mixed(GPUS(8)), "9=3:ff");
    assert_string_equal(place_on_mixed(GPUS(22)), "9=1:0f,2:03,3-4:ff");
    assert_string_equal(place_on_mixed((struct rs_request){.gpus = 8, .gpu_type = 1}), "9=1-2:0f");
    assert_string_equal(place_on_mixed((struct rs_request){.gpus = 1, .cpus = 33}), "9=3:01");
    assert_string_equal(place_on_mixed((struct rs_request){.cpus = 100}), "9=0:00");
    assert_string_equal(place_on_mixed((struct rs_request){.cpus = 190}), "9=0:00,3-4:00");
}

static void never_comes_with_its_reason(void **state)
{
    (void)state;
    assert_string_equal(place_on_mixed(GPUS(25)), "9!too_large");
    assert_string_equal(place_on_mixed((struct rs_request){.gpus = 1, .gpu_type = 3}),
                        "9!gpu_type");
    assert_string_equal(place_on_mixed((struct rs_request){.gpus = 9, .nodes = 1}), "9!node_size");
    assert_string_equal(place_on_mixed((struct rs_request){.gpus = 1, .memory_mib = 2000}),
                        "9!node_size");
    assert_string_equal(place("topology", (struct rs_request){.gpus = 40, .segment_nodes = 2}),
                        "9!segment");
}

static void named_nodes_are_kept_to(void **state)
{
    const struct rs_range some = {2, 4}, last = {11, 1};

    (void)state;
    assert_string_equal(place("topology", (struct rs_request){.gpus = 24, .only_on = {&some, 1}}),
                        "9=2-4:ff");
    assert_string_equal(place("topology", (struct rs_request){.gpus = 16, .required = {&last, 1}}),
                        "9=10-11:ff");
    assert_string_equal(place("first-fit", (struct rs_request){.gpus = 16, .required = {&last, 1}}),
                        "9=1:ff,11:ff");
}

static void components_leave_each_other_room(void **state)
{
    const struct rs_request leaf = {.size = sizeof leaf, .gpus = 32, .segment_nodes = 4};

    (void)state;
    assert_string_equal(
        place("first-fit", (struct rs_request){.gpus = 32, .next_component = &leaf}),
        "9=1-3:ff,4-7:ff,10:ff");
}

static const char *place_on_idle_nodes(struct rs_request request)
{
    return decide_one(rig_create((struct rig_shape){.nodes = 12, .gpus = 8},
                                 (struct rs_config){.placement = "first-fit"}),
                      request);
}

/* By the nodes that it can spare, `wide` is harder than `few`, and yet it would take all of its. */
static void components_are_tried_in_other_orders(void **state)
{
    const struct rs_range first = {0, 1}, next_five = {1, 5};
    struct rs_request few = {.size = sizeof few, .gpus = 1, .only_on = {&next_five, 1}};
    struct rs_request wide = {.size = sizeof wide, .gpus = 72, .next_component = &few};

    (void)state;
    assert_string_equal(place_on_idle_nodes(wide), "9=0:ff,1:01,2-9:ff");
    wide.next_component = NULL;
    few.next_component = &wide;
    assert_string_equal(place_on_idle_nodes((struct rs_request){
                            .gpus = 2, .only_on = {&first, 1}, .next_component = &few}),
                        "9=0:03,1:01,2-10:ff");
}

static const char *share(const char *rule, bool span_gpus, uint32_t shares)
{
    const struct rs_node node = {.gpus = 2, .cpus = 8, .shares_a_gpu = 100};
    struct rs_core *core = rig_create(
        (struct rig_shape){.nodes = 1},
        (struct rs_config){.nodes = &node, .placement = rule, .shares_span_gpus = span_gpus});

    rig_occupy(core, 1, (struct rs_span){.node_count = 1, .gpu_mask = 2, .shares = 40}, 10);
    return decide_one(
        core, (struct rs_request){.parts = &(struct rs_part){.node_count = 1, .shares = shares},
                                  .part_count = 1});
}

static void shares_come_from_one_gpu_unless_allowed(void **state)
{
    (void)state;
    assert_string_equal(share("best-fit", false, 50), "9=0:02/50");
    assert_string_equal(share("slurm", false, 50), "9=0:01/50");
    assert_string_equal(share("slurm", false, 150), "9!node_size");
    assert_string_equal(share("slurm", true, 150), "9=0:01/100,0:02/50");
    assert_string_equal(share("slurm", true, 161), "");
}

static void buddy_splits_the_smallest_cell(void **state)
{
    (void)state;
    assert_string_equal(place("buddy", GPUS(1)), "9=0:04");
    assert_string_equal(place("buddy", GPUS(3)), "9=0:70");
    assert_string_equal(place("buddy", GPUS(8)), "9=1:ff");
    assert_string_equal(place("buddy", GPUS(16)), "9=10-11:ff");
    assert_string_equal(place("buddy", GPUS(24)), "9=1-3:ff");
}

/* The highest node of the roomiest leaf, and GPUs that depend on the job's size. */
static double from_the_top(void *state, const struct rs_job_view *job,
                           const struct rs_node_view *node, uint64_t *gpu_mask)
{
    static const uint64_t MASKS[] = {0, 0x80, 0x01, 0x700};

    (void)state;
    *gpu_mask = job->gpus < 4 ? MASKS[job->gpus] : 0;
    return job->gpus == 4 ? INFINITY
                          : 1000.0 * node->leaf_taken + 100 * node->leaf_room + node->node;
}

static const char *score(uint32_t gpus)
{
    const struct rs_policy policy = {.size = sizeof policy, .score = from_the_top};
    struct rs_core *core = rig_create((struct rig_shape){.nodes = 8, .gpus = 8, .leaf_nodes = 4},
                                      (struct rs_config){.placement_policy = &policy});
    int64_t wake_us;

    rig_occupy(core, 1, (struct rs_span){.first_node = 5, .node_count = 1, .gpu_mask = 0xff}, 10);
    if (gpus < 2 || gpus > 4)
        return decide_one(core, GPUS(gpus));
    rig_submit(core, 0, 9, GPUS(gpus));
    assert_int_equal(rs_decide(core, 0, &wake_us), RS_POLICY_FAULT);
    const char *fault = rs_stats(core)->policy_fault;
    rs_destroy(core);
    return fault;
}

static void a_policy_s_score_is_followed_and_checked(void **state)
{
    (void)state;
    assert_string_equal(score(1), "9=3:80");
    assert_string_equal(score(40), "9=0-3:ff,7:ff");
    assert_contains(score(2), "another number of GPUs");
    assert_contains(score(3), "absent or has no room");
    assert_contains(score(4), "not a finite number");
}

/* A request that lists every node is placed node by node, and one that lists none by runs. */
static void a_flat_cluster_is_filled_as_any_other(void **state)
{
    enum { NODES = 150, JOBS = 400 };
    static const char *const RULES[] = {"topology", "first-fit", "best-fit"};
    const struct rs_nodes all = {&(struct rs_range){0, NODES}, 1};
    struct dice dice = {1};

    (void)state;
    for (size_t i = 0; i < 6; i++) {
        const struct rig_shape shape = {.nodes = NODES, .gpus = i % 2 ? 4 : 0};
        const struct rs_config config = {.queue = "greedy", .placement = RULES[i / 2]};
        struct rs_core *quick = rig_create(shape, config), *slow = rig_create(shape, config);
        size_t split = 0;

        for (uint64_t job = 1; job <= JOBS; job++) {
            struct rs_request request = {.nodes = 1 + roll(&dice, roll(&dice, 5) ? 9 : 90),
                                         .exclusive = true};

            rig_submit(quick, 0, job, request);
            request.only_on = all;
            rig_submit(slow, 0, job, request);

            const char *decisions = rig_decide(quick, 0);
            assert_string_equal(decisions, rig_decide(slow, 0));
            split += strchr(decisions, ',') != NULL;
            for (uint64_t old = 1; old <= job; old++) {
                struct rs_event end = {.kind = RS_ENDED, .job = old, .attempt = 1};

                if (!roll(&dice, 9))
                    assert_int_equal(rig_try(quick, 0, end), rig_try(slow, 0, end));
            }
        }
        assert_true(split > JOBS / 10);
        rs_destroy(quick);
        rs_destroy(slow);
    }
}

static void an_empty_node_with_a_drained_gpu_is_the_fuller(void **state)
{
    struct rs_core *core = rig_create((struct rig_shape){.nodes = 3, .gpus = 4},
                                      (struct rs_config){.placement = "best-fit"});

    (void)state;
    rig_apply(core, 0, (struct rs_event){.kind = RS_GPUS_DRAIN, .node = 2, .gpu_mask = 1});
    rig_submit(core, 0, 1, (struct rs_request){.nodes = 1, .exclusive = true});
    assert_string_equal(rig_decide(core, 0), "1=2:00");
    rs_destroy(core);
}

static void ties_go_by_rank_where_that_is_not_the_nodes_order(void **state)
{
    const struct rs_node nodes[] = {
        {.gpus = 4, .rank = 1}, {.gpus = 4, .rank = 2}, {.gpus = 4, .rank = 0}};
    struct rs_core *core = rig_create((struct rig_shape){.nodes = 3},
                                      (struct rs_config){.nodes = nodes, .placement = "fgd"});

    (void)state;
    rig_submit(core, 0, 1, GPUS(4));
    assert_string_equal(rig_decide(core, 0), "1=2:0f");
    rs_destroy(core);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(simple_rules_choose_as_they_are_named),
        cmocka_unit_test(topology_takes_the_tightest_domain_that_fits),
        cmocka_unit_test(topology_keeps_to_the_same_rails),
        cmocka_unit_test(segments_bind_every_rule),
        cmocka_unit_test(random_follows_its_seed),
        cmocka_unit_test(nodes_may_differ),
        cmocka_unit_test(a_flat_cluster_is_filled_as_any_other),
        cmocka_unit_test(an_empty_node_with_a_drained_gpu_is_the_fuller),
        cmocka_unit_test(ties_go_by_rank_where_that_is_not_the_nodes_order),
        cmocka_unit_test(buddy_splits_the_smallest_cell),
        cmocka_unit_test(a_policy_s_score_is_followed_and_checked),
        cmocka_unit_test(named_nodes_are_kept_to),
        cmocka_unit_test(components_leave_each_other_room),
        cmocka_unit_test(components_are_tried_in_other_orders),
        cmocka_unit_test(shares_come_from_one_gpu_unless_allowed),
        cmocka_unit_test(never_comes_with_its_reason),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}
