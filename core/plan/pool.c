#include "core/plan/pool.h"

#include "core/array.h"
#include "core/base/time.h"

bool pool_reset(struct pool *pool, int32_t nodes)
{
    if (!ARRAY_RESERVE(pool->steps, pool->capacity, 2))
        return false;
    pool->steps[0] = (struct pool_step){.at_us = RS_NEVER};
    pool->steps[POOL_FIRST_STEP] = (struct pool_step){.free = nodes, .holders = 1};
    pool->made = 2;
    pool->first_unused = 0;
    return true;
}

bool pool_make_room(struct pool *pool)
{
    return ARRAY_RESERVE(pool->steps, pool->capacity, pool->made + 2);
}

void pool_clear(struct pool *pool)
{
    free(pool->steps);
}

static uint32_t split_step(struct pool *pool, uint32_t step, int64_t at_us)
{
    struct pool_step *steps = pool->steps;
    uint32_t added = pool->first_unused;

    if (added)
        pool->first_unused = steps[added].next;
    else
        added = (uint32_t)pool->made++;
    steps[added] = (struct pool_step){at_us, steps[step].free, step, steps[step].next, 0};
    steps[steps[step].next].previous = added;
    steps[step].next = added;
    return added;
}

uint32_t pool_hold_time(struct pool *pool, uint32_t near, int64_t at_us)
{
    struct pool_step *steps = pool->steps;

    while (steps[near].at_us > at_us)
        near = steps[near].previous;
    while (steps[steps[near].next].at_us <= at_us)
        near = steps[near].next;
    if (steps[near].at_us < at_us)
        near = split_step(pool, near, at_us);
    return pool_hold(pool, near);
}

/* Where no booking begins or ends, nothing changes. */
void pool_let_go(struct pool *pool, uint32_t step)
{
    struct pool_step *steps = pool->steps;

    if (--steps[step].holders)
        return;
    steps[steps[step].previous].next = steps[step].next;
    steps[steps[step].next].previous = steps[step].previous;
    steps[step].next = pool->first_unused;
    pool->first_unused = step;
}

struct free_range pool_add(struct pool *pool, struct stretch stretch, int32_t nodes)
{
    struct free_range range = {INT32_MAX, INT32_MIN};

    for (uint32_t step = stretch.from; step != stretch.until; step = pool->steps[step].next) {
        int32_t free = pool->steps[step].free += nodes;
        range.least = free < range.least ? free : range.least;
        range.most = free > range.most ? free : range.most;
    }
    return range;
}

uint32_t pool_first_gap(const struct pool *pool, uint32_t from, int32_t nodes, int64_t duration_us,
                        int64_t now_us, int64_t latest_us)
{
    const struct pool_step *steps = pool->steps;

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
