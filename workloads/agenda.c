#include "workloads/agenda.h"

#include "core/array.h"

static bool comes_before(struct agenda_entry a, struct agenda_entry b)
{
    /* With no branch, since which child comes first is a toss-up. */
    return a.at_us - (a.rank < b.rank) < b.at_us;
}

static void put(struct agenda *agenda, size_t at, struct agenda_entry entry)
{
    agenda->entries[at] = entry;
    agenda->position_of[entry.item] = (uint32_t)at;
}

/* Moves the hole at `at` up or down to where the entry belongs. */
static void settle(struct agenda *agenda, size_t at, struct agenda_entry entry)
{
    const struct agenda_entry *entries = agenda->entries;

    for (; at && comes_before(entry, entries[(at - 1) / 2]); at = (at - 1) / 2)
        put(agenda, at, entries[(at - 1) / 2]);
    for (size_t child; (child = 2 * at + 1) < agenda->count; at = child) {
        child += child + 1 < agenda->count && comes_before(entries[child + 1], entries[child]);
        if (!comes_before(entries[child], entry))
            break;
        put(agenda, at, entries[child]);
    }
    put(agenda, at, entry);
}

bool agenda_add(struct agenda *agenda, uint32_t item, uint32_t rank, int64_t at_us)
{
    if (!ARRAY_RESERVE(agenda->entries, agenda->capacity, agenda->count + 1) ||
        !ARRAY_RESERVE(agenda->position_of, agenda->position_capacity, (size_t)item + 1))
        return false;
    settle(agenda, agenda->count++, (struct agenda_entry){at_us, rank, item});
    return true;
}

void agenda_move(struct agenda *agenda, uint32_t item, int64_t at_us)
{
    size_t at = agenda->position_of[item];

    settle(agenda, at, (struct agenda_entry){at_us, agenda->entries[at].rank, item});
}

void agenda_remove(struct agenda *agenda, uint32_t item)
{
    size_t at = agenda->position_of[item];

    if (at != --agenda->count)
        settle(agenda, at, agenda->entries[agenda->count]);
}

void agenda_clear(struct agenda *agenda)
{
    free(agenda->entries);
    free(agenda->position_of);
}
