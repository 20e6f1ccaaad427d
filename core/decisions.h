/* The outbox of decisions (start, stop, reject, eligible) that wait for the caller to take them. */
#ifndef CORE_DECISIONS_H
#define CORE_DECISIONS_H

#include "core/railsim.h"

/* A zeroed one is empty. */
struct decisions {
    struct pending_decision {
        struct rs_decision decision;
        size_t first_span;
    } * items;
    size_t count, taken, capacity;
    struct rs_span *spans;
    size_t span_count, span_capacity;
    struct rs_decision last_taken;
};

/* After this succeeds, so does the adding of one decision with no more spans. */
bool decision_reserve(struct decisions *decisions, uint32_t span_count);

/* Copies the spans too, since the job may be gone before its decision is taken. */
bool decision_add(struct decisions *decisions, const struct rs_decision *decision);

/* As rs_next_decision. */
const struct rs_decision *decision_take(struct decisions *decisions);
void decisions_clear(struct decisions *decisions);

#endif
