/* Finds the best-connected set of free GPUs in a node whose NVLinks do not join all pairs alike. */
#include "core/placement/mesh.h"

#include <stdbool.h>
#include <stddef.h>

#include "core/base/bitmap.h"

enum { MOST_SETS_TRIED = 12870, SCORE_FIELD_BITS = 24 };

struct contest {
    const uint8_t *link_counts;
    uint32_t gpus;
    uint64_t free_mask, preferred;
    uint64_t best, best_score;
};

static uint64_t bit(uint32_t gpu)
{
    return UINT64_C(1) << gpu;
}

uint64_t mesh_score(const uint8_t *link_counts, uint32_t gpus, uint64_t mask)
{
    uint64_t joins = 0, weakest = mask ? UINT64_MAX : 0, total = 0;

    for (uint64_t unseen = mask, reached = 0; unseen;) {
        uint32_t gpu = bits_lowest(reached & unseen ? reached & unseen : unseen);
        const uint8_t *row = &link_counts[(size_t)gpu * gpus];
        uint64_t links = 0;

        joins += reached >> gpu & 1;
        unseen &= ~bit(gpu);
        for (uint64_t others = mask & ~bit(gpu); others; others &= others - 1) {
            uint32_t other = bits_lowest(others);

            links += row[other];
            reached |= (uint64_t)(row[other] > 0) << other;
        }
        weakest = links < weakest ? links : weakest;
        total += links;
    }
    return (joins << SCORE_FIELD_BITS | weakest) << SCORE_FIELD_BITS | total / 2;
}

static uint64_t score_of(const struct contest *contest, uint64_t mask)
{
    return mesh_score(contest->link_counts, contest->gpus, mask);
}

static bool wins_tie(const struct contest *contest, uint64_t mask)
{
    uint32_t ours = bits_count(mask & contest->preferred);
    uint32_t theirs = bits_count(contest->best & contest->preferred);

    if (ours != theirs)
        return ours > theirs;

    uint64_t our_rest = score_of(contest, contest->free_mask & ~mask);
    uint64_t their_rest = score_of(contest, contest->free_mask & ~contest->best);

    return our_rest != their_rest ? our_rest > their_rest : mask < contest->best;
}

static void consider(struct contest *contest, uint64_t mask)
{
    uint64_t score = score_of(contest, mask);

    if (!contest->best || score > contest->best_score ||
        (score == contest->best_score && wins_tie(contest, mask))) {
        contest->best = mask;
        contest->best_score = score;
    }
}

static void try_every_set(struct contest *contest, uint64_t taken, uint64_t left, uint32_t wanted)
{
    if (wanted == 0) {
        consider(contest, taken);
        return;
    }
    for (; bits_count(left) >= wanted; left &= left - 1)
        try_every_set(contest, taken | bit(bits_lowest(left)), left & (left - 1), wanted - 1);
}

/* Keeps adding the GPU that has the most links to those taken. */
static uint64_t grow_from(const struct contest *contest, uint32_t gpu, uint32_t count)
{
    uint32_t links[64] = {0};
    uint64_t taken = bit(gpu);

    while (--count) {
        const uint8_t *row = &contest->link_counts[(size_t)gpu * contest->gpus];
        uint64_t left = contest->free_mask & ~taken;

        for (gpu = bits_lowest(left); left; left &= left - 1) {
            uint32_t other = bits_lowest(left);

            links[other] += row[other];
            gpu = links[other] > links[gpu] ? other : gpu;
        }
        taken |= bit(gpu);
    }
    return taken;
}

static bool has_few_sets(uint32_t free_count, uint32_t count)
{
    uint32_t steps = count < free_count - count ? count : free_count - count;
    uint64_t sets = 1;

    for (uint32_t i = 0; i < steps && sets <= MOST_SETS_TRIED; i++)
        sets = sets * (free_count - i) / (i + 1);
    return sets <= MOST_SETS_TRIED;
}

uint64_t mesh_best(const uint8_t *link_counts, uint32_t gpus, uint64_t free_mask, uint32_t count,
                   uint64_t preferred)
{
    struct contest contest = {
        .link_counts = link_counts, .gpus = gpus, .free_mask = free_mask, .preferred = preferred};

    if (has_few_sets(bits_count(free_mask), count))
        try_every_set(&contest, 0, free_mask, count);
    else
        for (uint64_t left = free_mask; left; left &= left - 1)
            consider(&contest, grow_from(&contest, bits_lowest(left), count));
    return contest.best;
}
