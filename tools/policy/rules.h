/* A scenario's rules made ready for a core: its plugins loaded, and its settings listed. */
#ifndef TOOLS_POLICY_RULES_H
#define TOOLS_POLICY_RULES_H

#include "sim/driver/rules.h"
#include "tools/policy/plugin.h"
#include "tools/scenario/scenario.h"

/* Starts zeroed, is not copied, and must outlive every core that it configures. */
struct rules {
    struct plugin *queue, *placement; /* NULL for a built-in rule; one file gives one plugin */
    struct rs_setting settings[SCENARIO_MAX_RULE_SETTINGS + SCENARIO_MAX_PLUGIN_SETTINGS];
    char texts[SCENARIO_MAX_RULE_SETTINGS + SCENARIO_MAX_PLUGIN_SETTINGS][PLUGIN_SETTING_SIZE];
    size_t setting_count;
};

/* Call rules_close whether or not it succeeds. */
bool rules_open(struct rules *rules, const struct scenario *scenario, struct error *error);
void rules_close(struct rules *rules);

/* The scenario's own, with its seed, plugins and settings: for sim_run or rules_config. */
struct sim_options rules_options(const struct rules *rules, const struct scenario *scenario);

#endif
