/* The one parser of Slurm's lists of resources, whether from sbatch, sacct, squeue or slurm.conf:
 * "cpu=8,mem=64G,gres/gpu:h100=4" or "gpu:h100:8(S:0-1),shard:32". */
#ifndef TOPOLOGIES_SLURM_TRES_TEXT_H
#define TOPOLOGIES_SLURM_TRES_TEXT_H

#include "topologies/cluster.h"

/* [gres/]NAME[:TYPE][:COUNT or =AMOUNT][(REMARK)]. A part that is absent is "". */
struct tres {
    bool is_gres; /* it has the prefix */
    char name[CLUSTER_MAX_NAME + 1], type[CLUSTER_MAX_NAME + 1], amount[CLUSTER_MAX_NAME + 1];
    const char *remark; /* in the list, from its opening bracket on */
};

/* Takes the entry at the front of `*list`, and the commas after it. `implied_name` is for a list
 * that leaves the name out, as --gpus=h100:2 does, or else NULL. False if the entry is malformed.
 */
bool tres_take(const char **list, const char *implied_name, struct tres *tres);

/* The amount as a count, where 2K is 2,048 and none is 1. False if it is no count. */
bool tres_count(const struct tres *tres, uint32_t *count);

#endif
