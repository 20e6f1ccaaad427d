#include "tools/live/awaited.h"

struct slurm_job_id awaited_id(const struct listed_job *job, const struct dependency_scan *scan)
{
    struct slurm_job_id id;

    (void)dependency_slurm_id(scan, &id);
    if (scan->kind == AFTER_CORRESPONDING) {
        id.names_task = job->task != NO_TASK;
        id.task = job->task;
    }
    return id;
}

bool awaited_is_modelled(const struct listed_job *job)
{
    const char *text = field_text(job->rows[0], "dependency");

    for (struct dependency_scan scan = {.rest = text}; dependency_next(&scan);)
        if (scan.kind == SINGLETON || awaited_id(job, &scan).delay_us)
            return false;
    return dependency_is_slurms(text);
}

const struct listed_job *awaited_next(const struct job_listing *listing,
                                      const struct slurm_job_id *dependency,
                                      const struct listed_job *last)
{
    if (!listing->count)
        return NULL;
    for (const struct listed_job *job = last ? last + 1
                                             : job_listing_seek(listing, dependency->job);
         job < listing->jobs + listing->count && job->number == dependency->job; job++)
        if (!dependency->names_task || job->task == dependency->task)
            return job;
    return NULL;
}

struct inquiry {
    const struct job_listing *listing;
    const struct listed_job *job;
};

/* A job that Slurm has forgotten is no obstacle here. Slurm still has the last word. */
static struct awaited_tally tally_listed(void *context, const struct dependency_scan *scan)
{
    const struct inquiry *inquiry = context;
    const struct slurm_job_id id = awaited_id(inquiry->job, scan);
    struct awaited_tally tally = {0};

    for (const struct listed_job *job = NULL; (job = awaited_next(inquiry->listing, &id, job));) {
        tally.count++;
        tally.started += job->phase >= PHASE_RUNNING;
        if (job->phase == PHASE_OVER) {
            tally.ended++;
            tally.failed += !field_lists(job->rows[0], "job_state", "COMPLETED");
        }
    }
    return tally;
}

enum prospect awaited_judge(const struct job_listing *listing, const struct listed_job *job)
{
    return awaited_is_modelled(job)
               ? dependencies_judge(field_text(job->rows[0], "dependency"), tally_listed,
                                    &(struct inquiry){listing, job})
               : PROSPECT_OPEN;
}
