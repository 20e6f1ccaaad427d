/* The outbox of decisions (start, stop, reject, eligible) that wait for the caller to take them. */
#ifndef CORE_DECISIONS_H
#define CORE_DECISIONS_H

#include "core/state.h"

/* After this succeeds, so does the adding of one decision with no more spans. */
bool decision_reserve(struct rs_core *core, uint32_t span_count);

/* Copies the spans too, since the job may be gone before its decision is taken. */
bool decision_add(struct rs_core *core, const struct rs_decision *decision);

#endif
