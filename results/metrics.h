/* A run's figures, computed from its records. */
#ifndef RESULTS_METRICS_H
#define RESULTS_METRICS_H

#include "input/error.h"
#include "sim/record.h"
#include "topologies/cluster.h"
#include "workloads/workload.h"

/* What running a cluster takes. Nothing in the simulation depends on it. */
struct tariff {
    double node_idle_kw, gpu_busy_kw;
    double gpu_hour_price;
};

/* Everything that one simulation took in and gave out. */
struct run {
    const struct cluster *cluster;
    const struct workload *workload;
    const struct run_record *record;
    struct tariff tariff;
};

struct metric {
    char name[128];
    double value;
};

/* In a stable order. A metric that has no value in this run is left out, never NaN. */
struct metrics {
    struct metric *items;
    size_t count, capacity;
};

/* Overwrites `metrics`, and leaves it empty on failure. */
bool metrics_compute(const struct run *run, struct metrics *metrics, struct error *error);
void metrics_clear(struct metrics *metrics);

/* A metric as a quotient, which has no value where the divisor is 0. */
struct quotient {
    const char *name;
    double dividend, divisor;
};

/* False when out of memory. */
bool metrics_add(struct metrics *metrics, const struct quotient *quotients, size_t count);

/* NULL if the run has no such metric. */
const struct metric *metrics_find(const struct metrics *metrics, const char *name);

static inline double gpu_s_held(const struct run_record *record)
{
    const double *gpu_s = record->gpu_s;

    return gpu_s[LEDGER_USEFUL] + gpu_s[LEDGER_NETWORK] + gpu_s[LEDGER_CHECKPOINT] +
           gpu_s[LEDGER_LOST] + gpu_s[LEDGER_RESTART];
}

/* How many of the first jobs arrived during the warm-up. */
size_t run_warmup_jobs(const struct run *run);

/* What the ledger counts for a job, and for an attempt: GPUs, or a flat cluster's processors. */
static inline double run_job_units(const struct run *run, const struct job *job)
{
    return run->cluster->flat ? flat_size_of(job) : workload_job_gpus(run->workload, job);
}

static inline double run_attempt_units(const struct run *run, const struct attempt_record *attempt)
{
    return run->cluster->flat ? attempt_nodes(run->record, attempt)
                              : attempt_gpus(run->record, attempt);
}

static inline bool job_queued(const struct job_record *job)
{
    return job->outcome != OUTCOME_REJECTED && job->eligible_us != NO_TIME;
}

/* Of a job that queued. One that never starts counts until it or the run ends. */
static inline int64_t job_wait_us(const struct job_record *job, int64_t run_end_us)
{
    int64_t end_us = job->end_us == NO_TIME ? run_end_us : job->end_us;
    int64_t until_us = job->start_us == NO_TIME ? end_us : job->start_us;

    return until_us > job->eligible_us ? until_us - job->eligible_us : 0;
}

static inline bool job_started_on_time(const struct job_record *job, int64_t wait_target_us)
{
    return job->start_us != NO_TIME && job->start_us - job->eligible_us <= wait_target_us;
}

static inline bool job_passed(const struct job_record *job, int64_t wait_target_us)
{
    return job->outcome == OUTCOME_COMPLETED && job_started_on_time(job, wait_target_us);
}

#endif
