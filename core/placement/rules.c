/* The table of placement rules, and those that need only a few lines. */
#include "core/array.h"
#include "core/base/bitmap.h"
#include "core/mix.h"
#include "core/placement/rule.h"

static const struct placement_rule *const RULES[] = {
    &(const struct placement_rule){.name = "topology",
                                   .summary =
                                       "The smallest domain that fits, and the fullest nodes in it",
                                   .pick = pick_topology,
                                   .keeps_together = true,
                                   .lowest_of_equals = true},
    &(const struct placement_rule){.name = "first-fit",
                                   .summary = "The lowest-numbered nodes",
                                   .pick = pick_first_fit,
                                   .lowest_of_equals = true},
    &(const struct placement_rule){.name = "best-fit",
                                   .summary = "The nodes left with the fewest free GPUs",
                                   .pick = pick_best_fit,
                                   .lowest_of_equals = true},
    &(const struct placement_rule){.name = "spread",
                                   .summary = "The emptiest nodes, in the emptiest domains",
                                   .pick = pick_spread},
    &(const struct placement_rule){
        .name = "random", .summary = "Any nodes, by the seed", .pick = pick_random},
    &(const struct placement_rule){
        .name = "slurm",
        .summary = "Slurm's own choice, for the topology that the cluster states",
        .pick = pick_slurm,
        .as_slurm = true,
        .domain_for_segment = slurm_domain_for_segment},
    &BUDDY_PLACEMENT,
    &FGD_PLACEMENT,
    &FGD_BEST_FIT_PLACEMENT,
    &RAIL_PLACEMENT,
};

const char *rs_placement_rule_name(size_t index)
{
    return index < LENGTH_OF(RULES) ? RULES[index]->name : NULL;
}

const char *rs_placement_rule_summary(size_t index)
{
    return index < LENGTH_OF(RULES) ? RULES[index]->summary : NULL;
}

const struct placement_rule *placement_rule_named(const char *name)
{
    for (size_t i = 0; i < LENGTH_OF(RULES); i++)
        if (!name || strcmp(name, RULES[i]->name) == 0)
            return RULES[i];
    return NULL;
}

/* Takes the lowest-numbered of `among`, up to `count`, and returns how many are still wanted. */
static uint32_t take_lowest(struct search *search, uint64_t *from, const uint64_t *among,
                            uint32_t domain, uint32_t count)
{
    const struct domain *in = &search->machine->domains[domain];
    struct pick *pick = search->picks + search->pick_count;

    for (uint32_t at = in->first_node / 64; count && at * 64 < in->end_node; at++) {
        uint64_t word = from[at] & among[at];
        if (!word)
            continue;
        if (at == in->first_node / 64)
            word &= ~bits_below(in->first_node % 64);
        word &= bits_below(in->end_node - at * 64);
        from[at] ^= word;
        for (; word && count; word &= word - 1, count--)
            pick++->node = at * 64 + bits_lowest(word);
        from[at] |= word;
    }
    search->pick_count = (uint32_t)(pick - search->picks);
    return count;
}

void pick_first_fit(struct search *search, uint64_t *from, uint32_t domain, uint32_t count)
{
    take_lowest(search, from, from, domain, count);
}

void pick_preferred(struct search *search, uint64_t *from, uint32_t domain, uint32_t count)
{
    pick_first_fit(search, from, domain,
                   take_lowest(search, from, search->preferred, domain, count));
}

void pick_best_fit(struct search *search, uint64_t *from, uint32_t domain, uint32_t count)
{
    for (const uint64_t *fullest = search->by_free; count; fullest += search->machine->words)
        count = take_lowest(search, from, fullest, domain, count);
}

void pick_random(struct search *search, uint64_t *from, uint32_t domain, uint32_t count)
{
    const struct domain *in = &search->machine->domains[domain];

    for (uint32_t left = bitmap_count(from, in->first_node, in->end_node); count; count--, left--) {
        search->random_state += MIX_INCREMENT;
        uint32_t rank = (uint32_t)((mix(search->random_state) >> 32) * left >> 32);
        search_take(search, from, bitmap_select(from, in->first_node, rank));
    }
}
