/* What to tell of a check that failed. */
#ifndef TOOLS_CHECK_DIAGNOSIS_H
#define TOOLS_CHECK_DIAGNOSIS_H

#include "tools/check/trial.h"

/* Lines of plain text, which the caller frees: why a run broke down, or else the settings that
 * changed since the baseline and the first decision that differs; and the commands that repeat it.
 */
char *diagnose(const struct trial *trial, struct error *error);

#endif
