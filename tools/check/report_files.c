#include "tools/check/report_files.h"

#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

#include "input/path.h"

#define UNFINISHED "the check was stopped before its end, or is still running"

static bool holds_report(const struct report_file *report)
{
    char opening[256] = "";
    FILE *file = path_is_file(report->path) ? fopen(report->path, "r") : NULL;

    if (!file)
        return false;

    size_t length = fread(opening, 1, sizeof opening - 1, file);

    fclose(file);
    return length > 0 && report->format->is_report(opening);
}

void report_file_name(struct report_file *report, const struct report_format *format,
                      const char *given)
{
    *report = (struct report_file){.format = format, .given = given};
    if (given && !(path_is_file(given) && realpath(given, report->path)))
        snprintf(report->path, sizeof report->path, "%s", given);
    report_file_withdraw(report, UNFINISHED);
}

/* A pipe or a device has nothing stale in it, and stays open to get the results alone. */
bool report_file_begin(struct report_file *report, struct error *error)
{
    struct stat old;

    if (!whole_file_open(&report->file, report->path, error))
        return false;
    if (!*report->file.replacement.draft)
        return true;
    if (stat(report->path, &old) == 0 && old.st_size > 0) { /* withdrawn already, or no report */
        whole_file_abandon(&report->file);
        return true;
    }
    report->format->print_error(report->file.stream, UNFINISHED);
    return whole_file_finish(&report->file, error);
}

bool report_file_finish(struct report_file *report, const struct trial *trials, size_t count,
                        struct error *error)
{
    if (!report->file.stream && !whole_file_open(&report->file, report->path, error))
        return false;
    report->format->print(report->file.stream, trials, count);
    return whole_file_finish(&report->file, error);
}

/* On a full disk, or in a folder that is read-only, a file can still be emptied. */
void report_file_withdraw(struct report_file *report, const char *why)
{
    struct error unused;

    whole_file_abandon(&report->file);
    if (!holds_report(report))
        return;
    if (whole_file_open(&report->file, report->path, &unused)) {
        report->format->print_error(report->file.stream, why);
        if (whole_file_finish(&report->file, &unused))
            return;
    }
    if (truncate(report->path, 0) != 0 && unlink(report->path) != 0)
        fprintf(stderr, "railsim: warning: %s is still an earlier run's report\n", report->given);
}
