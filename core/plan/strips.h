/* A timeline for each node, kept once for each strip of neighbours that have the same one.
 *
 * On a large cluster a job takes thousands of nodes in a few long ranges, so booking it or looking
 * for its gap costs a step for each strip and not for each node. Strips are known by their first
 * node. The nodes of one also agree in health and in shares, so a job takes the same of each. */
#ifndef CORE_PLAN_STRIPS_H
#define CORE_PLAN_STRIPS_H

#include "core/plan/timeline.h"
#include "core/space/space.h"

#define ALL_SEATS INT32_MAX

struct strips {
    const struct space *up;
    struct strip {
        struct timeline timeline;
        uint32_t end_node;
        /* The strips that have gained room are listed, latest first: only they can give a
         * reservation an earlier gap. */
        uint32_t newer, older;
        uint64_t gain; /* the gain_count of its last, or 0 if it is not listed */
    } * at;            /* the entry past the last node heads the list */
    uint64_t *firsts;
    uint64_t gain_count;
};

/* Whatever returns false ran out of memory. Then they can only be reset or cleared. */
bool strips_init(struct strips *strips, const struct space *up);
void strips_clear(struct strips *strips);

/* Frees all that is up, for all time. It has to come before any other use. */
bool strips_reset(struct strips *strips);

/* A change to some nodes stands between these two. The first makes whole strips of them, and the
 * second joins those that have become the same, their neighbours included. */
bool strips_cut(struct strips *strips, struct rs_range nodes);
void strips_join(struct strips *strips, struct rs_range nodes);

void strips_note_gain(struct strips *strips, struct rs_range nodes);

static inline uint32_t strip_of(const struct strips *strips, uint32_t node)
{
    uint32_t at = node / 64;
    uint64_t word = strips->firsts[at] & (UINT64_MAX >> (63 - node % 64));

    while (!word)
        word = strips->firsts[--at];
    return at * 64 + 63 - (uint32_t)__builtin_clzll(word);
}

/* The strips that have any of the nodes. */
#define strips_for_each(strip, strips, nodes)                   \
    for (uint32_t strip = strip_of(strips, (nodes).first_node); \
         (strip) < (nodes).first_node + (nodes).node_count;     \
         (strip) = (strips)->at[strip].end_node)

/* The strips that have gained room since gain_count was `seen`. */
#define strips_for_each_gain(strip, strips, seen)                                \
    for (uint32_t strip = (strips)->at[(strips)->up->machine->node_count].older; \
         (strips)->at[strip].gain > (seen); (strip) = (strips)->at[strip].older)

#endif
