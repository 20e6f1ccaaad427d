#include "core/plan/gap_cursors.h"

#include "core/array.h"
#include "core/base/time.h"

bool gap_cursors_join(struct gap_cursors *cursors, struct count_profile *profile, int32_t nodes,
                      int64_t duration_us, uint32_t *index)
{
    size_t unused = cursors->count;

    for (size_t i = cursors->count; i--;) {
        struct gap_cursor *cursor = &cursors->items[i];
        if (cursor->nodes == nodes && cursor->duration_us == duration_us) {
            cursor->users++;
            *index = (uint32_t)i;
            return true;
        }
        unused = cursor->users ? unused : i;
    }
    if (!ARRAY_RESERVE(cursors->items, cursors->capacity, unused + 1))
        return false;
    cursors->count += unused == cursors->count;
    cursors->items[unused] = (struct gap_cursor){.nodes = nodes,
                                                 .users = 1,
                                                 .duration_us = duration_us,
                                                 .mark = count_profile_hold(profile, FIRST_STEP)};
    *index = (uint32_t)unused;
    return true;
}

void gap_cursors_leave(struct gap_cursors *cursors, struct count_profile *profile, uint32_t index)
{
    struct gap_cursor *cursor = &cursors->items[index];

    assert(cursor->users);
    if (--cursor->users)
        return;
    count_profile_let_go(profile, cursor->mark);
    *cursor = (struct gap_cursor){0};
    while (cursors->count && !cursors->items[cursors->count - 1].users)
        cursors->count--;
}

static void set_mark(struct gap_cursor *cursor, struct count_profile *profile, uint32_t step)
{
    count_profile_hold(profile, step);
    count_profile_let_go(profile, cursor->mark);
    cursor->mark = step;
    cursor->mark_us = profile->steps[step].at_us;
}

void gap_cursors_give_back(struct gap_cursors *cursors, struct count_profile *profile,
                           struct stretch stretch, int32_t nodes)
{
    struct free_range free = count_profile_add(profile, stretch, nodes);
    int64_t from_us = profile->steps[stretch.from].at_us;

    /* A new gap takes in a step that had too few nodes, and now has enough. */
    for (struct gap_cursor *cursor = cursors->items; cursor < cursors->items + cursors->count;
         cursor++)
        if (cursor->nodes <= free.most && cursor->nodes > free.least - nodes &&
            cursor->mark_us > from_us)
            set_mark(cursor, profile, stretch.from);
}

uint32_t gap_cursor_search(struct gap_cursor *cursor, struct count_profile *profile, uint32_t step,
                           int64_t now_us)
{
    int64_t step_us = profile->steps[step].at_us;
    uint32_t gap = count_profile_first_gap(
        profile, count_profile_free_since(profile, cursor->mark, cursor->nodes), cursor->nodes,
        cursor->duration_us, now_us, step_us - 1);

    set_mark(cursor, profile, gap);
    return gap;
}
