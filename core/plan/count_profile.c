#include "core/plan/count_profile.h"

#include "core/array.h"
#include "core/base/time.h"

bool count_profile_reset(struct count_profile *profile, int32_t nodes)
{
    if (!ARRAY_RESERVE(profile->steps, profile->capacity, 2))
        return false;
    profile->steps[0] = (struct count_profile_step){.at_us = RS_NEVER};
    profile->steps[FIRST_STEP] = (struct count_profile_step){.free = nodes, .holders = 1};
    profile->made = 2;
    profile->first_unused = 0;
    return true;
}

bool count_profile_make_room(struct count_profile *profile)
{
    return ARRAY_RESERVE(profile->steps, profile->capacity, profile->made + 2);
}

void count_profile_clear(struct count_profile *profile)
{
    free(profile->steps);
}

static uint32_t split_step(struct count_profile *profile, uint32_t step, int64_t at_us)
{
    struct count_profile_step *steps = profile->steps;
    uint32_t added = profile->first_unused;

    if (added)
        profile->first_unused = steps[added].next;
    else
        added = (uint32_t)profile->made++;
    steps[added] = (struct count_profile_step){at_us, steps[step].free, step, steps[step].next, 0};
    steps[steps[step].next].previous = added;
    steps[step].next = added;
    return added;
}

uint32_t count_profile_hold_time(struct count_profile *profile, uint32_t near, int64_t at_us)
{
    struct count_profile_step *steps = profile->steps;

    while (steps[near].at_us > at_us)
        near = steps[near].previous;
    while (steps[steps[near].next].at_us <= at_us)
        near = steps[near].next;
    if (steps[near].at_us < at_us)
        near = split_step(profile, near, at_us);
    return count_profile_hold(profile, near);
}

/* Where no booking begins or ends, nothing changes. */
void count_profile_let_go(struct count_profile *profile, uint32_t step)
{
    struct count_profile_step *steps = profile->steps;

    assert(steps[step].holders);
    if (--steps[step].holders)
        return;
    steps[steps[step].previous].next = steps[step].next;
    steps[steps[step].next].previous = steps[step].previous;
    steps[step].next = profile->first_unused;
    profile->first_unused = step;
}

struct free_range count_profile_add(struct count_profile *profile, struct stretch stretch,
                                    int32_t nodes)
{
    struct free_range range = {INT32_MAX, INT32_MIN};

    for (uint32_t step = stretch.from; step != stretch.until; step = profile->steps[step].next) {
        int32_t free = profile->steps[step].free += nodes;
        range.least = free < range.least ? free : range.least;
        range.most = free > range.most ? free : range.most;
    }
    return range;
}

uint32_t count_profile_first_gap(const struct count_profile *profile, uint32_t from, int32_t nodes,
                                 int64_t duration_us, int64_t now_us, int64_t latest_us)
{
    const struct count_profile_step *steps = profile->steps;

    while (steps[from].at_us <= latest_us) {
        int64_t end_us = later_of(steps[from].at_us, now_us) + duration_us;
        uint32_t step = from;
        while (steps[step].free >= nodes && steps[step].at_us < end_us)
            step = steps[step].next;
        if (steps[step].at_us >= end_us)
            break;
        from = steps[step].next;
    }
    return from;
}
