#include "workloads/job/cautions.h"

#include <stdarg.h>
#include <string.h>

#include "input/units.h"

void caution(struct cautions *cautions, const char *job_id, const char *format, ...)
{
    struct caution new = {.jobs = 1};
    va_list arguments;

    if (!cautions)
        return;
    va_start(arguments, format);
    (void)vsnprintf(new.text, sizeof new.text, format, arguments);
    va_end(arguments);
    for (size_t i = 0; i < cautions->count; i++) {
        if (strcmp(cautions->items[i].text, new.text) == 0) {
            cautions->items[i].jobs++;
            return;
        }
    }
    (void)snprintf(new.first_job, sizeof new.first_job, "%s", job_id);
    if (cautions->count < CAUTIONS_MAX)
        cautions->items[cautions->count++] = new;
    else
        cautions->untold++;
}

void cautions_print(const struct cautions *cautions, FILE *out)
{
    for (const struct caution *at = cautions->items; at < cautions->items + cautions->count; at++) {
        (void)fprintf(out, "railsim: warning: job %s", at->first_job);
        if (at->jobs > 1)
            (void)fprintf(out, " and %s more", format_count(at->jobs - 1).text);
        (void)fprintf(out, ": %s\n", at->text);
    }
    if (cautions->untold)
        (void)fprintf(out, "railsim: warning: and %s more of other kinds\n",
                      format_count(cautions->untold).text);
}
