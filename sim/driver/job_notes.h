/* Tells the journal what the core never learns of a job, so that it can serve as a trace. */
#ifndef SIM_DRIVER_JOB_NOTES_H
#define SIM_DRIVER_JOB_NOTES_H

#include "input/journal/journal.h"
#include "workloads/workload.h"

/* All but its run time and traffic, which only a simulator knows. */
struct job_note job_note_of(const struct workload *workload, uint32_t index);

void note_job(struct journal *journal, const struct workload *workload, uint32_t index);

#endif
