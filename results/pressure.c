#include "results/pressure.h"

#include <math.h>

#include "core/array.h"
#include "core/base/bitmap.h"
#include "results/catalogue.h"
#include "results/usage.h"

#define NEGLIGIBLE_WAIT 0.01 /* of the job's run time */

enum { QUARTERS = 4 };

/* The GPU time that jobs in the queue still need, summed over each quarter of the span of arrivals,
 * and as it stands at the end of that span. */
struct backlog {
    int64_t begin_us, end_us, quarter_us;
    double sums[QUARTERS];
    double left_gpu_us;
};

/* The least, since one large job that waits makes a step, and only overload makes a stair. */
static double least_growth(const struct backlog *backlog)
{
    double least = INFINITY;

    for (size_t i = 1; i < QUARTERS; i++)
        least = fmin(least, backlog->sums[i] - backlog->sums[i - 1]);
    return least;
}

static double asked_gpu_us(const struct run *run, const struct job *job)
{
    int64_t cutoff_us = workload_cutoff_us(run->workload, job);

    return run_job_units(run, job) *
           (double)(cutoff_us && cutoff_us < job->work_us ? cutoff_us : job->work_us);
}

/* Where a job stands as its attempts are gone through. */
struct standing {
    int64_t queued_since_us, held_us;
};

/* The work that a job kept is taken as done evenly over the time for which it held its GPUs. */
static void enter_wait(struct backlog *backlog, const struct run *run, uint32_t index,
                       struct standing standing, int64_t until_us)
{
    const struct job *job = &run->workload->jobs[index];
    const struct job_record *fate = &run->record->jobs[index];
    int64_t from_us = standing.queued_since_us;

    if (until_us <= from_us || !job_queued(fate))
        return;

    double gpu_us = asked_gpu_us(run, job);

    if (standing.held_us > 0)
        gpu_us -= run_job_units(run, job) * (double)fate->useful_us * (double)standing.held_us /
                  (double)fate->held_us;
    for (int64_t i = 0; i < QUARTERS; i++) {
        int64_t begin_us = backlog->begin_us + i * backlog->quarter_us;

        backlog->sums[i] +=
            gpu_us * overlap_us(from_us, until_us, begin_us, begin_us + backlog->quarter_us);
    }
    /* A scheduler that takes a moment to start the last job has no backlog. */
    if (from_us <= backlog->end_us && until_us > backlog->end_us &&
        (double)(until_us - from_us) > NEGLIGIBLE_WAIT * (double)job->work_us &&
        fate->outcome != OUTCOME_CANCELLED && job->submit_us >= backlog->begin_us)
        backlog->left_gpu_us += gpu_us;
}

/* False when out of memory. Only the standings of interrupted jobs are ever touched. */
static bool enter_requeues(struct backlog *backlog, const struct run *run)
{
    const struct run_record *record = run->record;
    struct standing *standings = calloc(record->job_count + 1, sizeof *standings);

    if (!standings)
        return false;
    for (size_t i = 0; i < record->attempt_count; i++) {
        const struct attempt_record *attempt = &record->attempts[i];
        const struct job_record *fate = &record->jobs[attempt->job];
        struct standing *standing = &standings[attempt->job];

        if (job_queued_us(record, fate) == job_wait_us(record, fate))
            continue;
        if (attempt->number > 1)
            enter_wait(backlog, run, attempt->job, *standing, attempt->start_us);
        standing->queued_since_us = attempt->end_us;
        standing->held_us += attempt->end_us - attempt->start_us;
        if (attempt->number == fate->attempts)
            enter_wait(backlog, run, attempt->job, *standing, job_end_us(record, fate));
    }
    free(standings);
    return true;
}

