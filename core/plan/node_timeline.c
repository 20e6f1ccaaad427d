#include "core/plan/node_timeline.h"

#include "core/array.h"
#include "core/base/bisect.h"
#include "core/base/time.h"

bool timeline_reset(struct node_timeline *timeline, struct amounts free)
{
    if (!ARRAY_RESERVE(timeline->steps, timeline->capacity, 1))
        return false;
    timeline->steps[0] = (struct step){.free = free};
    timeline->count = 1;
    return true;
}

bool timeline_copy(struct node_timeline *to, const struct node_timeline *from)
{
    if (!ARRAY_RESERVE(to->steps, to->capacity, from->count))
        return false;
    memcpy(to->steps, from->steps, from->count * sizeof *to->steps);
    to->count = from->count;
    return true;
}

void timeline_clear(struct node_timeline *timeline)
{
    free(timeline->steps);
}

/* The step in force at that time. */
static size_t step_at(const struct node_timeline *timeline, int64_t at_us)
{
    size_t at;

    BISECT(at, timeline->count - 1, timeline->steps[at + 1].at_us <= at_us);
    return at;
}

static void remove_steps(struct node_timeline *timeline, size_t first, size_t count)
{
    timeline->count -= count;
    memmove(timeline->steps + first, timeline->steps + first + count,
            (timeline->count - first) * sizeof *timeline->steps);
}

/* Makes a step begin at that time. There is room for one more. */
static size_t cut_at(struct node_timeline *timeline, int64_t at_us)
{
    size_t at = step_at(timeline, at_us);
    struct step *step = &timeline->steps[at];

    if (step->at_us == at_us)
        return at;
    memmove(step + 1, step, (timeline->count++ - at) * sizeof *step);
    step[1].at_us = at_us;
    return at + 1;
}

static bool covers(const struct amounts *free, const struct amounts *need)
{
    return free->seats >= need->seats && free->gpus >= need->gpus && free->cpus >= need->cpus &&
           free->memory_mib >= need->memory_mib;
}

static bool are_level(const struct step *a, const struct step *b)
{
    return covers(&a->free, &b->free) && covers(&b->free, &a->free);
}

static void merge_if_level(struct node_timeline *timeline, size_t at)
{
    if (at && are_level(&timeline->steps[at], &timeline->steps[at - 1]))
        remove_steps(timeline, at, 1);
}

bool timelines_agree(const struct node_timeline *a, const struct node_timeline *b)
{
    if (a->count != b->count)
        return false;
    for (size_t at = 1; at < a->count; at++)
        if (a->steps[at].at_us != b->steps[at].at_us || !are_level(&a->steps[at], &b->steps[at]))
            return false;
    return are_level(a->steps, b->steps);
}

bool timeline_book(struct node_timeline *timeline, int64_t now_us, enum booking booking,
                   struct amounts amounts, struct period period)
{
    period.from_us = later_of(period.from_us, now_us);
    if (period.until_us <= period.from_us)
        return true;
    if (!ARRAY_RESERVE(timeline->steps, timeline->capacity, timeline->count + 2))
        return false;
    if (timeline->count > 1 && timeline->steps[1].at_us <= now_us)
        remove_steps(timeline, 0, step_at(timeline, now_us));
    timeline->steps[0].at_us = now_us;
    if (booking == TAKE)
        amounts =
            (struct amounts){-amounts.memory_mib, -amounts.cpus, -amounts.gpus, -amounts.seats};

    size_t first = cut_at(timeline, period.from_us), end = cut_at(timeline, period.until_us);
    for (struct step *step = timeline->steps + first; step < timeline->steps + end; step++) {
        step->free.memory_mib += amounts.memory_mib;
        step->free.gpus += amounts.gpus;
        step->free.cpus += amounts.cpus;
        step->free.seats += amounts.seats;
    }
    merge_if_level(timeline, end);
    merge_if_level(timeline, first);
    return true;
}

struct gap timeline_first_gap(const struct node_timeline *timeline, const struct gap_query *query)
{
    /* Most questions begin now, which is in the first step. */
    bool in_first = timeline->count == 1 || query->earliest_us < timeline->steps[1].at_us;
    const struct step *step =
        timeline->steps + (in_first ? 0 : step_at(timeline, query->earliest_us));
    const struct step *end = timeline->steps + timeline->count;
    int64_t first_us = query->earliest_us;

    for (; step < end && step->at_us < query->own_from_us && first_us <= query->latest_us; step++) {
        if (covers(&step->free, &query->need))
            continue;
        if (step->at_us - first_us >= query->duration_us)
            return (struct gap){first_us, step->at_us - query->duration_us};
        first_us = step + 1 < end ? step[1].at_us : RS_NEVER;
    }
    return (struct gap){first_us <= query->latest_us ? first_us : RS_NEVER, RS_NEVER};
}

uint32_t timeline_free_gpus_at(const struct node_timeline *timeline, int64_t at_us)
{
    int32_t gpus = timeline->steps[step_at(timeline, at_us)].free.gpus;

    return gpus > 0 ? (uint32_t)gpus : 0;
}
