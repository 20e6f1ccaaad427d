#include "core/slurm/lineup.h"

#include "core/array.h"
#include "core/slurm/cohorts.h"
#include "core/slurm/priority.h"
#include "core/slurm/walk.h"

/* Bounds the cost of taking a job out. */
#define MOST_KEPT 4096

bool lineup_reserve(struct slurm *slurm)
{
    size_t slots = slurm->core->slot_count;

    return ARRAY_RESERVE(slurm->lineup.jobs, slurm->lineup.capacity,
                         slots < MOST_KEPT ? slots : MOST_KEPT);
}

static void drop_last(struct slurm *slurm)
{
    const struct waiter *last = &slurm->lineup.jobs[--slurm->lineup.count];

    last->cohort->last_lined_up = tree_previous(slurm->core->entries, last->slot);
}

void lineup_forget(struct slurm *slurm)
{
    while (slurm->lineup.count)
        drop_last(slurm);
}

/* Whether the job is not behind the last of its cohort in the lineup. */
static bool is_within(const struct slurm *slurm, uint32_t slot)
{
    const struct tree_entry *entries = slurm->core->entries;
    uint32_t last = cohort_of(slurm, slot)->last_lined_up;

    return last && !tree_key_before(entries[last].key, entries[slot].key);
}

void lineup_note_added(struct slurm *slurm, uint32_t slot)
{
    struct cohort *cohort = cohort_of(slurm, slot);

    if (!is_within(slurm, slot))
        return;
    while (cohort->last_lined_up != slot)
        drop_last(slurm);
    cohort->last_lined_up = tree_previous(slurm->core->entries, slot);
}

void lineup_note_leaving(struct slurm *slurm, uint32_t slot)
{
    struct lineup *lineup = &slurm->lineup;
    struct cohort *cohort = cohort_of(slurm, slot);
    size_t at = 0;

    if (!is_within(slurm, slot))
        return;
    if (cohort->last_lined_up == slot)
        cohort->last_lined_up = tree_previous(slurm->core->entries, slot);
    while (lineup->jobs[at].slot != slot)
        at++;
    memmove(&lineup->jobs[at], &lineup->jobs[at + 1],
            (--lineup->count - at) * sizeof *lineup->jobs);
    lineup->next -= at < lineup->next;
}

static struct cursor cursor_of(const struct slurm *slurm, size_t at)
{
    return walk_cursor(slurm, slurm->lineup.jobs[at].cohort, slurm->lineup.jobs[at].slot);
}

/* Keeps the jobs ahead of the first that new priorities have put out of order. */
static void follow_priorities(struct slurm *slurm)
{
    struct lineup *lineup = &slurm->lineup;
    struct cursor ahead;

    if (!priority_varies(slurm->site) || lineup->priorities_us == slurm->priorities_us)
        return;
    lineup->priorities_us = slurm->priorities_us;
    for (size_t at = 0; at < lineup->count; at++) {
        struct cursor cursor = cursor_of(slurm, at);
        if (at && !walk_is_ahead(slurm->site, &ahead, &cursor))
            while (lineup->count > at)
                drop_last(slurm);
        ahead = cursor;
    }
}

static bool goes_last(const struct slurm *slurm, const struct cursor *cursor)
{
    if (!slurm->lineup.count)
        return true;
    struct cursor last = cursor_of(slurm, slurm->lineup.count - 1);
    return walk_is_ahead(slurm->site, &last, cursor);
}

static void walk_behind_lineup(struct slurm *slurm)
{
    walk_begin_behind_lineup(slurm);
    if (!walk_peek(slurm) || goes_last(slurm, walk_peek(slurm)))
        return;
    while (!goes_last(slurm, walk_peek(slurm)))
        drop_last(slurm);
    walk_begin_behind_lineup(slurm);
}

void lineup_begin(struct slurm *slurm)
{
    priority_refresh(slurm);
    follow_priorities(slurm);
    for (size_t i = 0; i < slurm->active_count; i++) {
        const struct cohort *cohort = slurm->active[i];
        if (cohort->last_lined_up && !cohort_is_runnable(slurm, cohort))
            while (cohort->last_lined_up)
                drop_last(slurm);
    }
    walk_behind_lineup(slurm);
    slurm->lineup.next = 0;
    /* "Before those that it may preempt" is not transitive, so such an order cannot be resumed. */
    slurm->lineup.grows = slurm->site->preempt_type != RS_PREEMPT_BY_QOS;
}

static struct waiter waiter_at(const struct slurm *slurm, const struct cursor *cursor)
{
    return (struct waiter){cursor->cohort, slurm->core->jobs[cursor->slot].limit_us, cursor->slot};
}

static bool is_skipped(const struct slurm *slurm, const struct cohort *cohort)
{
    return cohort->skipped_in == slurm->walks;
}

struct waiter lineup_peek(struct slurm *slurm)
{
    struct lineup *lineup = &slurm->lineup;

    for (; lineup->next < lineup->count; lineup->next++)
        if (!is_skipped(slurm, lineup->jobs[lineup->next].cohort))
            return lineup->jobs[lineup->next];
    for (const struct cursor *cursor; (cursor = walk_peek(slurm)); walk_skip_cohort(slurm)) {
        if (!is_skipped(slurm, cursor->cohort))
            return waiter_at(slurm, cursor);
        lineup->grows = false;
    }
    return (struct waiter){.slot = NO_JOB};
}

void lineup_step(struct slurm *slurm)
{
    struct lineup *lineup = &slurm->lineup;
    const struct cursor *cursor = walk_peek(slurm);

    if (lineup->next < lineup->count) {
        lineup->next++;
        return;
    }
    lineup->grows = lineup->grows && lineup->count < MOST_KEPT && goes_last(slurm, cursor);
    if (lineup->grows) {
        cursor->cohort->last_lined_up = cursor->slot;
        lineup->jobs[lineup->count++] = waiter_at(slurm, cursor);
        lineup->next++;
    }
    walk_step(slurm);
}

void lineup_skip_cohort(struct slurm *slurm)
{
    const struct lineup *lineup = &slurm->lineup;
    struct cohort *cohort =
        lineup->next < lineup->count ? lineup->jobs[lineup->next].cohort : slurm->cursors->cohort;

    cohort->skipped_in = slurm->walks;
}
