#include "topologies/cluster.h"

#include <stdlib.h>
#include <string.h>
#include <strings.h>

#include "input/decimal.h"
#include "topologies/slurm/site.h"

static void clear_partition(struct node_partition *partition)
{
    free(partition->ranges);
    free(partition->of_node);
}

void cluster_clear(struct cluster *cluster)
{
    for (uint32_t i = 0; i < cluster->node_type_count; i++)
        free(cluster->node_types[i].wiring.link_counts);
    clear_partition(&cluster->fabric.nvlink_domains);
    clear_partition(&cluster->fabric.groups);
    clear_partition(&cluster->fabric.pods);
    site_destroy(cluster->site);
    free(cluster->name);
    free(cluster->node_types);
    free(cluster->nodes);
    free(cluster->domains);
    names_clear(&cluster->node_names);
    names_clear(&cluster->domain_names);
    names_clear(&cluster->gpu_types);
}

void cluster_destroy(struct cluster *cluster)
{
    if (cluster)
        cluster_clear(cluster);
    free(cluster);
}

bool cluster_node_in_service(const struct cluster *cluster, uint32_t node)
{
    return !cluster->site || cluster->site->nodes[node].state == NODE_UP;
}

uint32_t cluster_most_node_gpus(const struct cluster *cluster)
{
    uint32_t most = 0;

    for (uint32_t i = 0; i < cluster->node_type_count; i++)
        if (cluster->node_types[i].gpus > most)
            most = cluster->node_types[i].gpus;
    return most;
}

uint64_t cluster_gpus(const struct cluster *cluster)
{
    uint64_t gpus = 0;

    for (uint32_t i = 0; i < cluster->node_count; i++)
        if (cluster_node_in_service(cluster, i))
            gpus += cluster_node_type(cluster, i)->gpus;
    return gpus;
}

bool gpu_type_is_mig(const char *gpu_type)
{
    const char *mark = strstr(gpu_type, "g.");

    return mark && mark > gpu_type && is_digit(mark[-1]) && is_digit(mark[2]);
}

uint32_t cluster_gpu_type_named(const struct cluster *cluster, const char *name)
{
    for (uint32_t type = 1; type <= cluster->gpu_types.count; type++)
        if (strcasecmp(names_text(&cluster->gpu_types, type), name) == 0)
            return type;
    return NO_SUCH_GPU_TYPE;
}
