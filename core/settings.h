/* The settings of the built-in rules, which users give as policy.NAME: their defaults and
 * ranges. */
#ifndef CORE_SETTINGS_H
#define CORE_SETTINGS_H

#include "core/railsim.h"

enum setting {
    SETTING_PATIENCE,
    SETTING_MIN_RUN,
    SETTING_RECHECK,
    SETTING_TIRESIAS_THRESHOLD,
    SETTING_TIRESIAS_LEVELS,
    SETTING_RAIL_WAIT_TARGET,
    SETTING_RAIL_LENGTH_DELAY,
    SETTING_RAIL_SIZE_LEAD,
    SETTING_RAIL_SMALL,
    SETTING_RAIL_SHARE,
    SETTING_RAIL_MOST_DELAY,
    SETTING_COUNT,
};

bool setting_is_built_in(const char *name);

/* Other names are left to plugins. False if a value is out of range. */
bool settings_read(double values[SETTING_COUNT], const struct rs_config *config);

static inline int64_t seconds_as_us(double seconds)
{
    return (int64_t)(seconds * 1e6);
}

#endif
