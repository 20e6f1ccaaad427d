#include "core/decisions.h"

#include "core/array.h"

bool decision_reserve(struct decisions *decisions, uint32_t span_count)
{
    return ARRAY_RESERVE(decisions->items, decisions->capacity, decisions->count + 1) &&
           ARRAY_RESERVE(decisions->spans, decisions->span_capacity,
                         decisions->span_count + span_count);
}

bool decision_add(struct decisions *decisions, const struct rs_decision *decision)
{
    size_t first_span = decisions->span_count;

    if (!decision_reserve(decisions, decision->span_count))
        return false;
    for (uint32_t i = 0; i < decision->span_count; i++)
        decisions->spans[decisions->span_count++] = decision->spans[i];
    decisions->items[decisions->count++] = (struct pending_decision){*decision, first_span};
    return true;
}

const struct rs_decision *decision_take(struct decisions *decisions)
{
    if (decisions->taken == decisions->count) {
        decisions->taken = decisions->count = decisions->span_count = 0;
        return NULL;
    }
    const struct pending_decision *next = &decisions->items[decisions->taken++];
    decisions->last_taken = next->decision;
    decisions->last_taken.spans =
        decisions->last_taken.span_count ? decisions->spans + next->first_span : NULL;
    return &decisions->last_taken;
}

void decisions_clear(struct decisions *decisions)
{
    free(decisions->items);
    free(decisions->spans);
}
