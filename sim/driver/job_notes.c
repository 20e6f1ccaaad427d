#include "sim/driver/job_notes.h"

#include "workloads/job/fields.h"

struct job_note job_note_of(const struct workload *workload, uint32_t index)
{
    const struct job *job = &workload->jobs[index];
    const struct job_description description = workload_describe(workload, job);
    bool limit_is_guess = job->limit_us != job->estimate_us;
    struct job_note note = {.job = index,
                            .id = workload_job_id(workload, job),
                            .gpu_thousandths = description.details.gpu_thousandths,
                            .mps = description.details.mps,
                            .limit_is_guess = limit_is_guess,
                            .limit_us = limit_is_guess ? job->limit_us : 0,
                            .overrun_us = description.details.overrun_us,
                            .in_team = description.details.team != 0};

    for (enum field field = 0; field < FIELD_COUNT; field++)
        if (JOB_FIELDS[field].note_offset)
            *(const char **)((char *)&note + JOB_FIELDS[field].note_offset) =
                field_get_text(workload, &description, field);
    return note;
}

void note_job(struct journal *journal, const struct workload *workload, uint32_t index)
{
    const struct job *job = &workload->jobs[index];
    struct short_text traffic =
        job->traffic ? traffic_text(workload->traffics[job->traffic - 1]) : (struct short_text){0};
    struct job_note note = job_note_of(workload, index);

    note.has_work = workload_details(workload, job)->run_time != RUN_TIME_UNKNOWN;
    note.work_us = job->work_us;
    note.traffic = job->traffic ? traffic.text : NULL;
    journal_note_job(journal, &note);
}
