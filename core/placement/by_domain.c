/* The rules that look at domains: `topology` packs into them, and `spread` does the opposite. */
#include "core/base/bitmap.h"
#include "core/placement/rule.h"

void search_count_domains(struct search *search, const uint64_t *set, uint32_t domain)
{
    const struct machine *machine = search->machine;
    const struct domain *domains = machine->domains;

    for (uint32_t i = domain;
         i < machine->domain_count && domains[i].first_node < domains[domain].end_node; i++)
        search->domain_counts[i] = bitmap_count(set, domains[i].first_node, domains[i].end_node);
}

/* The child with the fewest candidates that has `count`; failing that, the one with the most. */
static uint32_t best_child(const struct search *search, uint32_t parent, uint32_t count)
{
    const struct domain *domains = search->machine->domains;
    const uint32_t *counts = search->domain_counts;
    uint32_t best = domains[parent].first_child;

    for (uint32_t child = domains[best].next_sibling; child; child = domains[child].next_sibling)
        if (counts[best] >= count ? counts[child] >= count && counts[child] < counts[best]
                                  : counts[child] > counts[best])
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

static void count_children(struct search *search, const uint64_t *set, uint32_t parent)
{
    const struct domain *domains = search->machine->domains;

    for (uint32_t child = domains[parent].first_child; child; child = domains[child].next_sibling)
        search->domain_counts[child] = machine_count_in(search->machine, set, child);
}

/* Takes all of the child, and of later ones that have as many, for as long as that is too few.
 * Returns how many are still wanted. */
static uint32_t take_equal_children(struct search *search, uint64_t *from, uint32_t child,
                                    uint32_t count)
{
    for (uint32_t held = search->domain_counts[child]; child && held < count;
         child = search->machine->domains[child].next_sibling) {
        if (search->domain_counts[child] != held)
            continue;
        pick_first_fit(search, from, child, held);
        search->domain_counts[child] = 0;
        count -= held;
    }
    return count;
}

void pick_topology(struct search *search, uint64_t *from, uint32_t domain, uint32_t count)
{
    const struct domain *domains = search->machine->domains;
    const uint64_t *counted =
        count == 1 && domains[domain].first_child ? fullest_of(search, from, domain) : from;

    count_children(search, counted, domain);
    while (domains[domain].first_child) {
        uint32_t child = best_child(search, domain, count), held = search->domain_counts[child];
        if (held >= count) {
            domain = child;
            count_children(search, counted, domain);
        } else {
            count = take_equal_children(search, from, child, count);
        }
    }
    pick_best_fit(search, from, domain, count);
}

/* Goes down the emptiest children, and takes one of search->subset from the leaf. */
static void take_from_emptiest(struct search *search, uint64_t *from, uint32_t domain)
{
    const struct domain *domains = search->machine->domains;

    for (search->domain_counts[domain]--; domains[domain].first_child;) {
        domain = best_child(search, domain, UINT32_MAX);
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
