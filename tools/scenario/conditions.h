/* When a scenario key has an effect, given the others. */
#ifndef TOOLS_SCENARIO_CONDITIONS_H
#define TOOLS_SCENARIO_CONDITIONS_H

#include "tools/scenario/keys.h"

#define NO_FAILURES "off"

extern const struct key_condition with_failures, with_requeues, with_interruptions, with_preemption,
    with_worker_arrays, with_checkpoints, with_network, with_traffic, with_plan, with_removals,
    with_resampling, with_additions, with_stream, with_slowdowns, with_plugin, with_program,
    with_trace, with_generator, with_span, without_estimates;

#endif
