/* Places the components of a heterogeneous job one after another, each on nodes that the earlier
 * ones left, and tries other orders if one finds no room. */
#include "core/placement/components.h"

#include "core/base/bitmap.h"
#include "core/placement/place.h"

static const struct placement_rule FIRST_FIT = {.pick = pick_first_fit};

enum order { HARDEST_FIRST, AS_GIVEN, EASIEST_FIRST };

static const struct component *component_at(const struct layout *whole, enum order order,
                                            uint32_t turn)
{
    uint32_t rank = order == EASIEST_FIRST ? whole->component_count - 1 - turn : turn;

    return &whole->components[order == AS_GIVEN ? turn : whole->components[rank].hardest];
}

static bool try_placing(const struct search *search, const struct placement_rule *rule,
                        enum order order, struct pick *picks)
{
    const struct layout *whole = search->layout;
    size_t words = search->machine->words;
    struct search one = *search;

    one.candidates = search->trial_candidates;
    one.picks = picks;
    bitmap_clear(search->taken, words);
    for (uint32_t i = 0; i < whole->component_count; i++, one.picks += one.pick_count) {
        const struct component *component = component_at(whole, order, i);
        one.layout = component->layout;
        for (uint32_t part = 0; part < one.layout->part_count; part++) {
            uint64_t *candidates = search_candidates(&one, part);
            bitmap_copy(candidates, search_candidates(search, component->first_part + part), words);
            bitmap_subtract(candidates, search->taken, words);
        }
        if (!search_fits_in(&one, ROOT_DOMAIN))
            return false;
        place_nodes(&one, rule);
        for (struct pick *pick = one.picks; pick < one.picks + one.pick_count; pick++) {
            pick->part += component->first_part;
            bitmap_add(search->taken, pick->node);
        }
    }
    return true;
}

/* The hardest may take every node that an easier one can use, so other orders get a try. Two
 * components have no third order. */
static bool place_by_first_fit(const struct search *search, struct pick *picks)
{
    return try_placing(search, &FIRST_FIT, HARDEST_FIRST, picks) ||
           try_placing(search, &FIRST_FIT, EASIEST_FIRST, picks) ||
           (search->layout->component_count > 2 &&
            try_placing(search, &FIRST_FIT, AS_GIVEN, picks));
}

bool components_fit(const struct search *search)
{
    return place_by_first_fit(search, search->trial_picks);
}

void components_place(struct search *search, const struct placement_rule *rule)
{
    if (!try_placing(search, rule, AS_GIVEN, search->picks) &&
        !try_placing(search, rule, HARDEST_FIRST, search->picks))
        place_by_first_fit(search, search->picks);
    search->pick_count = search->layout->node_count;
}
