#include "core/space/draft.h"

#include <stdlib.h>

#include "core/base/divide.h"

#define ANY_SIZE 0

/* A shape in the making, and the layout being tried. */
struct draft {
    struct shape *shape;
    const struct rs_request *request;
    const struct space *healthy;
    struct search *search;
    uint32_t nodes_of_size[RS_MAX_NODE_GPUS + 1]; /* that it may use, by their GPUs */
    struct part parts[RS_MAX_PARTS];
    struct layout layout;
    const uint64_t *required;
    bool out_of_memory;
};

static bool suits(const struct draft *draft, const struct rs_node *node)
{
    const struct rs_request *request = draft->request;
    uint64_t shares =
        (uint64_t)node->shares_a_gpu * (draft->healthy->machine->shares_span_gpus ? node->gpus : 1);

    return (!request->gpu_type || node->gpu_type == request->gpu_type) &&
           (!request->part_count || request->parts->shares <= shares);
}

/* The nodes that it may use with exactly `size` GPUs, or with any number. */
static const uint64_t *eligible_nodes(const struct draft *draft, uint32_t size)
{
    uint64_t *sets = draft->shape->node_sets;

    return sets ? sets + size * draft->healthy->machine->words : NULL;
}

static bool survey_nodes(struct draft *draft)
{
    const struct machine *machine = draft->healthy->machine;
    const struct rs_request *request = draft->request;

    if (machine->uniform && !request->only_on.range_count && !request->required.range_count) {
        if (suits(draft, &machine->nodes[0]))
            draft->nodes_of_size[machine->most.gpus] = draft->healthy->empty_count;
        return true;
    }
    uint64_t *sets = calloc((machine->most.gpus + 2) * machine->words, sizeof *sets);
    if (!sets)
        return false;
    uint64_t *any = sets + ANY_SIZE * machine->words;
    uint64_t *required = sets + (machine->most.gpus + 1) * machine->words;
    draft->shape->node_sets = sets;
    draft->required = request->required.range_count ? required : NULL;
    machine_add_nodes(required, request->required);
    machine_add_nodes(any, request->only_on);
    bitmap_add_range(any, 0, request->only_on.range_count ? 0 : machine->node_count);
    bitmap_for_each(node, any, 0, machine->node_count) {
        if (!draft->healthy->nodes[node].down && suits(draft, &machine->nodes[node])) {
            draft->nodes_of_size[machine->nodes[node].gpus]++;
            bitmap_add(sets + machine->nodes[node].gpus * machine->words, node);
        } else {
            bitmap_remove(any, node);
        }
    }
    return true;
}

static void add_demand(struct draft *draft, uint32_t node_count, struct demand demand,
                       uint32_t size)
{
    struct part part = {.demand = demand,
                        .node_count = node_count,
                        .candidates_needed = node_count,
                        .eligible = eligible_nodes(draft, size)};

    if (!node_count)
        return;
    part.demand.exclusive = draft->request->exclusive;
    for (uint32_t i = 0; i < draft->layout.part_count; i++)
        if (draft->parts[i].eligible == part.eligible)
            part.candidates_needed += draft->parts[i].node_count;
    draft->parts[draft->layout.part_count++] = part;
    draft->layout.node_count += node_count;
}

/* The part gets `share` in `shares` of the job's CPUs and memory on each node. */
static void add_part(struct draft *draft, uint32_t node_count, uint32_t gpus, uint32_t size,
                     uint32_t share, uint32_t shares)
{
    const struct rs_request *request = draft->request;
    struct demand demand = {.gpus = gpus,
                            .cpus = (uint32_t)divide_up((uint64_t)request->cpus * share, shares),
                            .memory_mib = divide_up(request->memory_mib * share, shares)};

    add_demand(draft, node_count, demand, size);
}

/* Of the smallest blocks by their stated size, or else the lowest domain with candidates enough. */
static uint32_t tier_for_segment(const struct draft *draft, uint32_t segment_nodes)
{
    const struct machine *machine = draft->healthy->machine;
    uint32_t height = machine->domains[ROOT_DOMAIN].height;

    for (uint32_t i = 0; i < machine->block_size_count && i < height; i++)
        if (machine->block_sizes[i] >= segment_nodes)
            return i;
    for (uint32_t i = 0; !machine->block_size_count && i < machine->domain_count; i++)
        if (machine->domains[i].height < height &&
            search_count_in(draft->search, 0, i) >= segment_nodes)
            height = machine->domains[i].height;
    return height;
}

