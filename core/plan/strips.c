#include "core/plan/strips.h"

#include <stdlib.h>

bool strips_init(struct strips *strips, const struct space *up)
{
    strips->up = up;
    strips->at = calloc((size_t)up->machine->node_count + 1, sizeof *strips->at);
    strips->firsts = calloc(up->machine->words, sizeof *strips->firsts);
    return strips->at && strips->firsts;
}

void strips_clear(struct strips *strips)
{
    for (uint32_t node = 0; strips->at && node < strips->up->machine->node_count; node++)
        timeline_clear(&strips->at[node].timeline);
    free(strips->at);
    free(strips->firsts);
}

static bool are_alike(const struct space *up, uint32_t a, uint32_t b)
{
    const struct node_state *first = &up->nodes[a], *second = &up->nodes[b];

    return first->down == second->down && first->usable_gpus == second->usable_gpus &&
           first->free_cpus == second->free_cpus &&
           first->free_memory_mib == second->free_memory_mib &&
           up->machine->nodes[a].shares_a_gpu == up->machine->nodes[b].shares_a_gpu;
}

static struct strip *add_strip(struct strips *strips, uint32_t first_node, uint32_t end_node)
{
    struct strip *strip = &strips->at[first_node];

    bitmap_add(strips->firsts, first_node);
    strip->end_node = end_node;
    strip->gain = 0;
    return strip;
}

bool strips_reset(struct strips *strips)
{
    const struct space *up = strips->up;
    uint32_t node_count = up->machine->node_count;

    bitmap_clear(strips->firsts, up->machine->words);
    strips->at[node_count].newer = strips->at[node_count].older = node_count;
    for (uint32_t first = 0, end = 0; first < node_count; first = end) {
        const struct node_state *state = &up->nodes[first];
        struct amounts all = {state->free_memory_mib, state->free_cpus, state->free_gpus,
                              state->down ? 0 : ALL_SEATS};
        while (end < node_count && are_alike(up, first, end))
            end++;
        if (!timeline_reset(&add_strip(strips, first, end)->timeline, all))
            return false;
    }
    return true;
}

static void unlist(struct strip *at, uint32_t strip)
{
    if (!at[strip].gain)
        return;
    at[at[strip].newer].older = at[strip].older;
    at[at[strip].older].newer = at[strip].newer;
}

static void list_behind(struct strip *at, uint32_t strip, uint32_t newer, uint64_t gain)
{
    unlist(at, strip);
    at[strip].gain = gain;
    at[strip].newer = newer;
    at[strip].older = at[newer].older;
    at[at[newer].older].newer = strip;
    at[newer].older = strip;
}

static void inherit_gain(struct strip *at, uint32_t heir, uint32_t strip)
{
    if (at[strip].gain > at[heir].gain)
        list_behind(at, heir, strip, at[strip].gain);
}

void strips_note_gain(struct strips *strips, struct rs_range nodes)
{
    strips_for_each(strip, strips, nodes)
        list_behind(strips->at, strip, strips->up->machine->node_count, ++strips->gain_count);
}

static bool cut_before(struct strips *strips, uint32_t node)
{
    uint32_t first = strip_of(strips, node);
    struct strip *old = &strips->at[first], *new = add_strip(strips, node, old->end_node);

    old->end_node = node;
    inherit_gain(strips->at, node, first);
    return timeline_copy(&new->timeline, &old->timeline);
}

static bool is_boundary(const struct strips *strips, uint32_t node)
{
    return node == strips->up->machine->node_count || bitmap_has(strips->firsts, node);
}

bool strips_cut(struct strips *strips, struct rs_range nodes)
{
    uint32_t first = nodes.first_node, end = first + nodes.node_count;

    return (is_boundary(strips, first) || cut_before(strips, first)) &&
           (is_boundary(strips, end) || cut_before(strips, end));
}

void strips_join(struct strips *strips, struct rs_range nodes)
{
    struct strip *at = strips->at;
    uint32_t end = nodes.first_node + nodes.node_count;
    uint32_t last = end < strips->up->machine->node_count ? end : end - 1;
    uint32_t strip = nodes.first_node ? strip_of(strips, nodes.first_node - 1) : 0;

    for (uint32_t next; (next = at[strip].end_node) <= last;) {
        if (!timelines_agree(&at[strip].timeline, &at[next].timeline) ||
            !are_alike(strips->up, strip, next)) {
            strip = next;
            continue;
        }
        at[strip].end_node = at[next].end_node;
        inherit_gain(at, strip, next);
        unlist(at, next);
        bitmap_remove(strips->firsts, next);
    }
}
