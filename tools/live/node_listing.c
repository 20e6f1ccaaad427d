#include "tools/live/node_listing.h"

#include <stdio.h>

#include "core/array.h"
#include "tools/live/commands.h"
#include "topologies/slurm/gres.h"
#include "workloads/faults/faults.h"

static uint64_t drained_gpus(const char *line)
{
    const char *at = strstr(line, " DrainedTRES=");
    uint64_t mask = 0;

    while (at && (at = strstr(at + 1, "gres/gpu")))
        if (at[strcspn(at, "(=, ")] == '(')
            mask |= gpu_indices_in(strchr(at, '('));
    return mask;
}

static struct listed_node read_state(const char *line)
{
    struct word word = value_in(line, "State");
    struct listed_node node = {.out = drained_gpus(line)};
    char state[256], *rest;

    snprintf(state, sizeof state, "%.*s", word.length, word.text);
    for (const char *flag = strtok_r(state, "+", &rest); flag; flag = strtok_r(NULL, "+", &rest)) {
        if (site_list_has("DOWN,DRAIN,FAIL,ERROR,FUTURE,UNKNOWN,NOT_RESPONDING,INVALID_REG,"
                          "REBOOT_ISSUED",
                          flag))
            node.out = FAULT_WHOLE_NODES;
        node.reserved |= site_list_has("RESERVED,MAINTENANCE", flag);
    }
    return node;
}

static bool read_line(struct node_listing *listing, const struct cluster *cluster, const char *line)
{
    struct word name = value_in(line, "NodeName");
    uint32_t number;

    if (name.text != line + strlen("NodeName="))
        return true;
    if (!names_add(&listing->names, name.text, (size_t)name.length, &number))
        return false;

    uint32_t node = site_find_node(cluster, names_text(&listing->names, number));

    if (node != SITE_NO_NODE)
        listing->nodes[node] = read_state(line);
    return true;
}

bool node_listing_read(struct node_listing *listing, const struct cluster *cluster,
                       struct error *error)
{
    *listing = (struct node_listing){.nodes = calloc(cluster->node_count, sizeof *listing->nodes)};
    if (!listing->nodes)
        return error_no_memory(error);
    for (uint32_t node = 0; node < cluster->node_count; node++)
        listing->nodes[node].out = FAULT_WHOLE_NODES;

    char *text = slurm_ask(SLURM_COMMAND("scontrol", "-a", "-o", "show", "node"), error);
    char *rest = text;
    bool ok = text != NULL;

    for (const char *line; ok && (line = take_line(&rest));)
        ok = read_line(listing, cluster, line) || error_no_memory(error);
    free(text);
    return ok &&
           (listing->names.count || error_set(error, ERROR_ENVIRONMENT, "scontrol lists no nodes"));
}

void node_listing_clear(struct node_listing *listing)
{
    free(listing->nodes);
    names_clear(&listing->names);
    *listing = (struct node_listing){0};
}
