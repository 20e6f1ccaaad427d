/* An allocator for a cluster's hardware. */
#ifndef SIM_DRIVER_CLUSTER_CORE_H
#define SIM_DRIVER_CLUSTER_CORE_H

#include "core/railsim.h"
#include "input/journal/journal.h"
#include "topologies/cluster.h"

/* A node as the core takes it, for RS_NODE_DEFINE. */
struct rs_node cluster_core_node(const struct cluster *cluster, uint32_t node);

/* As rs_create, with the size, nodes, domains and all that the site settles filled in from the
 * cluster. Nodes that the site has down or drained start so. `origin_unix_us` is the date of the
 * core's time 0, which places reservations. */
enum rs_status cluster_core_create_at(const struct cluster *cluster, struct rs_config config,
                                      int64_t origin_unix_us, struct rs_core **core);
/* For questions about the hardware: under a rule other than "slurm", the site is left out. */
enum rs_status cluster_core_create(const struct cluster *cluster, struct rs_config config,
                                   struct rs_core **core);
/* The same through a journal, in which it notes the origin (unless 0) and the nodes' names. */
enum rs_status cluster_core_create_logged(const struct cluster *cluster, struct rs_config config,
                                          int64_t origin_unix_us, struct logged_core *logged);

#endif
