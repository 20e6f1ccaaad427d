#include "core/slurm/planned_nodes.h"

#include "core/array.h"
#include "core/base/time.h"

void planned_nodes_clear(struct planned_nodes *planned)
{
    free(planned->by_end);
    free(planned->pieces);
}

static bool have_same_nodes(const struct planned_nodes *planned, const struct node_plan *a,
                            const struct node_plan *b)
{
    const struct mask_word *ours = planned->pieces + a->first_piece;
    const struct mask_word *theirs = planned->pieces + b->first_piece;
    uint32_t count = a->end_piece - a->first_piece;

    return ours->nodes == theirs->nodes && count == b->end_piece - b->first_piece &&
           memcmp(ours, theirs, count * sizeof *ours) == 0;
}

/* A plan that carries on where another of the same nodes ends is merged with it. */
static void insert(struct planned_nodes *planned, struct node_plan plan)
{
    struct node_plan *all = planned->by_end;
    size_t at = planned->count;

    while (at && all[at - 1].until_us > plan.until_us)
        at--;
    for (size_t earlier = at; earlier && all[earlier - 1].until_us >= plan.from_us; earlier--)
        if (have_same_nodes(planned, &all[earlier - 1], &plan)) {
            plan.from_us = earlier_of(plan.from_us, all[earlier - 1].from_us);
            memmove(&all[earlier - 1], &all[earlier], (at - earlier) * sizeof *all);
            all[at - 1] = plan;
            return;
        }
    memmove(&all[at + 1], &all[at], (planned->count++ - at) * sizeof *all);
    all[at] = plan;
}

bool planned_nodes_add(struct planned_nodes *planned, const uint64_t *nodes, size_t words,
                       int64_t from_us, int64_t until_us)
{
    size_t first = planned->piece_count, end = first;

    if (first + words > UINT32_MAX ||
        !ARRAY_RESERVE(planned->by_end, planned->capacity, planned->count + 1) ||
        !ARRAY_RESERVE(planned->pieces, planned->piece_capacity, first + words))
        return false;
    struct mask_word *pieces = planned->pieces;
    for (size_t word = 0; word < words; word++)
        if (nodes[word])
            pieces[end++] = (struct mask_word){nodes[word], word};
    planned->piece_count = end;
    insert(planned, (struct node_plan){from_us, until_us, (uint32_t)first, (uint32_t)end});
    return true;
}

void planned_nodes_deny(const struct planned_nodes *planned, int64_t from_us, int64_t until_us,
                        uint64_t *denied)
{
    const struct mask_word *pieces = planned->pieces;

    for (size_t i = planned->count; i-- > 0 && planned->by_end[i].until_us > from_us;) {
        struct node_plan plan = planned->by_end[i];
        if (plan.from_us < until_us)
            for (uint32_t at = plan.first_piece; at < plan.end_piece; at++)
                denied[pieces[at].word] |= pieces[at].nodes;
    }
}

int64_t planned_nodes_first_begin_us(const struct planned_nodes *planned, const uint64_t *nodes,
                                     int64_t from_us, int64_t until_us, int64_t after_us)
{
    for (size_t i = planned->count; i-- > 0 && planned->by_end[i].until_us > after_us;) {
        struct node_plan plan = planned->by_end[i];
        if (plan.from_us < from_us)
            continue;
        for (uint32_t at = plan.first_piece; at < plan.end_piece && plan.from_us < until_us; at++)
            if (nodes[planned->pieces[at].word] & planned->pieces[at].nodes)
                until_us = plan.from_us;
    }
    return until_us;
}

int64_t planned_nodes_next_change_us(const struct planned_nodes *planned, int64_t after_us)
{
    int64_t next_us = RS_NEVER;

    for (size_t i = planned->count; i-- > 0 && planned->by_end[i].until_us > after_us;) {
        const struct node_plan *plan = &planned->by_end[i];
        next_us = earlier_of(next_us, plan->from_us > after_us ? plan->from_us : plan->until_us);
    }
    return next_us;
}
