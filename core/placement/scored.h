/* What a placement rule needs if it works by giving each node a score, as plugins and "fgd" do. */
#ifndef CORE_PLACEMENT_SCORED_H
#define CORE_PLACEMENT_SCORED_H

#include "core/placement/rule.h"

void *scored_create(const struct machine *machine);
/* With zeroed room for a state of the rule's own. */
void *scored_create_with(const struct machine *machine, size_t own_size);
void *scored_own_state(void *created, const struct machine *machine);
/* The scores that were kept no longer hold. */
void scored_forget(struct rs_core *core);
/* The `held` of every rule that scores room alone. */
void scored_held(struct rs_core *core, const struct job_slot *job);

pick_function pick_by_score;
uint64_t scored_choose_gpus(const struct search *search, uint32_t node,
                            const struct demand *demand);

#define SCORED_HOOKS \
    .pick = pick_by_score, .create = scored_create, .choose_gpus = scored_choose_gpus

/* Takes its policy from the configuration. */
extern const struct placement_rule SCORED_PLACEMENT;

#endif