/* Only for a job of one segment, whose nodes are alike and all free to choose. */
static void limit_blocks(const struct machine *machine, struct layout *layout)
{
    struct block_limit limit = machine_block_limit(machine, layout->segment_nodes);

    if (limit.most && layout->segment_nodes == layout->node_count && layout->part_count == 1 &&
        !layout->required) {
        layout->most_leaves = limit.most;
        layout->leaf_tier = limit.tier;
    }
}

static bool settle_segments(struct draft *draft)
{
    struct layout *layout = &draft->layout;
    uint32_t wanted = draft->request->segment_nodes;

    if (wanted <= 1 && !draft->healthy->machine->block_size_count)
        return true;
    layout->segment_nodes = wanted && wanted < layout->node_count ? wanted : layout->node_count;
    layout->segment_height = tier_for_segment(draft, layout->segment_nodes);
    limit_blocks(draft->healthy->machine, layout);
    return layout->node_count % layout->segment_nodes == 0 &&
           (layout->segment_nodes == layout->node_count || has_nested_parts(layout)) &&
           search_fits_in(draft->search, ROOT_DOMAIN);
}

static bool healthy_cluster_holds_layout(struct draft *draft)
{
    struct search *search = draft->search;
    struct layout *layout = &draft->layout;

    layout->required = draft->required;
    layout->required_count =
        draft->required ? machine_count_in(search->machine, draft->required, ROOT_DOMAIN) : 0;
    layout->most_leaves = draft->request->most_leaves;
    layout->capped_at_one_node = draft->request->capped_at_one_node;
    draft->out_of_memory |= !search_reserve(search, layout->part_count);
    if (draft->out_of_memory || layout->required_count > layout->node_count ||
        ((layout->required || layout->most_leaves) && !has_nested_parts(layout)))
        return false;
    search_gather(search, draft->healthy, layout, NULL);
    if (!search_fits_in(search, ROOT_DOMAIN))
        return false;
    if (!settle_segments(draft)) {
        draft->shape->never = RS_NEVER_SEGMENT;
        return false;
    }
    layout->tightest_height = search->machine->domains[search_tightest_domain(search)].height;
    return true;
}

static uint32_t full_nodes_of(const struct layout *layout, const struct machine *machine)
{
    uint32_t nodes = 0;

    for (uint32_t i = 0; machine->most.gpus && i < layout->part_count; i++)
        nodes +=
            layout->parts[i].demand.gpus == machine->most.gpus ? layout->parts[i].node_count : 0;
    return nodes;
}

static bool keep_layout(struct shape *shape, const struct layout *layout,
                        const struct machine *machine)
{
    struct layout *layouts = realloc(shape->layouts, (shape->layout_count + 1) * sizeof *layouts);

    if (!layouts)
        return false;
    shape->layouts = layouts;
    struct part *parts = calloc((size_t)layout->part_count + 1, sizeof *parts);
    if (!parts)
        return false;
    memcpy(parts, layout->parts, layout->part_count * sizeof *parts);
    if (!shape->layout_count || full_nodes_of(layout, machine) < shape->full_nodes)
        shape->full_nodes = full_nodes_of(layout, machine);
    layouts[shape->layout_count] = *layout;
    layouts[shape->layout_count++].parts = parts;
    if (layout->parts->demand.exclusive &&
        (!shape->exclusive_nodes || layout->node_count < shape->exclusive_nodes))
        shape->exclusive_nodes = layout->node_count;
    return true;
}

/* Keeps the drafted layout if the healthy cluster holds it, and starts the next. */
static void finish_layout(struct draft *draft)
{
    if (healthy_cluster_holds_layout(draft))
        draft->out_of_memory |= !keep_layout(draft->shape, &draft->layout, draft->healthy->machine);
    draft->layout = (struct layout){.parts = draft->parts};
}

static void draft_given_parts(struct draft *draft)
{
    for (uint32_t i = 0; i < draft->request->part_count; i++) {
        const struct rs_part *part = &draft->request->parts[i];
        add_demand(draft, part->node_count,
                   (struct demand){.gpus = part->gpus,
                                   .shares = part->shares,
                                   .cpus = part->cpus,
                                   .memory_mib = part->memory_mib},
                   ANY_SIZE);
    }
    finish_layout(draft);
}

static void draft_even_spread(struct draft *draft, uint32_t nodes)
{
    uint32_t gpus = draft->request->gpus, heavier = gpus % nodes;

    add_part(draft, heavier, gpus / nodes + 1, ANY_SIZE, 1, nodes);
    add_part(draft, nodes - heavier, gpus / nodes, ANY_SIZE, 1, nodes);
    finish_layout(draft);
}

