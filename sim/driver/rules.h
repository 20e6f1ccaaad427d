/* The rules' part of a core's configuration, which every driver makes in the same way. */
#ifndef SIM_DRIVER_RULES_H
#define SIM_DRIVER_RULES_H

#include "sim/sim.h"

/* Also names the plugins' files in `logged`. The result points to what the options point to. */
struct rs_config rules_config(const struct sim_options *options, struct logged_core *logged);

/* False, with the error, once a plugin has refused its settings or given an illegal answer. Ask
 * after creating the core, with no `job_id`, and after RS_POLICY_FAULT, with the user's name for
 * the policy_fault_job of rs_stats. */
bool rules_are_sound(const struct sim_options *options, const struct rs_core *core,
                     const char *job_id, struct error *error);

#endif
