/* The rule "fgd": what it takes for typical, and the nodes that it need not score. */
#include "tests/support/dice.h"
#include "tests/support/rig.h"

static const struct rs_request TWO = {.size = sizeof TWO, .gpus = 2},
                               FOUR = {.size = sizeof FOUR, .gpus = 4};

/* Node 0 has 4 GPUs free, and node 1 has 3. A job of two strands two on the first for jobs of four;
 * for jobs of two, the nodes tie. */
static struct rs_core *create(void)
{
    struct rs_core *core = rig_create((struct rig_shape){.nodes = 2, .gpus = 4},
                                      (struct rs_config){.placement = "fgd"});

    rig_apply(core, 0, (struct rs_event){.kind = RS_GPUS_DRAIN, .node = 1, .gpu_mask = 8});
    return core;
}

static void request_and_cancel(struct rs_core *core, struct rs_request request)
{
    for (int i = 0; i < 40; i++) {
        rig_submit(core, 0, 9, request);
        rig_apply(core, 0, (struct rs_event){.kind = RS_CANCEL, .job = 9});
    }
}

static void assert_two_go(struct rs_core *core, const char *where)
{
    rig_submit(core, 0, 1, TWO);
    assert_string_equal(rig_decide(core, 0), where);
    rs_destroy(core);
}

static void it_learns_from_requests(void **state)
{
    struct rs_core *core = create();

    (void)state;
    assert_two_go(create(), "1=0:03");
    request_and_cancel(core, FOUR);
    assert_two_go(core, "1=1:03");
}

static void what_is_foretold_alone_counts(void **state)
{
    struct rs_core *core = create();

    (void)state;
    request_and_cancel(core, FOUR);
    rig_apply(core, 0, (struct rs_event){.kind = RS_FORETELL, .request = &TWO});
    request_and_cancel(core, FOUR);
    assert_two_go(core, "1=0:03");
}

/* Where nodes may change, none is taken to be like another, and each is scored. */
static void leaving_out_equal_nodes_changes_no_choice(void **state)
{
    const struct rig_shape shape = {.nodes = 80, .gpus = 8, .leaf_nodes = 16};
    struct rs_config config = {.placement = *state};
    struct rs_core *quick = rig_create(shape, config);
    struct dice dice = {1};

    config.nodes_change = true;
    struct rs_core *slow = rig_create(shape, config);
    for (uint64_t job = 1; job <= 400; job++) {
        struct rs_request request = {.gpus = 1 + roll(&dice, roll(&dice, 6) ? 8 : 90),
                                     .cpus = job > 200 ? roll(&dice, 20) : 0};
        struct rs_event drain = {.kind = RS_GPUS_DRAIN, .node = roll(&dice, 80), .gpu_mask = 1};

        if (job % 20 == 0)
            assert_int_equal(rig_try(quick, 0, drain), rig_try(slow, 0, drain));
        rig_submit(quick, 0, job, request);
        rig_submit(slow, 0, job, request);
        assert_string_equal(rig_decide(quick, 0), rig_decide(slow, 0));
        for (uint64_t old = 1; old <= job; old++) {
            struct rs_event end = {.kind = RS_ENDED, .job = old, .attempt = 1};

            if (!roll(&dice, 25))
                assert_int_equal(rig_try(quick, 0, end), rig_try(slow, 0, end));
        }
    }
    assert_true(rs_stats(quick)->running > 10);
    rs_destroy(quick);
    rs_destroy(slow);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(it_learns_from_requests),
        cmocka_unit_test(what_is_foretold_alone_counts),
        cmocka_unit_test_prestate(leaving_out_equal_nodes_changes_no_choice, "fgd"),
        cmocka_unit_test_prestate(leaving_out_equal_nodes_changes_no_choice, "fgd-best-fit"),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}
