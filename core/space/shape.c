#include "core/space/shape.h"

#include <stdlib.h>

#include "core/space/shape_builder.h"

/* How many nodes or segments it could do without on the idle cluster. */
static uint32_t slack_of(struct search *search, const struct space *healthy,
                         const struct layout *layout)
{
    if (layout->required)
        return 0;
    search_gather(search, healthy, layout, NULL);
    return (search_count_in(search, 0, ROOT_DOMAIN) - layout->parts->node_count) /
           (layout->segment_nodes ? layout->segment_nodes : 1);
}

static void order_by_difficulty(struct layout *whole, const struct space *healthy,
                                struct search *search)
{
    uint32_t slack[RS_MAX_COMPONENTS];

    for (uint32_t i = 0; i < whole->component_count; i++) {
        uint32_t at = i;
        slack[i] = slack_of(search, healthy, whole->components[i].layout);
        for (; at && slack[whole->components[at - 1].hardest] > slack[i]; at--)
            whole->components[at].hardest = whole->components[at - 1].hardest;
        whole->components[at].hardest = i;
    }
}

/* Each component takes its preferred layout. */
static bool join_components(struct shape *shape, struct search *search)
{
    uint32_t part_count = 0;
    struct layout *whole = calloc(1, sizeof *whole);

    if (!whole)
        return false;
    shape->layouts = whole;
    shape->layout_count = 1;
    for (size_t i = 0; i < shape->component_count; i++)
        part_count += shape->components[i].layouts->part_count;
    whole->parts = calloc(part_count + 1, sizeof *whole->parts);
    whole->components = calloc(shape->component_count + 1, sizeof *whole->components);
    if (!whole->parts || !whole->components || !search_reserve(search, part_count))
        return false;
    for (uint32_t i = 0; i < shape->component_count; i++) {
        const struct layout *layout = shape->components[i].layouts;
        whole->components[whole->component_count++] =
            (struct component){.layout = layout, .first_part = whole->part_count};
        for (uint32_t part = 0; part < layout->part_count; part++) {
            whole->parts[whole->part_count] = layout->parts[part];
            whole->parts[whole->part_count++].component = i;
        }
        whole->node_count += layout->node_count;
        shape->gpus += shape->components[i].gpus;
        shape->exclusive_nodes += shape->components[i].exclusive_nodes;
    }
    return true;
}

static void drop_layouts(struct shape *shape)
{
    for (uint32_t i = 0; i < shape->layout_count; i++) {
        free(shape->layouts[i].parts);
        free(shape->layouts[i].components);
    }
    shape->layout_count = 0;
}

bool shape_init(struct shape *shape, const struct request *request, const struct space *healthy,
                struct search *search)
{
    if (request->count == 1)
        return shape_build_component(shape, request->components, healthy, search);
    *shape = (struct shape){.components = calloc(request->count, sizeof *shape->components)};
    if (!shape->components)
        return false;
    for (size_t i = 0; i < request->count && !shape->never; i++) {
        struct shape *component = &shape->components[shape->component_count++];
        if (!shape_build_component(component, &request->components[i], healthy, search))
            return false;
        shape->never = component->never;
    }
    if (shape->never)
        return true;
    if (!join_components(shape, search))
        return false;
    order_by_difficulty(shape->layouts, healthy, search);
    if (!shape_fits(search, healthy, shape)) {
        drop_layouts(shape);
        shape->never = RS_NEVER_TOO_LARGE;
    }
    return true;
}

void shape_clear(struct shape *shape)
{
    drop_layouts(shape);
    for (size_t i = 0; i < shape->component_count; i++)
        shape_clear(&shape->components[i]);
    free(shape->components);
    free(shape->layouts);
    free(shape->node_sets);
}
