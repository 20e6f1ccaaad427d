/* Jobs of several components, which start together on distinct nodes.
 *
 * Such a job fits if its components each find room by first fit, taken from the hardest, from the
 * easiest or as given. That can miss a cleverer assignment, as Slurm does too. */
#ifndef CORE_PLACEMENT_COMPONENTS_H
#define CORE_PLACEMENT_COMPONENTS_H

#include "core/placement/rule.h"

/* Leaves the search's candidates and picks as they are. */
bool components_fit(const struct search *search);

/* They fit. The rule places them in their own order, unless that leaves one without room. */
void components_place(struct search *search, const struct placement_rule *rule);

#endif
