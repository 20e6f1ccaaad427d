/* Ordered sets of jobs, such as the waiting ones of one shape, and the running ones by expected
 * end.
 *
 * Up to 100,000 entries, searched on every pass and usually without a match, so each subtree
 * remembers its least value. It is a treap. Trees share an array of entries, indexed by job, in
 * which entry 0 stands for none; a tree is the index of its root. */
#ifndef CORE_BASE_TREE_H
#define CORE_BASE_TREE_H

#include <stdbool.h>
#include <stdint.h>

struct tree_key {
    int64_t major;
    uint64_t serial; /* unique, and above 0 */
};

struct tree_entry {
    struct tree_key key;
    int64_t value, least_value;
    uint32_t child[2], parent;
    uint32_t weight;
};

static inline bool tree_key_before(struct tree_key a, struct tree_key b)
{
    return a.major != b.major ? a.major < b.major : a.serial < b.serial;
}

void tree_insert(struct tree_entry *entries, uint32_t *root, uint32_t entry, struct tree_key key,
                 int64_t value);
void tree_remove(struct tree_entry *entries, uint32_t *root, uint32_t entry);

/* Each of these returns 0 if there is no such entry. */
uint32_t tree_first(const struct tree_entry *entries, uint32_t root);
uint32_t tree_next(const struct tree_entry *entries, uint32_t entry);
uint32_t tree_previous(const struct tree_entry *entries, uint32_t entry);
uint32_t tree_first_above(const struct tree_entry *entries, uint32_t root, int64_t major);
uint32_t tree_last_up_to(const struct tree_entry *entries, uint32_t root, int64_t major);
uint32_t tree_first_with_value_up_to(const struct tree_entry *entries, uint32_t root,
                                     int64_t value);
uint32_t tree_next_with_value_up_to(const struct tree_entry *entries, uint32_t entry,
                                    int64_t value);

#endif
