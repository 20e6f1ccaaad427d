/* A run's nodes, stored as ranges of consecutive names. */
#ifndef RESULTS_DB_NODES_H
#define RESULTS_DB_NODES_H

#include "results/db/database.h"
#include "sim/record.h"
#include "topologies/cluster.h"

bool nodes_write(const struct database *database, int64_t run_id, const struct cluster *cluster,
                 const struct run_record *record);

/* Visits each node in the cluster's order. A visitor that fails fills in the database's error. */
typedef bool node_visitor(const char *name, int64_t gpus, struct node_lifetime lifetime,
                          void *context);
bool nodes_read(const struct database *database, int64_t run_id, node_visitor *visit,
                void *context);

#endif
