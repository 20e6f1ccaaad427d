/* The results of checks, for a terminal, a CI server and a pull request. */
#ifndef TOOLS_CHECK_REPORTS_H
#define TOOLS_CHECK_REPORTS_H

#include "tools/check/trial.h"

struct score {
    size_t passed, failed, skipped, errors; /* assertions */
};

struct score score_of(const struct trial *trials, size_t count);
void score_print(FILE *out, struct score score);

void trial_print(FILE *out, const struct trial *trial);

struct report_format {
    const char *option;
    bool (*is_report)(const char *opening); /* given the first lines of a file */
    void (*print)(FILE *out, const struct trial *trials, size_t count);
    void (*print_error)(FILE *out, const char *message); /* of a suite that did not finish */
};

enum { REPORT_FORMAT_COUNT = 2 };

extern const struct report_format REPORT_FORMATS[REPORT_FORMAT_COUNT];

#endif
