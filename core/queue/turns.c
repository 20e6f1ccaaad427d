#include "core/queue/turns.h"

#include "core/array.h"
#include "core/queue/queue.h"

bool turns_begin(struct turns *turns, struct rs_core *core)
{
    turns->open = turns->count = 0;
    if (!ARRAY_RESERVE(turns->items, turns->capacity, core->queues.active_count))
        return false;
    for (size_t i = 0; i < core->queues.active_count; i++) {
        uint32_t slot = queue_next_runnable(core, core->queues.active[i]->first);
        if (slot)
            turns->items[turns->count++] = (struct turn){core->entries[slot].key, slot};
    }
    turns->open = turns->count;
    return true;
}

/* The cursor at hand is the last of the open ones. NO_JOB drops it. */
static void move_to(struct turns *turns, const struct rs_core *core, uint32_t slot)
{
    struct turn *turn = &turns->items[turns->open - 1];

    if (slot) {
        *turn = (struct turn){core->entries[slot].key, slot};
    } else {
        *turn = turns->items[--turns->count];
        turns->open--;
    }
}

static uint32_t take_first(struct turns *turns)
{
    struct turn *items = turns->items, next = items[0];
    size_t first = 0;

    for (size_t i = 1; i < turns->open; i++) {
        if (tree_key_before(items[i].key, next.key)) {
            next = items[i];
            first = i;
        }
    }
    items[first] = items[turns->open - 1];
    items[turns->open - 1] = next;
    return next.slot;
}

uint32_t turns_next(struct turns *turns, struct rs_core *core)
{
    while (turns->open) {
        uint32_t slot = take_first(turns);
        /* The jobs ahead may have brought it to a limit. */
        if (site_allows(core, core->jobs[slot].terms))
            return slot;
        move_to(turns, core, NO_JOB);
    }
    return NO_JOB;
}

void turns_go_on(struct turns *turns, struct rs_core *core)
{
    uint32_t slot = turns->items[turns->open - 1].slot;

    move_to(turns, core, queue_next_runnable(core, tree_next(core->entries, slot)));
}

void turns_set_aside(struct turns *turns, struct rs_core *core)
{
    uint32_t slot = turns->items[turns->open - 1].slot;
    int64_t shorter_us = site_shorter_limit_us(core, &core->jobs[slot]);
    uint32_t shorter =
        shorter_us ? tree_next_with_value_up_to(core->entries, slot, shorter_us) : NO_JOB;

    if (shorter)
        move_to(turns, core, shorter);
    else
        turns->open--;
}

void turns_reopen(struct turns *turns, struct rs_core *core)
{
    turns->open = 0;
    for (size_t i = 0; i < turns->count; i++)
        if (shape_fits(&core->search, &core->live, &core->jobs[turns->items[i].slot].spec->shape))
            turns->items[turns->open++] = turns->items[i];
    turns->count = turns->open;
}
