/* Why a job is still waiting. */
#include "core/gates.h"
#include "core/queue/queue.h"
#include "core/queue/rule.h"

static enum rs_reason why_by_room(struct rs_core *core, const struct job_slot *job)
{
    struct jobspec *spec = job->spec;

    if (!jobspec_fits_up(core, spec))
        return spec == job->gate.usual_spec ? RS_LATER_NODES_DOWN : RS_LATER_FRAGMENTED;
    if (shape_fits(&core->search, &core->live, &spec->shape))
        return RS_LATER_QUEUE;
    return space_has_totals(&core->live, &spec->request) ? RS_LATER_FRAGMENTED : RS_LATER_BUSY;
}

enum rs_reason rs_why_waiting(struct rs_core *core, uint64_t job)
{
    uint32_t slot = map_find(&core->slot_by_id, job);

    if (!slot || core->jobs[slot].state >= JOB_STARTING)
        return RS_REASON_NONE;
    if (core->jobs[slot].state == JOB_GATED)
        return gates_why(&core->jobs[slot]);
    enum rs_reason reason = why_by_room(core, &core->jobs[slot]);
    return core->queue_rule->why ? core->queue_rule->why(core, slot, reason) : reason;
}
