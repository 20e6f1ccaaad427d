#include "workloads/faults/replay_start.h"

#include <stdio.h>
#include <stdlib.h>

#include "core/base/time.h"
#include "workloads/faults/model.h"
#include "workloads/workload.h"

/* The random streams below this deal the servers, one for each copy. */
#define FIRST_OFFSET_STREAM (UINT64_C(1) << 32)

struct run_dates run_dates_of(const struct workload *workload)
{
    int64_t last_us = 0;

    if (!workload->dated || !workload->job_count)
        return (struct run_dates){0};
    for (size_t i = 0; i < workload->job_count; i++)
        last_us = later_of(last_us, workload->jobs[i].submit_us + workload->jobs[i].work_us);
    return (struct run_dates){true, workload->origin_unix_us + workload->jobs[0].submit_us,
                              workload->origin_unix_us + last_us};
}

static bool is_on_the_dates(const struct fault_log *log, struct run_dates dates)
{
    return dates.dated && dates.first_unix_us <= log->origin_unix_us + log->span_us &&
           dates.last_unix_us >= log->origin_unix_us;
}

/* A log of other dates, or of another site, is a sample of a rate. A lone fault of a named node is
 * none, and times from the start that are played once or on named nodes mean what they say. */
static enum log_start kind_of(const struct fault_log *log, struct run_dates dates)
{
    if (log->start != START_UNSTATED)
        return log->start;
    if (!log->dated)
        return log->by_name || !log->repeats ? START_AS_WRITTEN : START_SEEDED;
    if (is_on_the_dates(log, dates))
        return START_BY_DATE;
    return log->by_name && log->count == 1 ? START_AS_WRITTEN : START_SEEDED;
}

static int64_t seeded_offset_us(const struct fault_log *log, uint32_t copy, uint64_t seed)
{
    struct random_stream stream =
        random_stream_for(seed, RANDOM_FAULT_REPLAY, FIRST_OFFSET_STREAM + copy);
    gsl_rng rng = random_as_gsl(&stream);

    return (int64_t)(gsl_rng_uniform(&rng) * (double)log->span_us);
}

struct replay_start replay_start_of(const struct fault_log *log, uint32_t copy, uint64_t seed,
                                    struct run_dates dates)
{
    /* Later copies start apart, or every fault would strike in all of them at once. */
    struct replay_start start = {.kind = copy && log->repeats ? START_SEEDED : kind_of(log, dates)};

    if (start.kind == START_SEEDED)
        start.offset_us = seeded_offset_us(log, copy, seed);
    else if (start.kind == START_BY_DATE)
        start.offset_us = dates.first_unix_us - log->origin_unix_us;
    else if (start.kind == START_STATED)
        start.offset_us = log->stated_start_us;
    start.repeats = log->repeats || (start.kind == START_SEEDED && !log->repeat_stated);
    return start;
}

struct replay_account fault_model_account(const struct fault_model *model, uint64_t seed,
                                          struct run_dates dates)
{
    static const char *const WHY[] = {[START_STATED] = "as stated",
                                      [START_SEEDED] = "at a point that the seed chose",
                                      [START_BY_DATE] = "which is on the trace's own dates",
                                      [START_AS_WRITTEN] = "whose times are kept as written"};
    const struct fault_log *log = &model->log;
    struct replay_account account = {""};
    char where[80] = "with the log", how[80] = "over and over";

    if (!log->count)
        return account;

    struct replay_start start = replay_start_of(log, 0, seed, dates);
    int64_t lasts_us = log->span_us - (start.kind == START_SEEDED ? 0 : start.offset_us);

    if (start.offset_us)
        (void)snprintf(where, sizeof where, "%s %s the log",
                       format_duration(llabs(start.offset_us)).text,
                       start.offset_us > 0 ? "into" : "before");
    if (!start.repeats)
        (void)snprintf(how, sizeof how, "once, until %s into the run",
                       format_duration(lasts_us).text);
    (void)snprintf(account.text, sizeof account.text, "%s and played %s. The run begins %s, %s",
                   log->contents, how, where, WHY[start.kind]);
    return account;
}
