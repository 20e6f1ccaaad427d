#include "tests/support/harness.h"

#include <jansson.h>

static void describes_the_default_cluster(void **state)
{
    struct finished run = railsim("cluster");

    (void)state;
    assert_int_equal(run.status, 0);
    assert_contains(run.out, "h100-1024: 128 nodes, 1,024 GPUs");
    assert_contains(run.out, "128 with 8 GPUs of type h100, 224 CPUs, 2 TiB");
    assert_contains(run.out, "group4: 32 nodes, 256 GPUs (node[097-128])");
}

static void describes_the_links_and_numbers_the_switches(void **state)
{
    const char *out = railsim("cluster", "--set", "fabric.oversubscription=4:1").out;

    (void)state;
    assert_contains(out, "8 NICs of 400 Gb/s; NVSwitch at 450 GB/s a GPU");
    assert_contains(out, "4 groups of 32 nodes, with 8 leaves each, oversubscribed 4:1");
    assert_contains(out, "Leaves are numbered 0 to 31");
    assert_contains(out, "Spines are numbered 0 to 15");
    assert_contains(railsim("cluster", "topologies/examples/dgx1-mesh.yaml").out,
                    "GPU 1    1   X   2   1   0   2   0   0\n");
    assert_contains(railsim("cluster", "topologies/examples/nvl72.yaml").out,
                    "16 NVLink domains of 18 nodes");
    assert_contains(railsim("cluster", "topologies/examples/rail-only.yaml", "--json").out,
                    "\"kind\": \"rail-only\"");
}

static void refuses_an_override_that_cannot_apply(void **state)
{
    const char *db = scratch_path("runs.db");

    (void)state;
    assert_refused(railsim("cluster", "--set", "seed=2"), "no setting of the fabric");
    assert_refused(railsim("cluster", "--set", "fabric.nic_speed=-4"), "\"-4\" is not a speed");
    assert_refused(
        railsim("run", "--db", db, "--cluster", "flat-8", "--set", "fabric.routing=ecmp"),
        "flat-8 is flat and has no fabric");
}

static void abridges_only_domains_that_are_alike(void **state)
{
    (void)state;
    assert_contains(railsim("cluster", "topologies/examples/llama3-pods.yaml").out,
                    "    ... and 191 more like rack193, up to rack384\n");
    assert_contains(railsim("cluster", "h100-10248").out,
                    "  ... and 9 more like pod1, up to pod10\n  pod11: 1 node, 8 GPUs");
}

static void prints_totals_and_the_tree_as_json(void **state)
{
    struct finished run = railsim("cluster", "topologies/examples/mixed.yaml", "--json");
    json_t *root = json_loads(run.out, 0, NULL);
    int nodes = 0;
    int gpus = 0;
    const char *hosts = "";

    (void)state;
    assert_int_equal(json_unpack(root, "{s:i, s:i, s:[{s:[{}, {s:s}]}]}", "nodes", &nodes, "gpus",
                                 &gpus, "domains", "domains", "hosts", &hosts),
                     0);
    assert_int_equal(nodes, 90);
    assert_int_equal(gpus, 656);
    assert_string_equal(hosts, "h[033-050,053-060]");
    json_decref(root);
}

static void a_file_name_in_another_encoding_still_gives_json(void **state)
{
    const char *path = scratch_file("caf\xe9.yaml", "node_types: {a: {cpus: 2}}\nnodes: 3\n");
    struct finished run = railsim("cluster", path, "--json");

    (void)state;
    assert_int_equal(run.status, 0);
    assert_contains(run.out, "caf\xef\xbf\xbd.yaml");
}

static void a_bad_file_exits_with_2_and_prints_no_result(void **state)
{
    struct finished run = railsim("cluster", scratch_file("bad.yaml", "\nnode: 4\n"), "--json");

    (void)state;
    assert_int_equal(run.status, 2);
    assert_string_equal(run.out, "");
    assert_contains(run.err, "bad.yaml:2: unknown key \"node\"; did you mean \"nodes\"?");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(describes_the_default_cluster),
        cmocka_unit_test(describes_the_links_and_numbers_the_switches),
        cmocka_unit_test(refuses_an_override_that_cannot_apply),
        cmocka_unit_test(abridges_only_domains_that_are_alike),
        cmocka_unit_test(prints_totals_and_the_tree_as_json),
        cmocka_unit_test(a_file_name_in_another_encoding_still_gives_json),
        cmocka_unit_test(a_bad_file_exits_with_2_and_prints_no_result),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}
