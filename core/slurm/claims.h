/* The nodes that a cycle's plans take, and when. There are a few hundred plans at most, of one node
 * or of thousands, and each is read once for every later one. */
#ifndef CORE_SLURM_CLAIMS_H
#define CORE_SLURM_CLAIMS_H

#include "core/base/bitmap.h"

/* The members of a set that lie in one of its words. */
struct piece {
    uint64_t nodes;
    size_t word;
};

struct claim {
    int64_t from_us, until_us;
    uint32_t first_piece, end_piece;
};

struct claims {
    struct claim *by_end;
    struct piece *pieces;
    size_t count, capacity, piece_count, piece_capacity;
};

void claims_clear(struct claims *claims);

static inline void claims_drop_all(struct claims *claims)
{
    claims->count = claims->piece_count = 0;
}

/* The set is not empty. False when out of memory. */
bool claims_add(struct claims *claims, const uint64_t *nodes, size_t words, int64_t from_us,
                int64_t until_us);

/* Adds to the set the nodes that are taken at any time in the period. */
void claims_deny(const struct claims *claims, int64_t from_us, int64_t until_us, uint64_t *denied);

/* Adds those pieces to the set, and returns how many of `counted` are new in it. */
static inline uint32_t claims_add_pieces(const struct claims *claims, size_t first, size_t end,
                                         const uint64_t *counted, uint64_t *set)
{
    const struct piece *pieces = claims->pieces;
    uint32_t count = 0;

    for (size_t i = first; i < end; i++) {
        struct piece piece = pieces[i];
        count += bits_count(piece.nodes & counted[piece.word] & ~set[piece.word]);
        set[piece.word] |= piece.nodes;
    }
    return count;
}

/* Does one that begins in the period, and lasts beyond `after_us`, take any of the nodes? */
bool claims_begin_on(const struct claims *claims, const uint64_t *nodes, int64_t from_us,
                     int64_t until_us, int64_t after_us);

/* The first beginning or end of one after that time, or RS_NEVER. */
int64_t claims_next_change_us(const struct claims *claims, int64_t after_us);

#endif
