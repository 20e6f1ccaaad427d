/* The options that ask for GPUs, shards and MPS. */
#ifndef WORKLOADS_SLURM_GRES_H
#define WORKLOADS_SLURM_GRES_H

#include "workloads/slurm/demand.h"
#include "workloads/slurm/sbatch.h"

/* Fills in the GPUs, the shares and their type, and CPUs from --tres-per-task. False after a
 * rejection. */
bool gres_read(const struct site *site, const struct sbatch *sbatch, uint32_t component,
               struct job_geometry *asked, char gpu_type[CLUSTER_MAX_NAME + 1],
               struct slurm_answer *answer);

/* Refuses as sbatch does options that disagree: `fault` first, if it is not NULL. Returns false. */
bool gres_refuse(struct slurm_answer *answer, const char *fault, const char *remedy);

#endif
