/* Picks the nodes of a job such as --gpus=12 or --ntasks=100, and deals its tasks out over them. */
#include "core/placement/flexible.h"

static uint32_t smaller(uint32_t a, uint32_t b)
{
    return a < b ? a : b;
}

void search_count_picks(struct search *search, uint64_t *from, uint32_t first)
{
    for (const struct pick *pick = search->picks + first; pick < search->picks + search->pick_count;
         pick++) {
        bitmap_remove(from, pick->node);
        search->tasks_left -= smaller(search->tasks_left, search_tasks_on(search, pick->node));
    }
}

uint32_t search_keep_roomiest(const struct search *search, uint64_t *nodes, uint32_t domain,
                              uint32_t most_tasks)
{
    const struct machine *machine = search->machine;
    uint32_t tasks = smaller(most_tasks, search->layout->part_count);

    for (;; tasks--) {
        assert(tasks > 0);
        if (bitmap_intersect(search->subset, nodes, search_candidates(search, tasks - 1),
                             machine->words) &&
            machine_count_in(machine, search->subset, domain))
            break;
    }
    bitmap_copy(nodes, search->subset, machine->words);
    return tasks;
}

/* Begins again with the required nodes. Returns the other `nodes`, in a set that may be changed. */
static uint64_t *restart_picks(struct search *search, const uint64_t *nodes)
{
    const struct layout *layout = search->layout;
    uint64_t *from = search->trial_candidates;

    bitmap_copy(from, nodes, search->machine->words);
    search->pick_count = 0;
    search->tasks_left = layout->tasks;
    if (layout->required)
        bitmap_for_each(node, layout->required, 0, search->machine->node_count)
            search->picks[search->pick_count++].node = node;
    search_count_picks(search, from, 0);
    return from;
}

/* Drops nodes in order of their room, and then of their number, until one of the picks has gone.
 * False if all the picks are required. */
static bool drop_smallest(const struct search *search, uint64_t *nodes)
{
    uint64_t last = UINT64_MAX;

    for (uint32_t i = search->layout->required_count; i < search->pick_count; i++) {
        uint32_t node = search->picks[i].node;
        uint64_t place = (uint64_t)search_tasks_on(search, node) << 32 | node;
        last = place < last ? place : last;
    }
    bitmap_for_each(node, nodes, 0, search->machine->node_count)
        if (((uint64_t)search_tasks_on(search, node) << 32 | node) <= last)
            bitmap_remove(nodes, node);
    return last != UINT64_MAX;
}

/* When its choice has too little room, Slurm tries again without the nodes that have least. */
static bool pick_as_slurm(struct search *search, uint32_t domain, uint32_t least_nodes)
{
    uint64_t *nodes = search->taken;

    bitmap_copy(nodes, search->candidates, search->machine->words);
    while (!slurm_pick_for_tasks(search, restart_picks(search, nodes), domain, least_nodes))
        if (!drop_smallest(search, nodes))
            return false;
    return true;
}

static void pick_roomiest(struct search *search, const struct placement_rule *rule, uint32_t domain,
                          uint32_t least_nodes)
{
    uint64_t *from = restart_picks(search, search->candidates), *offered = search->taken;

    while (search->tasks_left || search->pick_count < least_nodes) {
        uint32_t first = search->pick_count;
        uint32_t later_nodes = least_nodes > first ? least_nodes - first - 1 : 0;
        uint32_t tasks = search->tasks_left > later_nodes ? search->tasks_left - later_nodes : 1;

        bitmap_copy(offered, from, search->machine->words);
        uint32_t each = search_keep_roomiest(search, offered, domain, tasks);
        /* As many as can be given `each` tasks, with one left for every node that is still due. */
        uint32_t count = tasks == 1 ? later_nodes + 1 : tasks / each;
        count = smaller(count, machine_count_in(search->machine, offered, domain));
        search->part = each - 1;
        rule->pick(search, offered, domain_for_more(search, rule, offered, domain, count), count);
        search_count_picks(search, from, first);
    }
}

static void deal_tasks(struct search *search)
{
    uint32_t tasks = search->layout->tasks;
    uint32_t spare = tasks - smaller(tasks, search->pick_count);

    for (struct pick *pick = search->picks; pick < search->picks + search->pick_count; pick++) {
        pick->part = smaller(spare, search_tasks_on(search, pick->node) - 1);
        spare -= pick->part;
    }
    assert(!spare);
}

void place_tasks(struct search *search, const struct placement_rule *rule, uint32_t domain)
{
    static const struct placement_rule FIRST_FIT = {.pick = pick_first_fit};
    const struct layout *layout = search->layout;
    uint32_t least_nodes = layout->takes_most_nodes
                               ? smaller(layout->most_nodes, search_count_in(search, 0, domain))
                               : layout->least_nodes;

    /* Slurm's way can miss a fit, and a job that fits must be placed. */
    if (!rule->as_slurm || !pick_as_slurm(search, domain, least_nodes))
        pick_roomiest(search, rule->as_slurm ? &FIRST_FIT : rule, domain, least_nodes);
    assert(!search->tasks_left && search->pick_count <= layout->most_nodes);
    deal_tasks(search);
}
