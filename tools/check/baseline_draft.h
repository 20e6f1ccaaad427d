/* The runs of a suite are gathered in a database beside the baseline, and enter it in one
 * transaction. So a baseline never holds a part of one suite's runs and the rest of an earlier. */
#ifndef TOOLS_CHECK_BASELINE_DRAFT_H
#define TOOLS_CHECK_BASELINE_DRAFT_H

#include "input/error.h"

/* The path to store runs at, or NULL. There is one draft at a time, which a signal that ends the
 * program removes. */
const char *baseline_draft_open(const char *baseline_path, struct error *error);
bool baseline_draft_commit(const char *baseline_path, struct error *error);
/* Does nothing if there is none. */
void baseline_draft_remove(void);

#endif
