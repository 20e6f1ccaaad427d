/* Changes of node state: down, up, drained GPUs, and nodes that join or leave the cluster. The
 * roster is the set of nodes that belong to it at present. */
#ifndef CORE_NODES_H
#define CORE_NODES_H

#include "core/state.h"

enum rs_status node_change_health(struct rs_core *core, const struct rs_event *event);
enum rs_status node_define(struct rs_core *core, const struct rs_event *event);

/* Surveys the roster of a new core. */
void roster_survey(struct rs_core *core);

/* Brings the survey and the jobs' shapes up to date with the nodes that went away or came back.
 * Thousands may do so in one instant, so this waits for the next request or pass. False when out of
 * memory. */
bool roster_settle(struct rs_core *core);

#endif
