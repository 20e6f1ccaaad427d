#include "core/slurm/claims.h"

#include "core/array.h"
#include "core/base/time.h"

void claims_clear(struct claims *claims)
{
    free(claims->by_end);
    free(claims->pieces);
}

static bool have_same_nodes(const struct claims *claims, const struct claim *a,
                            const struct claim *b)
{
    const struct piece *ours = claims->pieces + a->first_piece;
    const struct piece *theirs = claims->pieces + b->first_piece;
    uint32_t count = a->end_piece - a->first_piece;

    return ours->nodes == theirs->nodes && count == b->end_piece - b->first_piece &&
           memcmp(ours, theirs, count * sizeof *ours) == 0;
}

/* A claim that carries on where another of the same nodes ends takes its place. */
static void insert(struct claims *claims, struct claim claim)
{
    struct claim *all = claims->by_end;
    size_t at = claims->count;

    while (at && all[at - 1].until_us > claim.until_us)
        at--;
    for (size_t earlier = at; earlier && all[earlier - 1].until_us >= claim.from_us; earlier--)
        if (have_same_nodes(claims, &all[earlier - 1], &claim)) {
            claim.from_us = earlier_of(claim.from_us, all[earlier - 1].from_us);
            memmove(&all[earlier - 1], &all[earlier], (at - earlier) * sizeof *all);
            all[at - 1] = claim;
            return;
        }
    memmove(&all[at + 1], &all[at], (claims->count++ - at) * sizeof *all);
    all[at] = claim;
}

bool claims_add(struct claims *claims, const uint64_t *nodes, size_t words, int64_t from_us,
                int64_t until_us)
{
    size_t first = claims->piece_count, end = first;

    if (first + words > UINT32_MAX ||
        !ARRAY_RESERVE(claims->by_end, claims->capacity, claims->count + 1) ||
        !ARRAY_RESERVE(claims->pieces, claims->piece_capacity, first + words))
        return false;
    struct piece *pieces = claims->pieces;
    for (size_t word = 0; word < words; word++)
        if (nodes[word])
            pieces[end++] = (struct piece){nodes[word], word};
    claims->piece_count = end;
    insert(claims, (struct claim){from_us, until_us, (uint32_t)first, (uint32_t)end});
    return true;
}

void claims_deny(const struct claims *claims, int64_t from_us, int64_t until_us, uint64_t *denied)
{
    const struct piece *pieces = claims->pieces;

    for (size_t i = claims->count; i-- > 0 && claims->by_end[i].until_us > from_us;) {
        struct claim claim = claims->by_end[i];
        if (claim.from_us < until_us)
            for (uint32_t at = claim.first_piece; at < claim.end_piece; at++)
                denied[pieces[at].word] |= pieces[at].nodes;
    }
}

bool claims_begin_on(const struct claims *claims, const uint64_t *nodes, int64_t from_us,
                     int64_t until_us, int64_t after_us)
{
    for (size_t i = claims->count; i-- > 0 && claims->by_end[i].until_us > after_us;) {
        struct claim claim = claims->by_end[i];
        if (claim.from_us < from_us || claim.from_us >= until_us)
            continue;
        for (uint32_t at = claim.first_piece; at < claim.end_piece; at++)
            if (nodes[claims->pieces[at].word] & claims->pieces[at].nodes)
                return true;
    }
    return false;
}

int64_t claims_next_change_us(const struct claims *claims, int64_t after_us)
{
    int64_t next_us = RS_NEVER;

    for (size_t i = claims->count; i-- > 0 && claims->by_end[i].until_us > after_us;) {
        const struct claim *claim = &claims->by_end[i];
        next_us = earlier_of(next_us, claim->from_us > after_us ? claim->from_us : claim->until_us);
    }
    return next_us;
}