static bool add_load(struct metrics *metrics, const struct run *run)
{
    const struct run_record *record = run->record;
    const struct job *jobs = run->workload->jobs;
    size_t first = run_warmup_jobs(run);

    if (first == record->job_count || record->end_us <= record->begin_us)
        return true;

    int64_t begin_us = jobs[first].submit_us, end_us = jobs[record->job_count - 1].submit_us;
    struct backlog backlog = {
        .begin_us = begin_us, .end_us = end_us, .quarter_us = (end_us - begin_us) / QUARTERS};
    double gpus = usage_mean_installed(run, (struct period){begin_us, end_us}).gpus;
    double offered_gpu_us = 0;

    for (uint32_t i = 0; i < record->job_count; i++) {
        const struct job_record *fate = &record->jobs[i];

        if (!job_queued(fate))
            continue;
        if (i >= first && fate->outcome != OUTCOME_CANCELLED)
            offered_gpu_us += asked_gpu_us(run, &jobs[i]);
        enter_wait(&backlog, run, i, (struct standing){fate->eligible_us, 0},
                   fate->eligible_us + job_wait_us(record, fate));
    }
    if (!enter_requeues(&backlog, run))
        return false;

    const struct quotient figures[] = {
        {"offered_load", offered_gpu_us, gpus * (double)(end_us - begin_us)},
        {"backlog_left", backlog.left_gpu_us, gpus * (double)(end_us - begin_us)},
        {"backlog_growth", least_growth(&backlog),
         gpus * (double)backlog.quarter_us * (double)backlog.quarter_us},
    };
    return metrics_add(metrics, figures, LENGTH_OF(figures));
}

struct packing {
    const struct run *run;
    uint32_t most_node_gpus;
    int64_t *used_until_us; /* by node, from the period's beginning */
    double stranded_gpu_us;
};

/* Attempts come by start time, so the time in which a node is used at all adds up with no sorting.
 * What it has then, less what is held, is stranded. */
static void enter_span(struct packing *packing, size_t index, int64_t start_us, int64_t end_us)
{
    const struct span_record *span = &packing->run->record->spans[index];
    struct share_record share = share_of_span(packing->run->record, index);
    double held = share.held ? (double)share.held / share.of : bits_count(span->gpu_mask);

    if (held == 0 || held == packing->most_node_gpus)
        return;
    for (uint32_t node = span->first_node; node < span->first_node + span->node_count; node++) {
        int64_t *until_us = &packing->used_until_us[node];

        packing->stranded_gpu_us += cluster_node_type(packing->run->cluster, node)->gpus *
                                        overlap_us(start_us, end_us, *until_us, end_us) -
                                    held * (double)(end_us - start_us);
        *until_us = later_of(*until_us, end_us);
    }
}

static bool add_fragmentation(struct metrics *metrics, const struct run *run, struct period period,
                              const char *suffix)
{
    const struct run_record *record = run->record;
    struct packing packing = {run, cluster_most_node_gpus(run->cluster),
                              calloc(run->cluster->node_count, sizeof(int64_t)), 0};

    if (!packing.used_until_us)
        return false;
    for (size_t i = 0; i < record->attempt_count; i++) {
        const struct attempt_record *attempt = &record->attempts[i];
        int64_t start_us = later_of(attempt->start_us, period.from_us) - period.from_us;
        int64_t end_us = earlier_of(attempt->end_us, period.until_us) - period.from_us;

        for (size_t span = 0; end_us > start_us && span < attempt->span_count; span++)
            enter_span(&packing, attempt->first_span + span, start_us, end_us);
    }
    free(packing.used_until_us);

    const struct quotient fragmentation = {"fragmentation", fmax(packing.stranded_gpu_us, 0),
                                           usage_mean_installed(run, period).gpus *
                                               (double)(period.until_us - period.from_us)};
    return metrics_add_of(metrics, &fragmentation, 1, suffix);
}

bool pressure_add(struct metrics *metrics, const struct run *run)
{
    const struct run_record *record = run->record;

    return add_load(metrics, run) &&
           (run->cluster->flat ||
            (add_fragmentation(metrics, run, (struct period){record->begin_us, record->end_us},
                               "") &&
             add_fragmentation(metrics, run, steady_window(record, run->workload), STEADY)));
}

/* Long jobs near a trace's end offer more than fits between its arrivals, and yet none need wait;
 * so some work must be left in the queue too. A queue that grows steadily shows the overload of a
 * cluster that is too fragmented ever to fill. */
bool is_overloaded(metric_reader *read, const void *context)
{
    double total_gpu_s = read(context, "gpu_s_total_steady");
    double withheld_gpu_s =
        read(context, "gpu_s_down_steady") + read(context, "gpu_s_spare_steady");
    double overheads = read(context, "utilisation_steady") - read(context, "goodput_steady");
    double most_load = 1 - overheads - (total_gpu_s > 0 ? withheld_gpu_s / total_gpu_s : 0);

    return (read(context, "offered_load") > most_load && read(context, "backlog_left") > 0.01) ||
           read(context, "backlog_growth") > 0.05;
}
