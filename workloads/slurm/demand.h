/* What one component of a job asks for, as numbers. Throughout, 0 is not given. */
#ifndef WORKLOADS_SLURM_DEMAND_H
#define WORKLOADS_SLURM_DEMAND_H

#include "core/base/divide.h"
#include "topologies/cluster.h"
#include "workloads/slurm/sbatch.h"

enum memory_scope { MEMORY_UNSTATED, MEMORY_A_NODE, MEMORY_A_CPU, MEMORY_A_GPU, MEMORY_ALL };
enum gres_scope { GRES_IN_ALL, GRES_A_NODE, GRES_A_SOCKET, GRES_A_TASK, GRES_SCOPES };

struct slurm_demand {
    uint32_t least_nodes, most_nodes;
    const char *node_sizes; /* if only some sizes between the two will do */
    bool wants_most_nodes;

    uint32_t tasks, tasks_a_node, tasks_a_socket, tasks_a_core, tasks_a_gpu;
    uint32_t cpus_a_task, cpus_a_gpu, least_cpus_a_node;
    uint32_t least_sockets, least_cores_a_socket, threads_a_core;

    uint32_t gpus[GRES_SCOPES], shares[GRES_SCOPES];
    bool mps;
    char gpu_type[CLUSTER_MAX_NAME + 1];

    enum memory_scope memory_scope;
    uint64_t memory_mib;
    uint32_t segment_nodes;
    bool spread_segments, consolidate_segments;
    bool exclusive;
};

/* Both return false after a rejection. The first does what sbatch does before it submits. */
bool demand_read(const struct cluster *cluster, const struct sbatch *sbatch, uint32_t component,
                 struct slurm_demand *demand, struct slurm_answer *answer);
/* Works out the counts of nodes and tasks that follow from the others. `listed` is the number of
 * nodes in --nodelist. */
bool demand_settle(struct slurm_demand *demand, uint32_t listed, uint32_t version,
                   struct slurm_answer *answer);

/* With sbatch's warning, if there are fewer tasks than `nodes`. */
void demand_cap_nodes_at_tasks(struct slurm_demand *demand, uint32_t nodes,
                               struct slurm_answer *answer);

static inline bool asks_for_any(const uint32_t amounts[GRES_SCOPES])
{
    return amounts[GRES_IN_ALL] || amounts[GRES_A_NODE] || amounts[GRES_A_SOCKET] ||
           amounts[GRES_A_TASK];
}

#endif
