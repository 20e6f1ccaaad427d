/* The pieces of a cluster that can fail, and the GPUs that depend on each. */
#ifndef WORKLOADS_FAULTS_PARTS_H
#define WORKLOADS_FAULTS_PARTS_H

#include "workloads/faults/faults.h"

enum part_kind { PART_NODE, PART_GPU, PART_NIC, PART_LEAF, PART_SPINE, PART_KINDS };

extern const char *const PART_NAMES[PART_KINDS];

struct fault_part {
    enum part_kind kind;
    uint32_t index; /* of the node, the leaf or the spine */
    uint32_t unit;  /* the GPU or NIC of that node */
};

/* How many values the index takes, and how many the unit does at one index. */
uint32_t part_indices(const struct cluster *cluster, enum part_kind kind);
uint32_t part_units(const struct cluster *cluster, enum part_kind kind, uint32_t index);

/* Moves `part` on to the first, from itself, that anything depends on. False past the last. */
bool part_seek(const struct cluster *cluster, struct fault_part *part);
uint64_t part_count(const struct cluster *cluster, enum part_kind kind);

/* Aims a fault, whose nodes and mask start zeroed, at the part. Call it until it returns false: a
 * leaf takes one fault for each run of nodes that are wired alike. */
bool part_aim_next(const struct cluster *cluster, struct fault_part part, struct fault *fault);

/* What it means for such a part to fail. */
enum fault_effect part_failure(enum part_kind kind);

#endif
