#include "tests/support/harness.h"

#include <string.h>

#include "core/array.h"
#include "topologies/cluster.h"

#define ONE_TYPE "node_types: {hgx: {gpus: 8, cpus: 16}}\n"
#define TWO_TYPES "node_types: {big: {gpus: 8, cpus: 16}, small: {gpus: 2, cpus: 4}}\n"

static struct error error;

static struct cluster *open_cluster(const char *description)
{
    struct cluster *cluster = cluster_open(description, &error);

    if (!cluster)
        fail_msg("%s", error.message);
    return cluster;
}

static const char *node_name(const struct cluster *cluster, uint32_t node)
{
    return names_text(&cluster->node_names, cluster->nodes[node].name);
}

/* Each domain as name:first+count. */
static const char *domains_of(const char *description)
{
    struct cluster *cluster = open_cluster(description);
    const char *text = "";

    for (uint32_t i = 0; i < cluster->domain_count; i++) {
        const struct cluster_domain *domain = &cluster->domains[i];

        text = text_printf("%s%s%s:%u+%u", text, i ? " " : "",
                           names_text(&cluster->domain_names, domain->name), domain->first_node,
                           domain->node_count);
    }
    cluster_destroy(cluster);
    return text;
}

/* Each node as name:GPUs. */
static const char *nodes_of(const char *description)
{
    struct cluster *cluster = open_cluster(description);
    const char *text = "";

    for (uint32_t i = 0; i < cluster->node_count; i++)
        text = text_printf("%s%s%s:%u", text, i ? " " : "", node_name(cluster, i),
                           cluster_node_type(cluster, i)->gpus);
    cluster_destroy(cluster);
    return text;
}

static const char *file_of(const char *text)
{
    return scratch_file("cluster.yaml", text);
}

static void h100_nodes_are_hgx(void **state)
{
    struct cluster *cluster = open_cluster("h100-1024");
    const struct node_type *type = cluster_node_type(cluster, 127);

    (void)state;
    assert_int_equal(cluster->node_count, 128);
    assert_int_equal(cluster_gpus(cluster), 1024);
    assert_string_equal(names_text(&cluster->gpu_types, type->gpu_type), "h100");
    assert_int_equal(type->cpus, 224);
    assert_int_equal(type->memory_mib, 2 * 1024 * 1024);
    assert_false(cluster->flat);
    cluster_destroy(cluster);
}

static void h100_domains_follow_its_size(void **state)
{
    (void)state;
    assert_string_equal(domains_of("h100-8"), "");
    assert_string_equal(domains_of("h100-256"), "");
    assert_string_equal(domains_of("h100-520"), "group1:0+32 group2:32+32 group3:64+1");
    assert_null(strstr(domains_of("h100-2048"), "pod"));
    assert_contains(domains_of("h100-2400"), "group8:224+32 pod3:256+44 group9:256+32");
}

static void flat_nodes_sort_by_name(void **state)
{
    struct cluster *cluster = open_cluster("flat-1000");

    (void)state;
    assert_true(cluster->flat);
    assert_int_equal(cluster_gpus(cluster), 0);
    assert_int_equal(cluster->domain_count, 0);
    assert_int_equal(cluster->node_count, 1000);
    for (uint32_t i = 0; i < cluster->node_count; i++)
        assert_string_equal(node_name(cluster, i), text_printf("node%04u", i + 1));
    cluster_destroy(cluster);
}

static void refuses_sizes_that_do_not_exist(void **state)
{
    static const char *const NAMES[] = {"h100-0",  "h100-12", "flat-1048577",
                                        "flat--1", "a100-64", "flat-99999999999999999999"};

    (void)state;
    for (size_t i = 0; i < LENGTH_OF(NAMES); i++) {
        assert_null(cluster_open(NAMES[i], &error));
        assert_int_equal(error.kind, ERROR_INPUT);
        assert_contains(error.message, NAMES[i]);
    }
    assert_false(cluster_is_built_in("h100-1024.yaml"));
}

static void the_first_example_is_the_built_in_cluster(void **state)
{
    const char *example = "topologies/examples/h100-1024.yaml";

    (void)state;
    assert_string_equal(domains_of(example), domains_of("h100-1024"));
    assert_string_equal(nodes_of(example), nodes_of("h100-1024"));
}

static void copies_are_numbered_across_the_cluster(void **state)
{
    const char *path = file_of(ONE_TYPE "domains:\n"
                                        "  - name: pod\n"
                                        "    count: 2\n"
                                        "    domains: [{name: nvl72, count: 2, nodes: 3}]\n"
                                        "  - {name: pod, count: 1, nodes: 1}\n");

    (void)state;
    assert_string_equal(domains_of(path), "pod1:0+6 nvl72-1:0+3 nvl72-2:3+3 "
                                          "pod2:6+6 nvl72-3:6+3 nvl72-4:9+3 pod3:12+1");
}

