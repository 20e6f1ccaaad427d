/* From candidates to a proposal: first the nodes, then the GPUs on them. Nothing is claimed. */
#ifndef CORE_PLACEMENT_PLACE_H
#define CORE_PLACEMENT_PLACE_H

#include "core/placement/rule.h"

struct proposal {
    struct rs_span *spans; /* room for one a node, or one a GPU where shares span them */
    uint32_t span_count;
    bool tightest;
};

/* The gathered layout fits. Leaves its nodes in search->picks, in node order. */
void place_nodes(struct search *search, const struct placement_rule *rule);

/* The same nodes, as a set instead. */
void place_node_set(struct search *search, const struct placement_rule *rule, uint64_t *nodes);

/* Gives search->picks their GPUs. Each has room in `space`. */
void place_gpus(const struct search *search, const struct placement_rule *rule,
                const struct space *space, struct proposal *proposal);

#endif
