#include "results/pressure.h"

#include <math.h>

#include "core/array.h"
#include "core/base/bitmap.h"
#include "results/usage.h"

enum { QUARTERS = 4 };

/* The GPU time that waiting jobs ask for, summed over each quarter of the span of arrivals. */
struct backlog {
    int64_t begin_us, quarter_us;
    double sums[QUARTERS];
};

static void enter_wait(struct backlog *backlog, int64_t from_us, int64_t wait_us, double gpu_us)
{
    for (int64_t i = 0; wait_us > 0 && i < QUARTERS; i++) {
        int64_t begin_us = backlog->begin_us + i * backlog->quarter_us;

        backlog->sums[i] += gpu_us * overlap_us(from_us, from_us + wait_us, begin_us,
                                                begin_us + backlog->quarter_us);
    }
}

/* The least, since one large job that waits makes a step, and only overload makes a stair. */
static double least_growth(const struct backlog *backlog)
{
    double least = INFINITY;

    for (size_t i = 1; i < QUARTERS; i++)
        least = fmin(least, backlog->sums[i] - backlog->sums[i - 1]);
    return least;
}

static bool add_load(struct metrics *metrics, const struct run *run)
{
    const struct run_record *record = run->record;
    const struct job *jobs = run->workload->jobs;
    size_t first = run_warmup_jobs(run);

    if (first == record->job_count || record->end_us <= record->begin_us)
        return true;

    int64_t begin_us = jobs[first].submit_us, end_us = jobs[record->job_count - 1].submit_us;
    struct backlog backlog = {.begin_us = begin_us, .quarter_us = (end_us - begin_us) / QUARTERS};
    double gpus = usage_mean_installed(run, begin_us, end_us);
    double offered_gpu_us = 0, waiting_gpu_us = 0;

    for (size_t i = 0; i < record->job_count; i++) {
        const struct job_record *fate = &record->jobs[i];

        if (!job_queued(fate))
            continue;

        int64_t cutoff_us = workload_cutoff_us(run->workload, &jobs[i]);
        int64_t work_us = cutoff_us && cutoff_us < jobs[i].work_us ? cutoff_us : jobs[i].work_us;
        double gpu_us = run_job_units(run, &jobs[i]) * (double)work_us;
        int64_t wait_us = job_wait_us(fate, record->end_us);

        if (i >= first && fate->outcome != OUTCOME_CANCELLED) {
            offered_gpu_us += gpu_us;
            if (fate->eligible_us <= end_us && fate->eligible_us + wait_us > end_us)
                waiting_gpu_us += gpu_us;
        }
        enter_wait(&backlog, fate->eligible_us, wait_us, gpu_us);
    }

    const struct quotient figures[] = {
        {"offered_load", offered_gpu_us, gpus * (double)(end_us - begin_us)},
        {"backlog_left", waiting_gpu_us, gpus * (double)(end_us - begin_us)},
        {"backlog_growth", least_growth(&backlog),
         gpus * (double)backlog.quarter_us * (double)backlog.quarter_us},
    };
    return metrics_add(metrics, figures, LENGTH_OF(figures));
}

struct packing {
    const struct run *run;
    uint32_t most_node_gpus;
    int64_t *used_until_us; /* by node, from the run's beginning */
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

static bool add_packing(struct metrics *metrics, const struct run *run)
{
    const struct run_record *record = run->record;
    struct packing packing = {run, cluster_most_node_gpus(run->cluster),
                              calloc(run->cluster->node_count, sizeof(int64_t)), 0};
    double wide_gpu_us = 0, tight_gpu_us = 0;

    if (!packing.used_until_us)
        return false;
    for (size_t i = 0; i < record->attempt_count; i++) {
        const struct attempt_record *attempt = &record->attempts[i];
        int64_t start_us = attempt->start_us - record->begin_us;
        int64_t end_us = attempt->end_us - record->begin_us;

        for (size_t span = 0; span < attempt->span_count; span++)
            enter_span(&packing, attempt->first_span + span, start_us, end_us);
        if (attempt->number == 1 && attempt_nodes(record, attempt) > 1) {
            double gpu_us = attempt_gpus(record, attempt) * (double)(end_us - start_us);

            wide_gpu_us += gpu_us;
            tight_gpu_us += record->jobs[attempt->job].tightest ? gpu_us : 0;
        }
    }
    free(packing.used_until_us);

    const struct quotient figures[] = {
        {"fragmentation", packing.stranded_gpu_us > 0 ? packing.stranded_gpu_us : 0,
         record->gpu_s_total * 1e6},
        {"locality", tight_gpu_us, wide_gpu_us},
    };
    return metrics_add(metrics, figures, LENGTH_OF(figures));
}

bool pressure_add(struct metrics *metrics, const struct run *run)
{
    return add_load(metrics, run) && (run->cluster->flat || add_packing(metrics, run));
}
