#include "results/usage.h"

#include <math.h>

#include "workloads/agenda.h"

double usage_mean_installed(const struct run *run, int64_t from_us, int64_t until_us)
{
    const struct cluster *cluster = run->cluster;
    const struct tenure *tenures = run->record->tenures;
    double gpus = (double)(cluster->flat ? cluster->node_count : cluster_gpus(cluster));

    for (uint32_t node = 0; tenures && until_us > from_us && node < cluster->node_count; node++) {
        int64_t left_us = tenures[node].until_us == NO_TIME ? until_us : tenures[node].until_us;
        double there = overlap_us(tenures[node].from_us, left_us, from_us, until_us) /
                       (double)(until_us - from_us);

        gpus -= (cluster->flat ? 1 : cluster_node_type(cluster, node)->gpus) * (1 - there);
    }
    return gpus;
}

double usage_share_until(const struct run *run, int64_t until_us)
{
    const struct run_record *record = run->record;
    double installed = usage_mean_installed(run, record->begin_us, until_us), held_gpu_us = 0;

    for (size_t i = 0; i < record->attempt_count; i++) {
        const struct attempt_record *attempt = &record->attempts[i];

        held_gpu_us += run_attempt_units(run, attempt) *
                       overlap_us(attempt->start_us, attempt->end_us, record->begin_us, until_us);
    }
    return installed > 0 ? held_gpu_us / installed / (double)(until_us - record->begin_us) : 0;
}

double usage_peak(const struct run *run, double bound)
{
    const struct attempt_record *attempts = run->record->attempts;
    struct agenda ends = {0};
    double held = 0, peak = 0;

    for (uint32_t i = 0; i < run->record->attempt_count && peak <= bound; i++) {
        while (ends.count && agenda_next_us(&ends) <= attempts[i].start_us) {
            held -= run_attempt_units(run, &attempts[agenda_next_item(&ends)]);
            agenda_remove(&ends, agenda_next_item(&ends));
        }
        held += run_attempt_units(run, &attempts[i]);
        peak = agenda_add(&ends, i, i, attempts[i].end_us) ? fmax(peak, held) : INFINITY;
    }
    agenda_clear(&ends);
    return peak <= bound ? peak : INFINITY;
}
