#include "core/slurm/cover.h"

#include "core/base/time.h"

void cover_forget(struct cover *cover)
{
    cover->first_end_us = INT64_MIN;
}

void cover_note_claim(struct cover *cover, int64_t from_us, int64_t until_us)
{
    cover->first_end_us = earlier_of(cover->first_end_us, until_us);
    cover->last_beginning_us = later_of(cover->last_beginning_us, from_us);
}

static bool holds_for(const struct cover *cover, int64_t from_us, int64_t until_us)
{
    return from_us < cover->first_end_us && from_us >= cover->last_end_left_out_us &&
           until_us > cover->last_beginning_us && until_us <= cover->first_beginning_left_out_us;
}

/* Claims go in from the last to end, so that if too few nodes are left, it is for the longest. */
static void fill(struct cover *cover, const struct claims *claims, int64_t from_us,
                 int64_t until_us, const struct supply *supply, uint32_t needed)
{
    struct cover filled = {.nodes = cover->nodes,
                           .words = cover->words,
                           .first_end_us = RS_NEVER,
                           .last_beginning_us = INT64_MIN,
                           .first_beginning_left_out_us = RS_NEVER,
                           .left = supply_count(supply, supply->stocks[AT_START].gains)};
    size_t unseen = claims->count;

    bitmap_clear(filled.nodes, filled.words);
    for (; unseen && claims->by_end[unseen - 1].until_us > from_us; unseen--) {
        struct claim claim = claims->by_end[unseen - 1];
        if (claim.from_us >= until_us) {
            filled.first_beginning_left_out_us =
                earlier_of(filled.first_beginning_left_out_us, claim.from_us);
            continue;
        }
        filled.left -= claims_add_pieces(claims, claim.first_piece, claim.end_piece,
                                         supply->stocks[AT_START].nodes, filled.nodes);
        filled.first_end_us = claim.until_us;
        filled.last_beginning_us = later_of(filled.last_beginning_us, claim.from_us);
        /* Those that end with it still count, and make the shortfall larger. */
        if (filled.left < needed)
            from_us = claim.until_us - 1;
    }
    filled.last_end_left_out_us = unseen ? claims->by_end[unseen - 1].until_us : INT64_MIN;
    *cover = filled;
}

static uint32_t count_uncovered(const struct cover *cover, const uint64_t *nodes)
{
    uint32_t count = 0;

    for (size_t i = 0; i < cover->words; i++)
        if (nodes[i] & ~cover->nodes[i])
            count += bits_count(nodes[i] & ~cover->nodes[i]);
    return count;
}

uint32_t cover_period(struct cover *cover, const struct claims *claims, int64_t from_us,
                      int64_t until_us, const struct supply *supply, uint32_t needed)
{
    uint32_t count = supply_count(supply, supply->stocks[AT_START].gains);

    if (holds_for(cover, from_us, until_us)) {
        if (cover->supply_serial != supply->serial || cover->supply_count != count)
            cover->left = count_uncovered(cover, supply->stocks[AT_START].nodes);
        cover->left -= claims_add_pieces(claims, cover->pieces_seen, claims->piece_count,
                                         supply->stocks[AT_START].nodes, cover->nodes);
    } else {
        fill(cover, claims, from_us, until_us, supply, needed);
    }
    cover->pieces_seen = claims->piece_count;
    cover->supply_serial = supply->serial;
    cover->supply_count = count;
    return cover->left;
}
