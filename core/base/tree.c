#include "core/base/tree.h"

#include "core/mix.h"

enum { LEFT, RIGHT };

/* Says whether the subtree's least value changed. */
static bool refresh(struct tree_entry *entries, uint32_t at)
{
    struct tree_entry *entry = &entries[at];
    int64_t least = entry->value, old = entry->least_value;

    for (int side = LEFT; side <= RIGHT; side++)
        if (entry->child[side] && entries[entry->child[side]].least_value < least)
            least = entries[entry->child[side]].least_value;
    entry->least_value = least;
    return least != old;
}

static uint32_t *link_to(struct tree_entry *entries, uint32_t *root, uint32_t at)
{
    uint32_t parent = entries[at].parent;

    return parent ? &entries[parent].child[entries[parent].child[RIGHT] == at] : root;
}

static void rotate_up(struct tree_entry *entries, uint32_t *root, uint32_t at)
{
    uint32_t parent = entries[at].parent;
    int side = entries[parent].child[RIGHT] == at;
    uint32_t inner = entries[at].child[!side];

    *link_to(entries, root, parent) = at;
    entries[at].parent = entries[parent].parent;
    entries[at].child[!side] = parent;
    entries[at].least_value = entries[parent].least_value;
    entries[parent].parent = at;
    entries[parent].child[side] = inner;
    if (inner)
        entries[inner].parent = parent;
    refresh(entries, parent);
}

void tree_insert(struct tree_entry *entries, uint32_t *root, uint32_t entry, struct tree_key key,
                 int64_t value)
{
    uint32_t parent = 0, *link = root;

    while (*link) {
        parent = *link;
        if (value < entries[parent].least_value)
            entries[parent].least_value = value;
        link = &entries[parent].child[tree_key_before(entries[parent].key, key)];
    }
    *link = entry;
    entries[entry] = (struct tree_entry){.key = key,
                                         .value = value,
                                         .least_value = value,
                                         .parent = parent,
                                         .weight = (uint32_t)mix(key.serial)};
    while (entries[entry].parent && entries[entries[entry].parent].weight < entries[entry].weight)
        rotate_up(entries, root, entry);
}

void tree_remove(struct tree_entry *entries, uint32_t *root, uint32_t entry)
{
    const uint32_t *child = entries[entry].child;

    while (child[LEFT] && child[RIGHT])
        rotate_up(entries, root, child[entries[child[RIGHT]].weight > entries[child[LEFT]].weight]);

    uint32_t heir = child[LEFT] ? child[LEFT] : child[RIGHT], at = entries[entry].parent;
    *link_to(entries, root, entry) = heir;
    if (heir)
        entries[heir].parent = at;
    while (at && refresh(entries, at))
        at = entries[at].parent;
}

static uint32_t outermost(const struct tree_entry *entries, uint32_t at, int side)
{
    while (entries[at].child[side])
        at = entries[at].child[side];
    return at;
}

static uint32_t neighbour(const struct tree_entry *entries, uint32_t at, int side)
{
    if (entries[at].child[side])
        return outermost(entries, entries[at].child[side], !side);
    while (entries[at].parent && entries[entries[at].parent].child[side] == at)
        at = entries[at].parent;
    return entries[at].parent;
}

uint32_t tree_first(const struct tree_entry *entries, uint32_t root)
{
    return root ? outermost(entries, root, LEFT) : 0;
}

uint32_t tree_next(const struct tree_entry *entries, uint32_t entry)
{
    return neighbour(entries, entry, RIGHT);
}

uint32_t tree_previous(const struct tree_entry *entries, uint32_t entry)
{
    return neighbour(entries, entry, LEFT);
}

/* The nearest entry on one side of the cut just after `major`. */
static uint32_t beside_cut(const struct tree_entry *entries, uint32_t at, int64_t major, int side)
{
    uint32_t found = 0;

    while (at) {
        int lies = entries[at].key.major > major;
        found = lies == side ? at : found;
        at = entries[at].child[!lies];
    }
    return found;
}

uint32_t tree_first_above(const struct tree_entry *entries, uint32_t root, int64_t major)
{
    return beside_cut(entries, root, major, RIGHT);
}

uint32_t tree_last_up_to(const struct tree_entry *entries, uint32_t root, int64_t major)
{
    return beside_cut(entries, root, major, LEFT);
}

uint32_t tree_first_with_value_up_to(const struct tree_entry *entries, uint32_t root, int64_t value)
{
    if (!root || entries[root].least_value > value)
        return 0;
    for (uint32_t at = root;;) {
        uint32_t left = entries[at].child[LEFT];
        if (left && entries[left].least_value <= value)
            at = left;
        else if (entries[at].value <= value)
            return at;
        else
            at = entries[at].child[RIGHT];
    }
}

uint32_t tree_next_with_value_up_to(const struct tree_entry *entries, uint32_t entry, int64_t value)
{
    for (;;) {
        uint32_t found = tree_first_with_value_up_to(entries, entries[entry].child[RIGHT], value);
        if (found)
            return found;
        while (entries[entry].parent && entries[entries[entry].parent].child[RIGHT] == entry)
            entry = entries[entry].parent;
        entry = entries[entry].parent;
        if (!entry || entries[entry].value <= value)
            return entry;
    }
}
