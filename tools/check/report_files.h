/* The files that --junit and --markdown name. From the first moment until the results are in, each
 * says that the suite did not finish, so no way of ending leaves an earlier run's report. A
 * file that holds something else is replaced by nothing but results. */
#ifndef TOOLS_CHECK_REPORT_FILES_H
#define TOOLS_CHECK_REPORT_FILES_H

#include "tools/check/reports.h"
#include "tools/whole_file.h"

struct report_file {
    const struct report_format *format;
    const char *given;   /* NULL if this report is not wanted */
    char path[PATH_MAX]; /* with links resolved, as /dev/stdout cannot be once it is replaced */
    struct whole_file file;
};

/* The caller keeps `given`, which may be NULL. An earlier report in that place is withdrawn. */
void report_file_name(struct report_file *report, const struct report_format *format,
                      const char *given);
/* Once the file is known to be no input. Fails if it cannot be written. */
bool report_file_begin(struct report_file *report, struct error *error);
bool report_file_finish(struct report_file *report, const struct trial *trials, size_t count,
                        struct error *error);
void report_file_withdraw(struct report_file *report, const char *why);

#endif
