#include "workloads/faults/parts.h"

const char *const PART_NAMES[PART_KINDS] = {"node", "gpu", "nic", "leaf", "spine"};

uint32_t part_indices(const struct cluster *cluster, enum part_kind kind)
{
    const struct fabric *fabric = &cluster->fabric;

    if (kind == PART_LEAF)
        return fabric->groups.count * fabric->leaves_a_group;
    return kind == PART_SPINE ? fabric->pods.count * fabric->spines_a_pod : cluster->node_count;
}

uint32_t part_units(const struct cluster *cluster, enum part_kind kind, uint32_t index)
{
    if (kind == PART_GPU)
        return cluster_node_type(cluster, index)->gpus;
    return kind == PART_NIC ? cluster_node_type(cluster, index)->wiring.nics : 1;
}

static uint64_t gpus_needing(const struct cluster *cluster, struct fault_part part, uint32_t node)
{
    const struct node_type *type = cluster_node_type(cluster, node);
    const struct fabric *fabric = &cluster->fabric;

    if (part.kind == PART_GPU)
        return UINT64_C(1) << part.unit;
    if (part.kind == PART_NIC)
        return wiring_gpus_behind(&type->wiring, type->gpus, part.unit);
    if (part.kind == PART_LEAF && fabric->leaves_a_group > 1)
        return wiring_gpus_behind(&type->wiring, type->gpus, part.index % fabric->leaves_a_group);
    return FAULT_WHOLE_NODES;
}

static bool aim_at_spine(struct fault_part part, struct fault *fault)
{
    bool first = fault->gpu_mask == 0;

    fault->spine = part.index;
    fault->gpu_mask = FAULT_WHOLE_NODES;
    return first;
}

bool part_aim_next(const struct cluster *cluster, struct fault_part part, struct fault *fault)
{
    struct node_range all = {part.index, 1};

    if (part.kind == PART_SPINE)
        return aim_at_spine(part, fault);
    if (part.kind == PART_LEAF)
        all = cluster->fabric.groups.ranges[part.index / cluster->fabric.leaves_a_group];
    uint32_t end = all.first_node + all.node_count;
    uint32_t node = fault->nodes.node_count ? fault->nodes.first_node + fault->nodes.node_count
                                            : all.first_node;
    while (node < end && !gpus_needing(cluster, part, node))
        node++;
    if (node == end)
        return false;
    fault->nodes = (struct node_range){node, 1};
    fault->gpu_mask = gpus_needing(cluster, part, node);
    while (++node < end && gpus_needing(cluster, part, node) == fault->gpu_mask)
        fault->nodes.node_count++;
    return true;
}

bool part_seek(const struct cluster *cluster, struct fault_part *part)
{
    for (; part->index < part_indices(cluster, part->kind); part->index++, part->unit = 0)
        for (; part->unit < part_units(cluster, part->kind, part->index); part->unit++)
            if (part_aim_next(cluster, *part, &(struct fault){0}))
                return true;
    return false;
}

uint64_t part_count(const struct cluster *cluster, enum part_kind kind)
{
    uint64_t count = 0;

    for (struct fault_part part = {.kind = kind}; part_seek(cluster, &part); part.unit++)
        count++;
    return count;
}

enum fault_effect part_failure(enum part_kind kind)
{
    if (kind == PART_SPINE)
        return FAULT_SPINE;
    return kind == PART_NIC || kind == PART_LEAF ? FAULT_CUT : FAULT_DOWN;
}
