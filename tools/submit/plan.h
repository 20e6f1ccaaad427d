/* How a job's groups become nodes, tasks and calls of sbatch. */
#ifndef TOOLS_SUBMIT_PLAN_H
#define TOOLS_SUBMIT_PLAN_H

#include "core/base/divide.h"
#include "tools/submit/job.h"
#include "topologies/cluster.h"

/* Nodes that are asked for alike: a whole job, or a component of a heterogeneous one. */
struct node_request {
    const struct job_group *first; /* all its groups have this partition, GPU type and segment */
    size_t call, index;            /* which call asks for it, and as which component */
    uint64_t nodes;
    uint64_t gpus, tasks, cpus, memory_mib; /* on each node; 0 leaves the last two to Slurm */
};

struct group_layout {
    const struct node_request *request;
    uint64_t first_node, nodes; /* among the request's. In an array, those of one replica */
    uint64_t replicas_a_node, nodes_a_replica;     /* at least one of the two is 1 */
    uint64_t gpus, tasks, cpus_a_task, memory_mib; /* of one replica on one node */
};

enum gpu_option { GPUS_PER_NODE, GPUS_PER_TASK, GPUS_AS_GRES };

struct plan {
    const struct job_file *job;
    enum gpu_option gpu_option;
    struct group_layout layouts[JOB_MAX_GROUPS]; /* one for each group */
    struct node_request requests[JOB_MAX_GROUPS];
    size_t request_count;
    /* For each call, the group that it sends as an array. NULL for the allocation that the other
     * groups share, which comes first. */
    const struct job_group *arrays[JOB_MAX_GROUPS];
    size_t call_count;
};

/* Starts zeroed, points into itself and the job, and owns nothing. */
bool plan_job(const struct job_file *job, const struct cluster *cluster, struct plan *plan,
              struct error *error);

/* Whether arrays wait for an allocation, and end with it. */
static inline bool plan_ties_arrays(const struct plan *plan)
{
    return !plan->arrays[0] && plan->call_count > 1;
}

#endif
