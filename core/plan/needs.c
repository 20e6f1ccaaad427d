#include "core/plan/needs.h"

#include "core/array.h"
#include "core/base/time.h"

bool needs_join(struct needs *needs, struct pool *pool, int32_t nodes, int64_t duration_us,
                uint32_t *index)
{
    size_t unused = needs->count;

    for (size_t i = needs->count; i--;) {
        struct need *need = &needs->items[i];
        if (need->nodes == nodes && need->duration_us == duration_us) {
            need->users++;
            *index = (uint32_t)i;
            return true;
        }
        unused = need->users ? unused : i;
    }
    if (!ARRAY_RESERVE(needs->items, needs->capacity, unused + 1))
        return false;
    needs->count += unused == needs->count;
    needs->items[unused] = (struct need){.nodes = nodes,
                                         .users = 1,
                                         .duration_us = duration_us,
                                         .mark = pool_hold(pool, POOL_FIRST_STEP)};
    *index = (uint32_t)unused;
    return true;
}

void needs_leave(struct needs *needs, struct pool *pool, uint32_t index)
{
    struct need *need = &needs->items[index];

    if (--need->users)
        return;
    pool_let_go(pool, need->mark);
    *need = (struct need){0};
    while (needs->count && !needs->items[needs->count - 1].users)
        needs->count--;
}

static void set_mark(struct need *need, struct pool *pool, uint32_t step)
{
    pool_hold(pool, step);
    pool_let_go(pool, need->mark);
    need->mark = step;
    need->mark_us = pool->steps[step].at_us;
}

void needs_give_back(struct needs *needs, struct pool *pool, struct stretch stretch, int32_t nodes)
{
    struct free_range free = pool_add(pool, stretch, nodes);
    int64_t from_us = pool->steps[stretch.from].at_us;

    /* A new gap takes in a step that had too few nodes, and now has enough. */
    for (struct need *need = needs->items; need < needs->items + needs->count; need++)
        if (need->nodes <= free.most && need->nodes > free.least - nodes && need->mark_us > from_us)
            set_mark(need, pool, stretch.from);
}

uint32_t need_first_gap(struct need *need, struct pool *pool, uint32_t step, int64_t now_us)
{
    int64_t step_us = pool->steps[step].at_us;
    uint32_t gap = pool_first_gap(pool, pool_free_since(pool, need->mark, need->nodes), need->nodes,
                                  need->duration_us, now_us, step_us - 1);

    set_mark(need, pool, gap);
    return gap;
}
