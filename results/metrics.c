#include "results/metrics.h"

#include <stdio.h>

#include "core/array.h"
#include "core/base/time.h"
#include "input/units.h"
#include "results/overheads.h"
#include "results/percentile.h"
#include "results/pressure.h"
#include "results/service.h"

/* Keeps jobs of a few seconds from dominating the mean slowdown. */
#define SLOWDOWN_BOUND_US (10 * SECOND_US)

struct tally {
    double passed, on_time, started, tightest;
    double outcomes[OUTCOME_COUNT];
    double wait_us, jct_us, slowdown; /* sums over the admitted jobs that became eligible */
    int64_t *waits_us;                /* one for each of those */
    size_t queued;
};

/* A job that never starts or never ends counts until the run does, or starving it would pay. */
static void tally_times(struct tally *tally, const struct job *job, const struct job_record *fate,
                        int64_t run_end_us)
{
    int64_t end_us = fate->end_us == NO_TIME ? run_end_us : fate->end_us;
    int64_t wait_us = job_wait_us(fate, run_end_us);
    double jct_us = (double)later_of(end_us - job->submit_us, 0);
    double slowdown = jct_us / (double)later_of(job->work_us, SLOWDOWN_BOUND_US);

    tally->waits_us[tally->queued++] = wait_us;
    tally->wait_us += (double)wait_us;
    tally->jct_us += jct_us;
    tally->slowdown += slowdown > 1 ? slowdown : 1;
}

size_t run_warmup_jobs(const struct run *run)
{
    const struct job *jobs = run->workload->jobs;
    size_t count = 0;

    while (count < run->record->job_count &&
           jobs[count].submit_us - jobs->submit_us < run->record->warmup_us)
        count++;
    return count;
}

static void tally_jobs(struct tally *tally, const struct run *run)
{
    const struct run_record *record = run->record;

    for (size_t i = run_warmup_jobs(run); i < record->job_count; i++) {
        const struct job_record *fate = &record->jobs[i];

        tally->outcomes[fate->outcome]++;
        tally->passed += job_passed(fate, record->wait_target_us);
        tally->on_time += job_started_on_time(fate, record->wait_target_us);
        tally->started += fate->start_us != NO_TIME;
        tally->tightest += fate->start_us != NO_TIME && fate->tightest;
        if (job_queued(fate))
            tally_times(tally, &run->workload->jobs[i], fate, record->end_us);
    }
}

bool metrics_add(struct metrics *metrics, const struct quotient *quotients, size_t count)
{
    if (!ARRAY_RESERVE(metrics->items, metrics->capacity, metrics->count + count))
        return false;
    for (size_t i = 0; i < count; i++) {
        struct metric *metric = &metrics->items[metrics->count];

        if (quotients[i].divisor <= 0)
            continue;
        snprintf(metric->name, sizeof metric->name, "%s", quotients[i].name);
        metric->value = quotients[i].dividend / quotients[i].divisor;
        metrics->count++;
    }
    return true;
}

static bool add_rates(struct metrics *metrics, const struct tally *tally, double jobs)
{
    const double *outcomes = tally->outcomes;
    const struct quotient rates[] = {
        {"jobs", jobs, 1},
        {"pass_rate", tally->passed, jobs},
        {"admission_rate", jobs - outcomes[OUTCOME_REJECTED], jobs},
        {"on_time_rate", tally->on_time, jobs},
        {"completion_rate", outcomes[OUTCOME_COMPLETED], jobs},
        {"placement_rate", tally->tightest, tally->started},
        {"jobs_passed", tally->passed, 1},
        {"missed_late", outcomes[OUTCOME_COMPLETED] - tally->passed, 1},
        {"missed_rejected", outcomes[OUTCOME_REJECTED], 1},
        {"missed_timed_out", outcomes[OUTCOME_TIMED_OUT], 1},
        {"missed_lost", outcomes[OUTCOME_LOST], 1},
        {"missed_cancelled", outcomes[OUTCOME_CANCELLED], 1},
        {"missed_unfinished", outcomes[OUTCOME_UNFINISHED], 1},
    };

    return metrics_add(metrics, rates, LENGTH_OF(rates));
}

