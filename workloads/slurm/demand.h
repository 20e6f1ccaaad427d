/* What one component of a job asks for, as numbers. Throughout, 0 is not given. */
#ifndef WORKLOADS_SLURM_DEMAND_H
#define WORKLOADS_SLURM_DEMAND_H

#include "core/base/divide.h"
#include "topologies/cluster.h"
#include "workloads/slurm/answer.h"
#include "workloads/workload.h"

enum memory_scope { MEMORY_UNSTATED, MEMORY_PER_NODE, MEMORY_PER_CPU, MEMORY_PER_GPU, MEMORY_ALL };

/* A working copy of its description, to which the resolver adds what follows from it and the site's
 * defaults. */
struct slurm_demand {
    struct job_geometry asked;
    uint32_t least_nodes, most_nodes;
    const char *node_sizes; /* if only some sizes between the two will do */
    bool wants_most_nodes;
    const char *gpu_type; /* "" for any */
    enum memory_scope memory_scope;
    uint64_t memory_mib;
    uint32_t segment_nodes;
    bool exclusive;
};

struct slurm_demand demand_of(const struct workload *workload, const struct job *job);

/* Works out the counts of nodes and tasks that follow from the others. `listed` is the number of
 * nodes in --nodelist. False after a rejection. */
bool demand_settle(struct slurm_demand *demand, uint32_t listed, uint32_t version,
                   struct slurm_answer *answer);

/* Whether there are fewer tasks than nodes. sbatch then warns, and takes a node for each task. */
bool tasks_cap_nodes(uint32_t tasks, uint32_t nodes, struct slurm_answer *answer);

#endif
