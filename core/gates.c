#include "core/gates.h"

#include "core/array.h"
#include "core/decisions.h"
#include "core/jobs.h"
#include "core/queue/queue.h"
#include "core/queue/rule.h"

static void clear_timer(struct rs_core *core, uint32_t slot)
{
    if (core->jobs[slot].gate.timed)
        tree_remove(core->timer_entries, &core->timers, slot);
    core->jobs[slot].gate.timed = false;
}

static void set_timer(struct rs_core *core, uint32_t slot, int64_t at_us)
{
    clear_timer(core, slot);
    tree_insert(core->timer_entries, &core->timers, slot,
                (struct tree_key){at_us, core->jobs[slot].serial}, 0);
    core->jobs[slot].gate.timed = true;
}

int64_t gates_next_us(const struct rs_core *core)
{
    return core->timers
               ? core->timer_entries[tree_first(core->timer_entries, core->timers)].key.major
               : RS_NEVER;
}

static struct array *array_of(const struct rs_core *core, const struct gate *gate)
{
    return &core->arrays[gate->array - 1];
}

static bool join_array(struct rs_core *core, struct gate *gate, const struct rs_request *request)
{
    uint32_t number = map_find(&core->array_by_id, request->array);

    if (!number) {
        number =
            core->first_unused_array ? core->first_unused_array : (uint32_t)core->array_count + 1;
        if (!ARRAY_RESERVE(core->arrays, core->array_capacity, number) ||
            !map_add(&core->array_by_id, request->array, number))
            return false;
        if (core->first_unused_array)
            core->first_unused_array = core->arrays[number - 1].next_unused;
        else
            core->array_count++;
        core->arrays[number - 1] =
            (struct array){.id = request->array, .room = request->array_limit};
    }
    gate->array = number;
    array_of(core, gate)->members++;
    return true;
}

/* Its place goes straight to the next task, so that a later one cannot jump in. */
static void give_up_array_place(struct rs_core *core, struct gate *gate)
{
    if (!gate->has_array_place)
        return;
    struct array *array = array_of(core, gate);
    uint32_t next = tree_first(core->entries, array->waiting);

    gate->has_array_place = false;
    if (!next) {
        array->room++;
        return;
    }
    tree_remove(core->entries, &array->waiting, next);
    core->jobs[next].gate.waits_in_array = false;
    core->jobs[next].gate.has_array_place = true;
    set_timer(core, next, core->now_us);
}

static void leave_array(struct rs_core *core, struct gate *gate)
{
    struct array *array = array_of(core, gate);

    give_up_array_place(core, gate);
    if (--array->members)
        return;
    map_remove(&core->array_by_id, array->id);
    array->next_unused = core->first_unused_array;
    core->first_unused_array = gate->array;
}

static bool take_array_place(struct rs_core *core, uint32_t slot)
{
    struct gate *gate = &core->jobs[slot].gate;

    if (!gate->array || gate->has_array_place)
        return true;
    struct array *array = array_of(core, gate);
    gate->has_array_place = array->room > 0;
    gate->waits_in_array = !gate->has_array_place;
    if (gate->has_array_place)
        array->room--;
    else
        tree_insert(core->entries, &array->waiting, slot,
                    (struct tree_key){.serial = core->jobs[slot].serial}, 0);
    return gate->has_array_place;
}

static bool depend(struct rs_core *core, uint32_t slot, const struct rs_request *request)
{
    struct job_slot *job = &core->jobs[slot];
    bool any_met = false;

    for (uint32_t i = 0; i < request->dependency_count; i++) {
        struct rs_dependency on = request->dependencies[i];
        uint32_t other = map_find(&core->slot_by_id, on.job);
        struct job_slot *awaited = &core->jobs[other];
        if (!other || other == slot || (on.kind == RS_AFTER_START && awaited->attempt)) {
            any_met = true;
            continue;
        }
        if (!ARRAY_RESERVE(awaited->dependents, awaited->dependent_capacity,
                           awaited->dependent_count + 1))
            return false;
        awaited->dependents[awaited->dependent_count++] =
            (struct dependent){job->serial, slot, on.kind};
        job->gate.open_dependencies++;
    }
    if (any_met && request->any_dependency)
        job->gate.open_dependencies = 0;
    return true;
}

static void settle_dependency(struct rs_core *core, struct dependent dependent, bool met)
{
    struct job_slot *job = &core->jobs[dependent.slot];

    if (job->serial != dependent.serial || !job->gate.open_dependencies)
        return;
    if (met == job->gate.any_dependency || job->gate.open_dependencies == 1) {
        job->gate.open_dependencies = 0;
        job->gate.doomed = !met;
        set_timer(core, dependent.slot, core->now_us);
    } else {
        job->gate.open_dependencies--;
    }
}

