/* The rules that look at domains: `topology` packs into them, and `spread` does the opposite. */
#include "core/base/bitmap.h"
#include "core/placement/rule.h"

void search_count_domains(struct search *search, const uint64_t *set, uint32_t domain)
{
    const struct machine *machine = search->machine;
    const struct domain *domains = machine->domains;
    uint32_t end = domains[domain].end_node, node = domains[domain].first_node;

    memset(search->domain_counts, 0, machine->domain_count * sizeof *search->domain_counts);
    while ((node = bitmap_next(set, node, end)) < end) {
        uint32_t at = machine->leaf_of[node], count = bitmap_count(set, node, domains[at].end_node);
        node = domains[at].end_node;
        for (; at != domain; at = domains[at].parent)
            search->domain_counts[at] += count;
        search->domain_counts[domain] += count;
    }
}

static uint32_t emptiest_child(const struct search *search, uint32_t parent)
{
    const struct domain *domains = search->machine->domains;
    uint32_t best = domains[parent].first_child;

    for (uint32_t child = domains[best].next_sibling; child; child = domains[child].next_sibling)
        if (search->domain_counts[child] > search->domain_counts[best])
            best = child;
    return best;
}

/* A single node is its own smallest domain, so the fullest one is best wherever it lies. */
static uint64_t *fullest_of(struct search *search, const uint64_t *from, uint32_t domain)
{
    const struct domain *in = &search->machine->domains[domain];
    size_t words = search->machine->words;
    uint32_t fewest = search->machine->most.gpus;

    for (uint32_t at = in->first_node / 64; at * 64 < in->end_node; at++) {
        if (!from[at])
            continue;
        uint64_t word = from[at] & bits_below(in->end_node - at * 64);
        if (at == in->first_node / 64)
            word &= ~bits_below(in->first_node % 64);
        for (uint32_t free_gpus = 0; free_gpus < fewest; free_gpus++)
            if (word & search->by_free[free_gpus * words + at])
                fewest = free_gpus;
    }
    bitmap_intersect(search->subset, from, search->by_free + fewest * words, words);
    return search->subset;
}

/* Fills search->children with the children that have members of the set, and returns their end. */
static struct domain_count *list_children(struct search *search, const uint64_t *set,
                                          uint32_t parent)
{
    const struct domain *domains = search->machine->domains;
    struct domain_count *end = search->children;
    uint32_t end_node = domains[parent].end_node, node = domains[parent].first_node;

    while ((node = bitmap_next(set, node, end_node)) < end_node) {
        uint32_t child = search->machine->leaf_of[node];
        while (domains[child].parent != parent)
            child = domains[child].parent;
        *end++ = (struct domain_count){child, bitmap_count(set, node, domains[child].end_node)};
        node = domains[child].end_node;
    }
    return end;
}

/* Takes whole children, those with the most first, until one has all that is still wanted. Returns
 * the one of those that has the fewest. */
static uint32_t take_children(struct search *search, uint64_t *from, const struct domain_count *end,
                              uint32_t *wanted)
{
    for (;;) {
        struct domain_count *best = search->children;
        for (struct domain_count *child = best + 1; child < end; child++)
            if (fits_better(child->count, best->count, *wanted))
                best = child;
        if (best->count >= *wanted)
            return best->domain;
        for (uint32_t most = best->count; best < end && most < *wanted; best++) {
            if (best->count != most)
                continue;
            pick_first_fit(search, from, best->domain, most);
            best->count = 0;
            *wanted -= most;
        }
    }
}

void pick_topology(struct search *search, uint64_t *from, uint32_t domain, uint32_t count)
{
    const struct domain *domains = search->machine->domains;
    const uint64_t *counted =
        count == 1 && domains[domain].first_child ? fullest_of(search, from, domain) : from;

    while (domains[domain].first_child)
        domain = take_children(search, from, list_children(search, counted, domain), &count);
    pick_best_fit(search, from, domain, count);
}

/* Goes down the emptiest children, and takes one of search->subset from the leaf. */
static void take_from_emptiest(struct search *search, uint64_t *from, uint32_t domain)
{
    const struct domain *domains = search->machine->domains;

    for (search->domain_counts[domain]--; domains[domain].first_child;) {
        domain = emptiest_child(search, domain);
        search->domain_counts[domain]--;
    }
    uint32_t node =
        bitmap_next(search->subset, domains[domain].first_node, domains[domain].end_node);
    bitmap_remove(search->subset, node);
    search_take(search, from, node);
}

void pick_spread(struct search *search, uint64_t *from, uint32_t domain, uint32_t count)
{
    size_t words = search->machine->words;

    for (uint32_t free_gpus = search->machine->most.gpus; count; free_gpus--) {
        if (!bitmap_intersect(search->subset, from, search->by_free + free_gpus * words, words))
            continue;
        search_count_domains(search, search->subset, domain);
        for (; count && search->domain_counts[domain]; count--)
            take_from_emptiest(search, from, domain);
    }
}