/* The fewest nodes of some one kind that hold the job, if that is more than `above`. */
static uint64_t next_node_count(const struct draft *draft, uint64_t above)
{
    const struct rs_request *request = draft->request;
    const struct machine *machine = draft->healthy->machine;
    uint64_t next = UINT64_MAX;

    for (uint32_t i = 0; i < (machine->uniform ? 1 : machine->node_count); i++) {
        const struct rs_node *node = &machine->nodes[i];
        uint64_t for_cpus = node->cpus ? divide_up(request->cpus, node->cpus) : 1;
        uint64_t for_memory =
            node->memory_mib ? divide_up(request->memory_mib, node->memory_mib) : 1;
        uint64_t count = for_cpus > for_memory ? for_cpus : for_memory;
        count += !count;
        if (count > above && count < next && (machine->uniform || !draft->healthy->nodes[i].down))
            next = count;
    }
    return next;
}

/* Only the first way that exists is kept: a job is not cut up merely to start sooner. */
static void draft_without_gpus(struct draft *draft)
{
    for (uint64_t nodes = 0; !draft->shape->layout_count && !draft->out_of_memory &&
                             (nodes = next_node_count(draft, nodes)) <= RS_MAX_NODES;)
        draft_even_spread(draft, (uint32_t)nodes);
}

/* The last resort of a job that is larger than the nodes of any one size: the largest first. */
static void draft_mixed_sizes(struct draft *draft)
{
    uint32_t gpus = draft->request->gpus, left = gpus;

    for (uint32_t size = RS_MAX_NODE_GPUS; size > 0 && left; size--) {
        uint32_t have = draft->nodes_of_size[size], whole = left / size < have ? left / size : have;
        add_part(draft, whole, size, size, size, gpus);
        left -= whole * size;
        if (left && whole < have) {
            add_part(draft, 1, left, size, left, gpus);
            left = 0;
        }
    }
    if (!left)
        finish_layout(draft);
}

/* Whole nodes and one for the remainder, for each size of node. */
static void draft_bare_count(struct draft *draft)
{
    uint32_t gpus = draft->request->gpus;
    bool one_node_tried = false;

    for (uint32_t size = RS_MAX_NODE_GPUS; size > 0; size--) {
        if (!draft->nodes_of_size[size] || (size >= gpus && one_node_tried))
            continue;
        if (size >= gpus) {
            add_part(draft, 1, gpus, ANY_SIZE, 1, 1);
            one_node_tried = true;
        } else {
            add_part(draft, gpus / size, size, size, size, gpus);
            add_part(draft, gpus % size != 0, gpus % size, size, gpus % size, gpus);
        }
        finish_layout(draft);
    }
    if (!draft->shape->layout_count)
        draft_mixed_sizes(draft);
}

static bool has_any_node(const struct draft *draft)
{
    for (uint32_t size = 0; size <= RS_MAX_NODE_GPUS; size++)
        if (draft->nodes_of_size[size])
            return true;
    return false;
}

/* A job that took its second-best layout is judged by what the best could have had. */
static void share_tightest_height(struct shape *shape)
{
    uint32_t lowest = UINT32_MAX;

    for (uint32_t i = 0; i < shape->layout_count; i++)
        if (shape->layouts[i].tightest_height < lowest)
            lowest = shape->layouts[i].tightest_height;
    for (uint32_t i = 0; i < shape->layout_count; i++)
        shape->layouts[i].tightest_height = lowest;
}

static bool wants_any_empty_nodes(const struct shape *shape)
{
    return shape->layout_count == 1 && shape->layouts->part_count == 1 && shape->exclusive_nodes &&
           fit_needs_only_counts(shape->layouts);
}

bool draft_shape(struct shape *shape, const struct rs_request *request, const struct space *healthy,
                 struct search *search)
{
    struct draft draft = {.shape = shape, .request = request, .healthy = healthy, .search = search};

    *shape = (struct shape){.gpus = request->gpus};
    draft.layout.parts = draft.parts;
    if (!survey_nodes(&draft))
        return false;
    if (!has_any_node(&draft))
        shape->never = request->gpu_type ? RS_NEVER_GPU_TYPE : RS_NEVER_NODE_SIZE;
    else if (request->part_count)
        draft_given_parts(&draft);
    else if (request->nodes)
        draft_even_spread(&draft, request->nodes);
    else if (request->gpus)
        draft_bare_count(&draft);
    else
        draft_without_gpus(&draft);

    if (shape->layout_count)
        shape->never = RS_REASON_NONE;
    else if (!shape->never)
        shape->never =
            space_has_totals_for(healthy, request) ? RS_NEVER_NODE_SIZE : RS_NEVER_TOO_LARGE;
    share_tightest_height(shape);
    shape->any_empty_nodes = wants_any_empty_nodes(shape);
    return !draft.out_of_memory;
}
