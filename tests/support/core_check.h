/* Recomputes the counts, indices and caches that a core keeps from pass to pass, by plain scans of
 * its jobs and nodes, and fails the test where one differs. */
#ifndef TESTS_SUPPORT_CORE_CHECK_H
#define TESTS_SUPPORT_CORE_CHECK_H

#include "core/railsim.h"

/* Call it after a pass that succeeded. It changes no decision. */
void core_check(struct rs_core *core);

#endif
