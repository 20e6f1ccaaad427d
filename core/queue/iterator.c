#include "core/queue/iterator.h"

#include "core/array.h"
#include "core/queue/queue.h"

bool queue_iterator_begin(struct queue_iterator *iterator, struct rs_core *core)
{
    iterator->open = iterator->count = 0;
    if (!ARRAY_RESERVE(iterator->items, iterator->capacity, core->queues.active_count))
        return false;
    for (size_t i = 0; i < core->queues.active_count; i++) {
        uint32_t slot = queue_next_runnable(core, core->queues.active[i]->first);
        if (slot)
            iterator->items[iterator->count++] =
                (struct queue_cursor){core->entries[slot].key, slot};
    }
    iterator->open = iterator->count;
    return true;
}

/* The cursor at hand is the last of the open ones. NO_JOB drops it. */
static void move_to(struct queue_iterator *iterator, const struct rs_core *core, uint32_t slot)
{
    struct queue_cursor *cursor = &iterator->items[iterator->open - 1];

    if (slot) {
        *cursor = (struct queue_cursor){core->entries[slot].key, slot};
    } else {
        *cursor = iterator->items[--iterator->count];
        iterator->open--;
    }
}

static uint32_t take_first(struct queue_iterator *iterator)
{
    struct queue_cursor *items = iterator->items, next = items[0];
    size_t first = 0;

    for (size_t i = 1; i < iterator->open; i++) {
        if (tree_key_before(items[i].key, next.key)) {
            next = items[i];
            first = i;
        }
    }
    items[first] = items[iterator->open - 1];
    items[iterator->open - 1] = next;
    return next.slot;
}

/* The job that follows one which has left its shape queue. */
static uint32_t first_behind(const struct rs_core *core, uint32_t gone)
{
    struct tree_key key = core->entries[gone].key;
    uint32_t slot = tree_last_up_to(core->entries, queue_of(&core->jobs[gone])->tree, key.major);

    while (slot && tree_key_before(key, core->entries[slot].key))
        slot = tree_previous(core->entries, slot);
    return slot ? tree_next(core->entries, slot) : queue_of(&core->jobs[gone])->first;
}

uint32_t queue_iterator_next(struct queue_iterator *iterator, struct rs_core *core)
{
    while (iterator->open) {
        uint32_t slot = take_first(iterator);
        /* The jobs ahead may have brought it to a limit, or be this job in another partition. */
        if (!site_allows(core, core->jobs[slot].terms))
            move_to(iterator, core, NO_JOB);
        else if (core->jobs[slot].state == JOB_STANDING_BY)
            move_to(iterator, core, queue_next_runnable(core, first_behind(core, slot)));
        else
            return slot;
    }
    return NO_JOB;
}

void queue_iterator_step(struct queue_iterator *iterator, struct rs_core *core)
{
    uint32_t slot = iterator->items[iterator->open - 1].slot;

    move_to(iterator, core, queue_next_runnable(core, tree_next(core->entries, slot)));
}

void queue_iterator_skip(struct queue_iterator *iterator, struct rs_core *core)
{
    uint32_t slot = iterator->items[iterator->open - 1].slot;
    int64_t shorter_us = site_shorter_limit_us(core, &core->jobs[slot]);
    uint32_t shorter =
        shorter_us ? tree_next_with_value_up_to(core->entries, slot, shorter_us) : NO_JOB;

    if (shorter)
        move_to(iterator, core, shorter);
    else
        iterator->open--;
}

void queue_iterator_reopen(struct queue_iterator *iterator, struct rs_core *core)
{
    iterator->open = 0;
    for (size_t i = 0; i < iterator->count; i++)
        if (shape_fits(&core->search, &core->live,
                       &core->jobs[iterator->items[i].slot].spec->shape))
            iterator->items[iterator->open++] = iterator->items[i];
    iterator->count = iterator->open;
}
