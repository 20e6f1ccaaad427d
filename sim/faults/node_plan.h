/* When nodes join a cluster and leave it. */
#ifndef SIM_FAULTS_NODE_PLAN_H
#define SIM_FAULTS_NODE_PLAN_H

#include "sim/record.h"
#include "topologies/cluster.h"
#include "workloads/what_if/moment.h"

/* Each is empty, or changes such as "16@30d" and "gpu[001-008]@2024-03-01" with plus signs between.
 * A count takes the last nodes that can make the change. */
struct node_plan {
    char join[1024], leave[1024];
};

/* By node, for the caller to free even after a failure; NULL if nothing changes. */
bool node_plan_read(const struct node_plan *plan, const struct cluster *cluster,
                    const struct calendar *calendar, struct node_lifetime **lifetimes,
                    struct error *error);

#endif