void gates_note_start(struct rs_core *core, uint32_t slot)
{
    struct job_slot *job = &core->jobs[slot];
    size_t kept = 0;

    clear_timer(core, slot);
    job->spec = job->gate.usual_spec;
    job->gate.patience[FOR_TOPOLOGY].spec = NULL;
    for (size_t i = 0; i < job->dependent_count; i++) {
        if (job->dependents[i].kind == RS_AFTER_START)
            settle_dependency(core, job->dependents[i], true);
        else
            job->dependents[kept++] = job->dependents[i];
    }
    job->dependent_count = kept;
}

void gates_note_end(struct rs_core *core, uint32_t slot, bool succeeded)
{
    struct job_slot *job = &core->jobs[slot];

    for (size_t i = 0; i < job->dependent_count; i++)
        settle_dependency(core, job->dependents[i],
                          job->dependents[i].kind !=
                              (succeeded ? RS_AFTER_FAILURE : RS_AFTER_SUCCESS));
    if (job->gate.array)
        leave_array(core, &job->gate);
    job_forget(core, slot);
}

static bool is_eligible(struct rs_core *core, uint32_t slot)
{
    struct gate *gate = &core->jobs[slot].gate;

    if (gate->doomed)
        set_timer(core, slot, core->now_us);
    if (gate->held)
        give_up_array_place(core, gate);
    if (gate->doomed || gate->held || gate->open_dependencies)
        return false;
    if (gate->begin_us > core->now_us) {
        set_timer(core, slot, gate->begin_us);
        return false;
    }
    return take_array_place(core, slot);
}

/* The job waits for the strictest shape for which it still has patience. */
static void queue_for_shape(struct rs_core *core, uint32_t slot)
{
    struct job_slot *job = &core->jobs[slot];

    job->spec = job->gate.usual_spec;
    for (int kind = 0; kind < PATIENCE_KINDS; kind++) {
        struct patience patience = job->gate.patience[kind];
        if (patience.spec && core->now_us < job->eligible_us + patience.wait_us) {
            job->spec = patience.spec;
            set_timer(core, slot, job->eligible_us + patience.wait_us);
            break;
        }
    }
    queue_enter(core, slot);
}

static void enter_queue(struct rs_core *core, uint32_t slot)
{
    struct job_slot *job = &core->jobs[slot];

    job->eligible_us = core->now_us;
    if (!job->gate.announced)
        job->arrived_us = core->now_us;
    job->gate.announced = true;
    queue_for_shape(core, slot);
}

void gates_pass(struct rs_core *core, uint32_t slot)
{
    struct job_slot *job = &core->jobs[slot];

    job->state = JOB_GATED;
    if (!job->gate.announced)
        set_timer(core, slot, core->now_us);
    else if (is_eligible(core, slot))
        enter_queue(core, slot);
}

bool gates_admit(struct rs_core *core, uint32_t slot, const struct rs_request *request)
{
    struct job_slot *job = &core->jobs[slot];

    job->state = JOB_GATED;
    job->gate.held = request->held;
    job->gate.begin_us = request->begin_us;
    job->gate.any_dependency = request->any_dependency;
    if (!depend(core, slot, request) ||
        (request->array_limit && !join_array(core, &job->gate, request)))
        return false;
    if (is_eligible(core, slot))
        enter_queue(core, slot);
    return true;
}

void gates_withdraw(struct rs_core *core, uint32_t slot)
{
    struct job_slot *job = &core->jobs[slot];

    clear_timer(core, slot);
    if (job->gate.waits_in_array)
        tree_remove(core->entries, &array_of(core, &job->gate)->waiting, slot);
    job->gate.waits_in_array = false;
    if (job->state != JOB_GATED)
        queue_leave(core, slot);
    job->state = JOB_GATED;
}

static bool look_again(struct rs_core *core, uint32_t slot)
{
    struct job_slot *job = &core->jobs[slot];

    if (job->gate.doomed)
        return job_reject(core, slot, RS_NEVER_DEPENDENCY);
    if (!decision_reserve(core, 0))
        return false;
    if (job->state != JOB_GATED) {
        gates_withdraw(core, slot);
        job->gate.patience[FOR_TOPOLOGY].spec = NULL;
        queue_for_shape(core, slot);
        return true;
    }
    clear_timer(core, slot);
    if (!is_eligible(core, slot))
        return true;
    if (!job->gate.announced)
        decision_add(core, &(struct rs_decision){.kind = RS_ELIGIBLE, .job = job->id});
    enter_queue(core, slot);
    return true;
}

bool gates_open_due(struct rs_core *core)
{
    while (gates_next_us(core) <= core->now_us)
        if (!look_again(core, tree_first(core->timer_entries, core->timers)))
            return false;
    return true;
}

enum rs_reason gates_why(const struct job_slot *job)
{
    if (job->gate.held)
        return RS_LATER_HELD;
    if (job->gate.open_dependencies || job->gate.doomed)
        return RS_LATER_DEPENDENCY;
    return job->gate.waits_in_array ? RS_LATER_ARRAY_LIMIT : RS_LATER_BEGIN_TIME;
}
