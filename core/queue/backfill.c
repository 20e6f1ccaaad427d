#include "core/queue/backfill.h"

#include "core/jobs.h"

bool admit_any(struct rs_core *core, uint32_t slot, int64_t *longest_us)
{
    *longest_us = RS_NEVER;
    return job_propose(core, slot, NULL);
}

/* False if the line has no job left to offer. */
static bool move_on(const struct rs_core *core, struct backfill_candidate *candidate,
                    enum backfill_order order)
{
    const struct jobspec *spec = candidate->spec;

    if (!spec->tree || core->entries[spec->tree].least_value > candidate->longest_us)
        return false;
    int64_t longest_us =
        order == SHORTEST_FIRST ? core->entries[spec->tree].least_value : candidate->longest_us;
    candidate->slot = longest_us == RS_NEVER
                          ? spec->first
                          : tree_first_with_value_up_to(core->entries, spec->tree, longest_us);
    candidate->key = core->entries[candidate->slot].key;
    if (order == SHORTEST_FIRST)
        candidate->key.major = longest_us;
    return true;
}

static size_t gather_candidates(struct rs_core *core, enum backfill_order order)
{
    size_t count = 0;

    for (size_t i = 0; i < core->active_count; i++) {
        struct jobspec *spec = core->active_lines[i];
        if (shape_fits(&core->search, &core->live, &spec->shape)) {
            core->candidates[count] =
                (struct backfill_candidate){.spec = spec, .longest_us = RS_NEVER};
            move_on(core, &core->candidates[count++], order);
        }
    }
    return count;
}

static bool is_ahead(const struct rs_core *core, size_t a, size_t b)
{
    return tree_key_before(core->candidates[a].key, core->candidates[b].key);
}

/* The candidates are a heap. */
static void sift_down(struct rs_core *core, size_t at, size_t count)
{
    for (size_t child; (child = 2 * at + 1) < count; at = child) {
        child += child + 1 < count && is_ahead(core, child + 1, child);
        if (!is_ahead(core, child, at))
            return;
        struct backfill_candidate moved = core->candidates[at];
        core->candidates[at] = core->candidates[child];
        core->candidates[child] = moved;
    }
}

bool backfill(struct rs_core *core, admit_function *admit, enum backfill_order order)
{
    bool started_any = false;
    size_t count = gather_candidates(core, order);

    for (size_t at = count / 2; at-- > 0;)
        sift_down(core, at, count);
    while (count) {
        struct backfill_candidate *next = core->candidates;
        bool fits = !started_any || shape_fits(&core->search, &core->live, &next->spec->shape);
        if (fits && admit(core, next->slot, &next->longest_us)) {
            if (!job_start_as_proposed(core, next->slot))
                return false;
            started_any = true;
        }
        if (!fits || !move_on(core, next, order))
            *next = core->candidates[--count];
        sift_down(core, 0, count);
    }
    return true;
}
