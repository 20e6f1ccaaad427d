#include "tools/console/dependencies.h"

#include <string.h>

#include "core/base/bisect.h"
#include "core/base/time.h"

/* The jobs that one dependency waits for. */
struct named_jobs {
    struct awaited_tally tally;
    int64_t last_start_us;
};

static struct named_jobs await_job(const struct typed_job *job)
{
    return (struct named_jobs){.tally = {.count = 1,
                                         .started = job->state > JOB_PENDING,
                                         .ended = job->state > JOB_RUNNING,
                                         .failed = job->state > JOB_COMPLETED},
                               .last_start_us = job->start_us};
}

static const struct submission *submission_up_to(const struct console *console, uint32_t id)
{
    size_t after;

    BISECT(after, console->submission_count, console->submissions[after].id <= id);
    return after ? &console->submissions[after - 1] : NULL;
}

static struct named_jobs await_named(const struct console *console, struct slurm_job_id on)
{
    const struct submission *all = submission_up_to(console, on.job);

    if (all && all->id == on.job && !(on.names_task && all->is_array))
        return (struct named_jobs){{all->job_count, all->started, all->ended, all->failed},
                                   all->last_start_us};
    for (size_t i = on.names_task && all ? all->first_job : 0; i < console->job_count; i++) {
        const struct typed_job *job = &console->jobs[i];

        if (on.names_task ? submission_of(console, job)->id == on.job && job->task == on.task
                          : job->id && on.job - job->id < job->terms->resolved.component_count)
            return await_job(job);
    }
    return (struct named_jobs){0};
}

bool dependencies_exist(const struct console *console, const struct terms *terms)
{
    struct slurm_job_id on;

    for (struct dependency_scan scan = {.rest = terms->resolved.dependency};
         dependency_next(&scan);)
        if (dependency_slurm_id(&scan, &on) && on.job && !await_named(console, on).tally.count)
            return false;
    return true;
}

static bool has_earlier_namesake(const struct console *console, const struct typed_job *job)
{
    for_each_live_job(other, console) if ((other < job || other->state == JOB_RUNNING) &&
                                          submission_of(console, other)->user ==
                                              submission_of(console, job)->user &&
                                          strcmp(sbatch_job_name(&other->terms->sbatch, 0),
                                                 sbatch_job_name(&job->terms->sbatch, 0)) ==
                                              0) return true;
    return false;
}

struct inquiry {
    const struct console *console;
    const struct typed_job *job;
    int64_t due_us;
};

static struct awaited_tally tally_named(void *context, const struct dependency_scan *scan)
{
    struct inquiry *inquiry = context;
    const struct console *console = inquiry->console;
    struct slurm_job_id on;

    (void)dependency_slurm_id(scan, &on);
    if (scan->kind == SINGLETON)
        return (struct awaited_tally){.count = has_earlier_namesake(console, inquiry->job)};
    if (scan->kind == AFTER_CORRESPONDING && submission_of(console, inquiry->job)->is_array) {
        on.names_task = true;
        on.task = inquiry->job->task;
    }

    struct named_jobs named = await_named(console, on);

    /* Until the delay is over, it is as if they had not started. */
    if (scan->kind == AFTER_START && named.tally.started == named.tally.count &&
        named.last_start_us + on.delay_us > console->now_us) {
        named.tally.started = 0;
        inquiry->due_us = earlier_of(inquiry->due_us, named.last_start_us + on.delay_us);
    }
    return named.tally;
}

enum prospect dependencies_prospect(const struct console *console, const struct typed_job *job,
                                    int64_t *due_us)
{
    struct inquiry inquiry = {console, job, *due_us};
    enum prospect prospect =
        dependencies_judge(job->terms->resolved.dependency, tally_named, &inquiry);

    *due_us = inquiry.due_us;
    return prospect;
}
