#include "core/queue/turns.h"

#include "core/array.h"
#include "core/queue/queue.h"
#include "core/queue/victims.h"

bool turns_begin(struct turns *turns, struct rs_core *core)
{
    turns->open = turns->count = 0;
    if (!ARRAY_RESERVE(turns->items, turns->capacity, core->active_count))
        return false;
    for (size_t i = 0; i < core->active_count; i++) {
        struct jobspec *spec = core->active_lines[i];
        if (jobspec_fits_up(core, spec))
            turns->items[turns->count++] =
                (struct turn){core->entries[spec->first].key, spec->first};
    }
    turns->open = turns->count;
    return true;
}

uint32_t turns_next(struct turns *turns)
{
    struct turn *items = turns->items;
    size_t first = 0;

    if (!turns->open)
        return NO_JOB;
    struct turn next = items[0];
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

void turns_go_on(struct turns *turns, const struct rs_core *core)
{
    struct turn *turn = &turns->items[turns->open - 1];

    turn->slot = tree_next(core->entries, turn->slot);
    if (turn->slot) {
        turn->key = core->entries[turn->slot].key;
    } else {
        *turn = turns->items[--turns->count];
        turns->open--;
    }
}

void turns_set_aside(struct turns *turns)
{
    turns->open--;
}

void turns_reopen(struct turns *turns, struct rs_core *core)
{
    turns->open = 0;
    for (size_t i = 0; i < turns->count; i++)
        if (has_room_now(core, turns->items[i].slot))
            turns->items[turns->open++] = turns->items[i];
    turns->count = turns->open;
}
