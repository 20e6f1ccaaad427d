/* What a job's tasks and GPUs take of one node, and how many of them the node can hold. */
#ifndef WORKLOADS_SLURM_HOST_H
#define WORKLOADS_SLURM_HOST_H

#include "topologies/slurm/site.h"
#include "workloads/slurm/demand.h"

/* A demand, with the defaults of its partition filled in. */
struct asking {
    const struct cluster *cluster;
    const struct site_partition *partition;
    const struct slurm_demand *demand;
    uint32_t gpu_type;
};

/* In the order in which a node is checked, so a later one is nearer to fitting. */
enum shortage { SHORT_OF_SHAPE, SHORT_OF_GPUS, SHORT_OF_CPUS, SHORT_OF_MEMORY, SHORT_OF_NOTHING };

struct load {
    uint32_t tasks;
    uint32_t gpus;      /* counts only if the job gives just a total of them */
    uint32_t most_gpus; /* on any of the job's nodes; --cpus-per-gpu goes by this on all */
};

struct usage {
    uint64_t tasks, gpus, shares, cpus, memory_mib;
    enum shortage shortage;
};

struct usage host_usage(const struct asking *asking, uint32_t node, struct load load);

/* The least that any node of the job gets, and the most that this one could. */
struct load host_least_load(const struct slurm_demand *demand);
struct load host_most_load(const struct asking *asking, uint32_t node);

/* Whether all of the above are the same for the two. */
bool hosts_are_alike(const struct cluster *cluster, uint32_t a, uint32_t b);

/* Whether the job's GPUs may lie on its nodes in any numbers. */
static inline bool has_loose_gpus(const struct slurm_demand *demand)
{
    return demand->asked.gpus[GRES_PER_JOB] && !demand->asked.gpus[GRES_PER_NODE] &&
           !demand->asked.gpus[GRES_PER_TASK];
}

#endif
