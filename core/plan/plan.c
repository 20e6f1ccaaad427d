#include "core/plan/plan.h"

#include <stdlib.h>

bool plan_init(struct plan *plan, struct rs_core *core)
{
    const struct machine *machine = &core->machine;

    plan->core = core;
    plan->timelines = calloc(machine->node_count, sizeof *plan->timelines);
    plan->gains = calloc((size_t)machine->node_count + 1, sizeof *plan->gains);
    if (plan->gains)
        plan->gains[machine->node_count] =
            (struct gain){0, machine->node_count, machine->node_count};
    plan->starts_us = calloc(machine->node_count, sizeof *plan->starts_us);
    plan->by_free = calloc((machine->most.gpus + 1) * machine->words, sizeof *plan->by_free);
    return plan->timelines && plan->gains && plan->starts_us && plan->by_free;
}

void plan_clear(struct plan *plan)
{
    for (uint32_t node = 0; plan->timelines && node < plan->core->machine.node_count; node++)
        timeline_clear(&plan->timelines[node]);
    pool_clear(&plan->pool);
    free(plan->needs.items);
    free(plan->end_steps);
    free(plan->timelines);
    free(plan->gains);
    free(plan->gaps);
    free(plan->starts_us);
    free(plan->by_free);
}

void plan_rebuild(struct plan *plan, const struct plan_kind *kind)
{
    const struct rs_core *core = plan->core;

    plan->kind = kind;
    plan->broken = false;
    kind->restart(plan);
    for (uint32_t slot = tree_first(core->entries, core->running); slot;
         slot = tree_next(core->entries, slot))
        kind->book_running(plan, TAKE, &core->jobs[slot]);
}

void plan_log_free(struct plan *plan, uint32_t node)
{
    struct gain *gains = plan->gains;
    uint32_t head = plan->core->machine.node_count;

    if (gains[node].serial) {
        gains[gains[node].newer].older = gains[node].older;
        gains[gains[node].older].newer = gains[node].newer;
    }
    gains[node] = (struct gain){++plan->free_count, head, gains[head].older};
    gains[gains[head].older].newer = node;
    gains[head].older = node;
}

void plan_withdraw(struct plan *plan, struct reservation *reservation)
{
    if (plan->broken)
        return;
    plan->kind->book(plan, GIVE_BACK, reservation);
    for (uint32_t i = 0; reservation->layout && i < reservation->layout->node_count; i++)
        plan_log_free(plan, reservation->picks[i].node);
}
