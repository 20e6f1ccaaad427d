#include "core/queue/queue.h"

#include "core/array.h"
#include "core/mix.h"
#include "core/queue/backfill.h"
#include "core/queue/rule.h"

static void destroy_line(struct jobspec *spec)
{
    shape_clear(&spec->shape);
    free(spec->request.components);
    free(spec);
}

static uint32_t account_for(const struct rs_core *core, const struct request *request)
{
    return core->queue_rule->lines_by_account ? request->components->account : 0;
}

/* A job takes the shape that it would on the roster alone. Only one that cannot run there is shaped
 * for the nodes that are away, and so waits for them. */
static bool draft(struct rs_core *core, struct shape *shape, const struct request *request)
{
    if (!shape_init(shape, request, &core->roster.space, &core->search))
        return false;
    if (!shape->never || core->roster.space.empty_count == core->healthy.empty_count)
        return true;
    shape_clear(shape);

    bool ok = shape_init(shape, request, &core->healthy, &core->search);

    shape->needs_nodes_away = true;
    return ok;
}

static struct jobspec *add_line(struct rs_core *core, const struct request *request, uint64_t hash)
{
    size_t count = core->line_count + 1;

    if (!ARRAY_RESERVE(core->lines, core->line_capacity, count) ||
        !ARRAY_RESERVE(core->active_lines, core->active_capacity, count) ||
        !ARRAY_RESERVE(core->candidates, core->candidate_capacity, count))
        return NULL;
    struct jobspec *spec = calloc(1, sizeof *spec);
    if (!spec)
        return NULL;
    if (!request_copy(&spec->request, request) || !draft(core, &spec->shape, request) ||
        !map_add(&core->line_by_hash, hash, (uint32_t)count)) {
        destroy_line(spec);
        return NULL;
    }
    spec->account = account_for(core, request);
    spec->fits_up = !spec->shape.never;
    core->lines[core->line_count++] = spec;
    return spec;
}

struct jobspec *jobspec_for(struct rs_core *core, const struct request *request)
{
    uint32_t account = account_for(core, request);

    for (uint64_t hash = request_hash(request) + account * MIX_INCREMENT;; hash++) {
        uint32_t number = map_find(&core->line_by_hash, hash);
        if (!number)
            return add_line(core, request, hash);
        if (core->lines[number - 1]->account == account &&
            request_same_shape(&core->lines[number - 1]->request, request))
            return core->lines[number - 1];
    }
}

bool jobspecs_reshape(struct rs_core *core, bool same_hardware)
{
    struct shape *shapes = calloc(core->line_count + 1, sizeof *shapes);
    bool ok = shapes != NULL;

    for (size_t i = 0; ok && i < core->line_count; i++)
        ok = draft(core, &shapes[i], &core->lines[i]->request);
    for (size_t i = 0; shapes && i < core->line_count; i++) {
        /* With more nodes a job may take fewer of them, and so a block too small to hold it. */
        bool replaces = ok && !(same_hardware && shapes[i].never && !core->lines[i]->shape.never);

        shape_clear(replaces ? &core->lines[i]->shape : &shapes[i]);
        if (replaces) {
            core->lines[i]->shape = shapes[i];
            core->lines[i]->gpu_types = 0;
        }
    }
    free(shapes);
    return ok;
}

void queue_clear(struct rs_core *core)
{
    for (size_t i = 0; i < core->line_count; i++)
        destroy_line(core->lines[i]);
    free(core->lines);
    free(core->active_lines);
    free(core->candidates);
    map_clear(&core->line_by_hash);
}

void queue_add(struct rs_core *core, uint32_t slot)
{
    struct job_slot *job = &core->jobs[slot];
    struct tree_key key = {.serial = job->serial};

    job->state = JOB_WAITING;
    if (core->queue_rule->order)
        key.major = core->queue_rule->order(core, job);
    else if (core->queue_policy.table.order)
        key.major = policy_order(core, job);
    else if (core->queue_policy.table.victim_cost)
        key.major = core->now_us; /* or a victim would take its own place back */
    core->entries[slot].key = key;
    queue_put_back(core, slot);
}

void queue_put_back(struct rs_core *core, uint32_t slot)
{
    const struct job_slot *job = &core->jobs[slot];
    struct jobspec *spec = job->spec;
    struct tree_key key = core->entries[slot].key;

    if (!spec->first) {
        spec->active_at = (uint32_t)core->active_count;
        core->active_lines[core->active_count++] = spec;
    }
    if (!spec->first || tree_key_before(key, core->entries[spec->first].key))
        spec->first = slot;
    if (core->known_head && tree_key_before(key, core->entries[core->known_head].key))
        core->known_head = NO_JOB;
    tree_insert(core->entries, &spec->tree, slot, key, job->limit_us);
}

void queue_remove(struct rs_core *core, uint32_t slot)
{
    struct jobspec *spec = core->jobs[slot].spec;

    if (core->known_head == slot)
        core->known_head = NO_JOB;
    if (spec->first == slot)
        spec->first = tree_next(core->entries, slot);
    tree_remove(core->entries, &spec->tree, slot);
    if (!spec->first) {
        struct jobspec *last = core->active_lines[--core->active_count];
        last->active_at = spec->active_at;
        core->active_lines[spec->active_at] = last;
    }
}

void queue_enter(struct rs_core *core, uint32_t slot)
{
    queue_add(core, slot);
    if (core->queue_rule->entered)
        core->queue_rule->entered(core, slot);
}

void queue_leave(struct rs_core *core, uint32_t slot)
{
    if (core->jobs[slot].state == JOB_PLANNED)
        core->queue_rule->withdrawn(core, slot);
    else
        queue_remove(core, slot);
}

bool jobspec_fits_up(struct rs_core *core, struct jobspec *spec)
{
    if (spec->health_seen != core->health_changes) {
        spec->health_seen = core->health_changes;
        spec->fits_up = shape_fits(&core->search, &core->up, &spec->shape);
    }
    return spec->fits_up;
}

static uint32_t find_head(struct rs_core *core)
{
    uint32_t head = NO_JOB;

    for (size_t i = 0; i < core->active_count; i++) {
        struct jobspec *spec = core->active_lines[i];
        if ((!head || tree_key_before(core->entries[spec->first].key, core->entries[head].key)) &&
            jobspec_fits_up(core, spec))
            head = spec->first;
    }
    return head;
}

uint32_t queue_head(struct rs_core *core)
{
    if (!core->known_head)
        core->known_head = find_head(core);
    return core->known_head;
}
