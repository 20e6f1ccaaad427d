/* A fast path for placing whole nodes on a cluster with no topology: it takes the lowest runs of
 * idle nodes. It is no placement rule of its own, nor Slurm's topology/flat. */
#include "core/placement/flat.h"

void flat_place(const struct space *space, const struct shape *shape, struct proposal *proposal)
{
    uint32_t all = space->machine->node_count, end = 0;
    struct rs_span *span = proposal->spans;

    for (uint32_t left = shape->exclusive_nodes; left; left -= span++->node_count) {
        uint32_t first = bitmap_next(space->empty, end, all);

        end = bitmap_next_absent(space->empty, first, first + left);
        *span = (struct rs_span){.first_node = first, .node_count = end - first, .exclusive = true};
    }
    proposal->span_count = (uint32_t)(span - proposal->spans);
    proposal->tightest = true;
}
