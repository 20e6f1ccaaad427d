/* Sources as a fault file states them. */
#ifndef WORKLOADS_FAULTS_SOURCE_YAML_H
#define WORKLOADS_FAULTS_SOURCE_YAML_H

#include "input/yaml.h"
#include "workloads/faults/source.h"

/* Changes what the map states. A zeroed source needs its part, rate and repair; the caller names
 * it. */
bool source_from_yaml(const struct yaml_value *map, const struct cluster *cluster,
                      struct fault_source *source, struct error *error);

/* Each reads its key, `rate` or `mtbf`, and `repair`; an absent one changes nothing. */
bool yaml_get_rate_a_day(const struct yaml_value *map, double *rate_a_day, struct error *error);
bool yaml_get_repair(const struct yaml_value *map, struct distribution *repair,
                     struct error *error);

/* Refuses a source whose recurrences leave no room for its rate. */
bool source_check_rate(const struct fault_source *source, struct error *error);

/* Like the getters of yaml_fields.h. The unit is needed, and may be months or years. */
bool yaml_get_period_us(const struct yaml_value *map, const char *key, int64_t *period_us,
                        struct error *error);

#endif
