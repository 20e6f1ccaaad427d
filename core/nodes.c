#include "core/nodes.h"

#include "core/base/bitmap.h"
#include "core/queue/queue.h"
#include "core/queue/rule.h"

static void announce(struct rs_core *core, uint32_t node)
{
    core->health_changes++;
    core->known_head = NO_JOB;
    if (core->queue_rule->health_changed)
        core->queue_rule->health_changed(core, node);
}

enum rs_status node_change_health(struct rs_core *core, const struct rs_event *event)
{
    if (event->node >= core->machine.node_count || core->machine.nodes[event->node].absent)
        return RS_UNKNOWN;
    if (event->gpu_mask & ~bits_below(core->machine.nodes[event->node].gpus))
        return RS_INVALID;

    const struct node_state *old = &core->live.nodes[event->node];
    bool down = event->kind == RS_NODE_DOWN || (old->down && event->kind != RS_NODE_UP);
    uint64_t usable = old->usable_gpus;
    if (event->kind == RS_GPUS_DRAIN)
        usable &= ~event->gpu_mask;
    if (event->kind == RS_GPUS_RESUME)
        usable |= event->gpu_mask;
    if (down == old->down && usable == old->usable_gpus)
        return RS_OK;

    if (old->down && !down && core->placement_rule->returned)
        core->placement_rule->returned(core, event->node);
    space_set_health(&core->live, event->node, down, usable);
    space_set_health(&core->up, event->node, down, usable);
    announce(core, event->node);
    return RS_OK;
}

enum rs_status node_define(struct rs_core *core, const struct rs_event *event)
{
    struct machine *machine = &core->machine;

    if (event->node >= machine->node_count)
        return RS_UNKNOWN;
    if (!machine->nodes_change || !event->hardware)
        return RS_INVALID;
    if (space_node(&core->live, event->node).holders)
        return RS_CONFLICT;

    struct rs_node old = machine->nodes[event->node];
    enum rs_status status = machine_define_node(machine, event->node, event->hardware);
    if (status != RS_OK)
        return status;
    space_renew_node(&core->healthy, event->node);
    if (!queue_reshape(core)) {
        machine->nodes[event->node] = old;
        space_renew_node(&core->healthy, event->node);
        return RS_NO_MEMORY;
    }
    space_renew_node(&core->live, event->node);
    space_renew_node(&core->up, event->node);
    announce(core, event->node);
    return RS_OK;
}