static bool add_times(struct metrics *metrics, const struct tally *tally)
{
    static const unsigned PERCENTS[] = {50, 95, 99, 100};
    int64_t waits_us[LENGTH_OF(PERCENTS)];
    double queued = (double)tally->queued;

    percentiles_select(tally->waits_us, tally->queued, PERCENTS, LENGTH_OF(PERCENTS), waits_us);

    const struct quotient times[] = {
        {"wait_mean_s", tally->wait_us, queued * SECOND_US},
        {"wait_p50_s", (double)waits_us[0], SECOND_US},
        {"wait_p95_s", (double)waits_us[1], SECOND_US},
        {"wait_p99_s", (double)waits_us[2], SECOND_US},
        {"wait_max_s", (double)waits_us[3], SECOND_US},
        {"jct_mean_s", tally->jct_us, queued * SECOND_US},
        {"bounded_slowdown_mean", tally->slowdown, queued},
    };

    return metrics_add(metrics, times, LENGTH_OF(times));
}

static bool add_whole_run(struct metrics *metrics, const struct run_record *record)
{
    const double *gpu_s = record->gpu_s;
    const struct quotient figures[] = {
        {"makespan_s", (double)(record->end_us - record->begin_us), SECOND_US},
        {"passes", (double)record->passes, 1},
        {"passes_cut_short", (double)record->passes_cut_short, 1},
        {"placements_tried", (double)record->placements_tried, 1},
        {"decision_p50_us", record->decision_p50_us, record->passes > 0},
        {"decision_p99_us", record->decision_p99_us, record->passes > 0},
        {"faults", (double)record->faults, 1},
        {"preemptions", (double)record->preemptions, record->preemptions > 0},
        {"gpu_s_useful", gpu_s[LEDGER_USEFUL], 1},
        {"gpu_s_network", gpu_s[LEDGER_NETWORK], 1},
        {"gpu_s_checkpoint", gpu_s[LEDGER_CHECKPOINT], 1},
        {"gpu_s_lost", gpu_s[LEDGER_LOST], 1},
        {"gpu_s_restart", gpu_s[LEDGER_RESTART], 1},
        {"gpu_s_idle", gpu_s[LEDGER_IDLE], 1},
        {"gpu_s_down", gpu_s[LEDGER_DOWN], 1},
        {"gpu_s_spare", record->gpu_s_spare, 1},
        {"gpu_s_total", record->gpu_s_total, 1},
        {"utilisation", gpu_s_held(record), record->gpu_s_total},
        {"goodput", gpu_s[LEDGER_USEFUL], record->gpu_s_total},
    };

    return metrics_add(metrics, figures, LENGTH_OF(figures));
}

bool metrics_compute(const struct run *run, struct metrics *metrics, struct error *error)
{
    size_t job_count = run->record->job_count;
    size_t early = run_warmup_jobs(run);
    bool added;

    *metrics = (struct metrics){0};
    if (early > 0 && early == job_count)
        return error_set(error, ERROR_INPUT, "warmup: every job arrives within %s; shorten it",
                         format_duration(run->record->warmup_us).text);

    int64_t *waits_us = malloc((job_count + 1) * sizeof *waits_us);
    struct tally tally = {.waits_us = waits_us};
    if (!waits_us)
        return error_no_memory(error);
    tally_jobs(&tally, run);
    added =
        add_rates(metrics, &tally, (double)(job_count - early)) &&
        metrics_add(metrics, &(struct quotient){"jobs_in_warmup", (double)early, early > 0}, 1) &&
        (tally.queued == 0 || add_times(metrics, &tally)) && add_whole_run(metrics, run->record) &&
        overheads_add(metrics, run) && pressure_add(metrics, run) && service_add(metrics, run);
    free(waits_us);
    if (added)
        return true;
    metrics_clear(metrics);
    return error_no_memory(error);
}

void metrics_clear(struct metrics *metrics)
{
    free(metrics->items);
    *metrics = (struct metrics){0};
}

const struct metric *metrics_find(const struct metrics *metrics, const char *name)
{
    for (size_t i = 0; i < metrics->count; i++)
        if (strcmp(metrics->items[i].name, name) == 0)
            return &metrics->items[i];
    return NULL;
}