static void nodes_inherit_their_type_and_keep_their_order(void **state)
{
    const char *path = file_of(TWO_TYPES "domains:\n"
                                         "  - name: hall\n"
                                         "    nodes:\n"
                                         "      - z[2,1]\n"
                                         "      - {node_type: big, nodes: 2}\n"
                                         "    domains:\n"
                                         "      - {name: leaf, nodes: node2}\n"
                                         "    node_type: small\n"
                                         "node_type: big\n"
                                         "nodes: 1\n");

    (void)state;
    assert_string_equal(nodes_of(path), "z2:2 z1:2 node1:8 node3:8 node2:2 node4:8");
    assert_string_equal(domains_of(path), "hall:0+5 leaf:4+1");
}

static void refuses_an_inconsistent_file_with_its_line(void **state)
{
    static const char *const CASES[][2] = {
        {"", "cluster.yaml:1: \"node_types\" is missing"},
        {"- 1\n", ":1: found a list"},
        {ONE_TYPE, ":1: the cluster has no nodes"},
        {ONE_TYPE "domian: []\n", ":2: unknown key \"domian\"; did you mean \"domains\"?"},
        {"node_types:\n a: {gpus: 8}\n", ":2: a: \"cpus\" is missing"},
        {"node_types:\n a: {gpus: 65, cpus: 1}\n", ":2: gpus: \"65\""},
        {"node_types:\n a: {gpu_type: h100, cpus: 1}\n", ":2: gpu_type: \"h100\" is given"},
        {"node_types:\n a: {gpus: 1, cpus: 1, memory: lots}\n", ":2: memory: \"lots\""},
        {TWO_TYPES "nodes: 4\n", ":2: nodes: these nodes have no type"},
        {TWO_TYPES "node_type: smal\n", ":2: node_type: \"smal\" is unknown; did you mean"},
        {ONE_TYPE "nodes: 0\n", ":2: nodes: \"0\" is neither"},
        {ONE_TYPE "nodes: 32x\n", ":2: nodes: \"32x\" is neither"},
        {ONE_TYPE "nodes: [01-04]\n", ":2: \"01-04\" is neither"},
        {ONE_TYPE "nodes: n[4-1]\n", ":2: nodes: \"n[4-1]\" is not a hostlist"},
        {ONE_TYPE "nodes: a;b\n", ":2: nodes: \"a;b\" cannot name a node"},
        {ONE_TYPE "nodes:\n- n[1-4]\n- n4\n", ":4: there is already a node \"n4\""},
        {ONE_TYPE "domains:\n- nodes: 1\n", ":3: \"name\" is missing"},
        {ONE_TYPE "domains:\n- name: a\n", ":3: domain \"a\" has no nodes"},
        {ONE_TYPE "domains:\n- {name: a, nodes: 1}\n- {name: a, nodes: 1}\n",
         ":4: name: there is already a domain \"a\""},
        {ONE_TYPE "domains:\n- {name: a, count: 2, nodes: n1}\n", ":3: nodes: \"n1\" would be in"},
        {ONE_TYPE "domains:\n- {name: a, count: 2000, nodes: 2000}\n",
         ":3: nodes: this makes more"},
    };

    (void)state;
    for (size_t i = 0; i < LENGTH_OF(CASES); i++) {
        assert_null(cluster_open(file_of(CASES[i][0]), &error));
        assert_int_equal(error.kind, ERROR_INPUT);
        assert_contains(error.message, CASES[i][1]);
    }
}

static void refuses_domains_nested_too_deep(void **state)
{
    const char *text = "nodes: 1";

    (void)state;
    for (int depth = 1; depth <= 9; depth++)
        text = text_printf("domains: [{name: d%d, %s}]", depth, text);
    assert_null(cluster_open(file_of(text_printf(ONE_TYPE "%s", text)), &error));
    assert_contains(error.message, "nested more than 8 deep");
}

static void types_may_differ_in_case_alone(void **state)
{
    (void)state;
    assert_string_equal(
        nodes_of(scratch_file("case.yaml",
                              "node_types: {l: {gpus: 1, cpus: 4}, L: {gpus: 8, cpus: 4}}\n"
                              "nodes: {node_type: L, nodes: n1}\n")),
        "n1:8");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(h100_nodes_are_hgx),
        cmocka_unit_test(h100_domains_follow_its_size),
        cmocka_unit_test(flat_nodes_sort_by_name),
        cmocka_unit_test(refuses_sizes_that_do_not_exist),
        cmocka_unit_test(the_first_example_is_the_built_in_cluster),
        cmocka_unit_test(copies_are_numbered_across_the_cluster),
        cmocka_unit_test(nodes_inherit_their_type_and_keep_their_order),
        cmocka_unit_test(refuses_an_inconsistent_file_with_its_line),
        cmocka_unit_test(refuses_domains_nested_too_deep),
        cmocka_unit_test(types_may_differ_in_case_alone),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}
