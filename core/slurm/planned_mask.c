#include "core/slurm/planned_mask.h"

#include "core/base/time.h"

void planned_mask_forget(struct planned_mask *mask)
{
    mask->first_end_us = INT64_MIN;
}

void planned_mask_note_plan(struct planned_mask *mask, int64_t from_us, int64_t until_us)
{
    mask->first_end_us = earlier_of(mask->first_end_us, until_us);
    mask->last_beginning_us = later_of(mask->last_beginning_us, from_us);
}

static bool holds_for(const struct planned_mask *mask, int64_t from_us, int64_t until_us)
{
    return from_us < mask->first_end_us && from_us >= mask->last_end_left_out_us &&
           until_us > mask->last_beginning_us && until_us <= mask->first_beginning_left_out_us;
}

/* Adds the plans from the last to end. If too few nodes are left, that then holds for as long as
 * possible. */
static void fill(struct planned_mask *mask, const struct planned_nodes *planned, int64_t from_us,
                 int64_t until_us, const struct availability *timeline, uint32_t needed)
{
    struct planned_mask filled = {
        .nodes = mask->nodes,
        .words = mask->words,
        .first_end_us = RS_NEVER,
        .last_beginning_us = INT64_MIN,
        .first_beginning_left_out_us = RS_NEVER,
        .left = availability_count(timeline, timeline->available[AT_START].freed)};
    size_t unseen = planned->count;

    bitmap_clear(filled.nodes, filled.words);
    for (; unseen && planned->by_end[unseen - 1].until_us > from_us; unseen--) {
        struct node_plan plan = planned->by_end[unseen - 1];
        if (plan.from_us >= until_us) {
            filled.first_beginning_left_out_us =
                earlier_of(filled.first_beginning_left_out_us, plan.from_us);
            continue;
        }
        filled.left -= planned_nodes_add_pieces(planned, plan.first_piece, plan.end_piece,
                                                timeline->available[AT_START].nodes, filled.nodes);
        filled.first_end_us = plan.until_us;
        filled.last_beginning_us = later_of(filled.last_beginning_us, plan.from_us);
        /* Those that end with it still count, and make the shortfall larger. */
        if (filled.left < needed)
            from_us = plan.until_us - 1;
    }
    filled.last_end_left_out_us = unseen ? planned->by_end[unseen - 1].until_us : INT64_MIN;
    *mask = filled;
}

static uint32_t count_uncovered(const struct planned_mask *mask, const uint64_t *nodes)
{
    uint32_t count = 0;

    for (size_t i = 0; i < mask->words; i++)
        if (nodes[i] & ~mask->nodes[i])
            count += bits_count(nodes[i] & ~mask->nodes[i]);
    return count;
}

uint32_t planned_mask_for_period(struct planned_mask *mask, const struct planned_nodes *planned,
                                 int64_t from_us, int64_t until_us,
                                 const struct availability *timeline, uint32_t needed)
{
    uint32_t count = availability_count(timeline, timeline->available[AT_START].freed);

    if (holds_for(mask, from_us, until_us)) {
        if (mask->timeline_serial != timeline->serial || mask->timeline_count != count)
            mask->left = count_uncovered(mask, timeline->available[AT_START].nodes);
        mask->left -= planned_nodes_add_pieces(planned, mask->pieces_seen, planned->piece_count,
                                               timeline->available[AT_START].nodes, mask->nodes);
    } else {
        fill(mask, planned, from_us, until_us, timeline, needed);
    }
    mask->pieces_seen = planned->piece_count;
    mask->timeline_serial = timeline->serial;
    mask->timeline_count = count;
    return mask->left;
}
