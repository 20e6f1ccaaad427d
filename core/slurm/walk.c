#include "core/slurm/walk.h"

#include "core/slurm/cohorts.h"
#include "core/slurm/preempt.h"
#include "core/slurm/priority.h"

struct cursor walk_cursor(const struct slurm *slurm, struct cohort *cohort, uint32_t slot)
{
    const struct job_slot *job = &slurm->core->jobs[slot];

    return (struct cursor){.cohort = cohort,
                           .tier = cohort->tier,
                           .submit_us = priority_tie_us(slurm->site, job),
                           .serial = job->serial,
                           .slot = slot,
                           .priority = priority_of(slurm, cohort, slot)};
}

bool walk_is_ahead(const struct site *site, const struct cursor *a, const struct cursor *b)
{
    if (site->preempt_type == RS_PREEMPT_BY_QOS) {
        bool preempts = may_preempt(site, &a->cohort->owner, &b->cohort->owner);
        if (preempts != may_preempt(site, &b->cohort->owner, &a->cohort->owner))
            return preempts;
    }
    if (a->tier != b->tier)
        return a->tier > b->tier;
    if (a->priority != b->priority)
        return a->priority > b->priority;
    return a->submit_us != b->submit_us ? a->submit_us < b->submit_us : a->serial < b->serial;
}

static void sift_down(struct slurm *slurm, size_t at, struct cursor moved)
{
    struct cursor *heap = slurm->cursors;

    for (size_t child; (child = 2 * at + 1) < slurm->cursor_count; at = child) {
        child += child + 1 < slurm->cursor_count &&
                 walk_is_ahead(slurm->site, &heap[child + 1], &heap[child]);
        if (!walk_is_ahead(slurm->site, &heap[child], &moved))
            break;
        heap[at] = heap[child];
    }
    heap[at] = moved;
}

static void begin(struct slurm *slurm, bool behind_lineup)
{
    priority_refresh(slurm);
    slurm->walks++;
    slurm->cursor_count = 0;
    for (size_t i = 0; i < slurm->active_count; i++) {
        struct cohort *cohort = slurm->active[i];
        uint32_t slot = behind_lineup && cohort->last_lined_up
                            ? tree_next(slurm->core->entries, cohort->last_lined_up)
                            : cohort->first;
        if (slot && cohort_is_runnable(slurm, cohort))
            slurm->cursors[slurm->cursor_count++] = walk_cursor(slurm, cohort, slot);
    }
    for (size_t at = slurm->cursor_count / 2; at-- > 0;)
        sift_down(slurm, at, slurm->cursors[at]);
}

void walk_begin(struct slurm *slurm)
{
    begin(slurm, false);
}

void walk_begin_behind_lineup(struct slurm *slurm)
{
    begin(slurm, true);
}

void walk_skip_cohort(struct slurm *slurm)
{
    slurm->cursor_count--;
    sift_down(slurm, 0, slurm->cursors[slurm->cursor_count]);
}

void walk_step(struct slurm *slurm)
{
    uint32_t next = tree_next(slurm->core->entries, slurm->cursors->slot);

    if (next)
        sift_down(slurm, 0, walk_cursor(slurm, slurm->cursors->cohort, next));
    else
        walk_skip_cohort(slurm);
}
