#include "sim/ledger.h"

#include <math.h>

#include "input/units.h"
#include "sim/faults.h"
#include "sim/health.h"
#include "sim/probing.h"
#include "sim/tenure.h"

void ledger_enter_attempt(struct world *world, uint32_t number, enum outcome outcome)
{
    const struct runner *runner = &world->runners[number];
    const struct attempt_progress *progress = &runner->progress;
    const struct attempt_record *attempt = attempt_of(world, number);
    struct job_record *fate = &world->record->jobs[attempt->job];
    double gpus = world->cluster->flat ? attempt_nodes(world->record, attempt)
                                       : attempt_gpus(world->record, attempt);
    double *gpu_s = world->record->gpu_s;
    int64_t kept_us = runner->work_us - progress->work_left_us;

    if (outcome == OUTCOME_UNFINISHED)
        kept_us -= progress->unsaved_us;
    if (outcome == OUTCOME_LOST)
        kept_us = -fate->useful_us;
    fate->useful_us += kept_us;

    /* Rounding to microseconds must not show as a loss where no fault was involved. */
    double rest_us = (double)(world->now_us - attempt->start_us - kept_us -
                              progress->in_restart_us - progress->in_checkpoints_us);
    double network_us = runner->troubled ? fmin(progress->in_network_us, rest_us) : rest_us;

    gpu_s[LEDGER_USEFUL] += gpus * ((double)kept_us / SECOND_US);
    if (kept_us != world->now_us - attempt->start_us) {
        gpu_s[LEDGER_RESTART] += gpus * ((double)progress->in_restart_us / SECOND_US);
        gpu_s[LEDGER_CHECKPOINT] += gpus * ((double)progress->in_checkpoints_us / SECOND_US);
        gpu_s[LEDGER_NETWORK] += gpus * (network_us / SECOND_US);
        gpu_s[LEDGER_LOST] += gpus * ((rest_us - network_us) / SECOND_US);
    }
    if (world->probing)
        probing_enter_attempt(
            world, attempt->job, outcome,
            (const int64_t[RUNNING_PARTS]){[LEDGER_USEFUL] = kept_us,
                                           [LEDGER_NETWORK] = llround(network_us),
                                           [LEDGER_CHECKPOINT] = progress->in_checkpoints_us,
                                           [LEDGER_LOST] = llround(rest_us) - llround(network_us),
                                           [LEDGER_RESTART] = progress->in_restart_us});
    ledger_extend_run(world);
}

void ledger_extend_run(struct world *world)
{
    world->record->end_us = world->now_us;
    if (world->health)
        health_enter_time(world);
}

/* Faults go on while the loop waits for a repair or a last arrival that comes to nothing. */
static void clip_faults(struct run_record *record)
{
    while (record->outage_count &&
           record->outages[record->outage_count - 1].start_us > record->end_us)
        record->outage_count--;
    for (size_t i = 0; i < record->outage_count; i++) {
        struct outage_record *outage = &record->outages[i];
        outage->cause = record->fault_records[outage->fault].fault.cause;
        if (outage->end_us > record->end_us)
            outage->end_us = NO_TIME;
    }
    while (record->fault_record_count &&
           record->fault_records[record->fault_record_count - 1].fault.at_us > record->end_us)
        record->fault_record_count--;
    for (size_t i = 0; i < record->fault_record_count; i++)
        record->faults += !record->fault_records[i].fault.planned;
}

bool ledger_close(struct world *world)
{
    const struct cluster *cluster = world->cluster;
    struct run_record *record = world->record;

    if (!faults_set_inherited_aside(world))
        return false;
    clip_faults(record);
    if (!tenure_close(world))
        return false;
    record->gpu_s_total = (double)(cluster->flat ? cluster->node_count : cluster_gpus(cluster)) *
                          ((double)(record->end_us - record->begin_us) / SECOND_US);
    for (uint32_t node = 0; record->tenures && node < cluster->node_count; node++)
        record->gpu_s_total -= (cluster->flat ? 1 : cluster_node_type(cluster, node)->gpus) *
                               seconds_away(record, node);
    /* On a faster fabric than the reference, the same work takes less time. */
    record->gpu_s[LEDGER_USEFUL] += fmin(record->gpu_s[LEDGER_NETWORK], 0);
    record->gpu_s[LEDGER_NETWORK] = fmax(record->gpu_s[LEDGER_NETWORK], 0);
    /* Rounding may take a part that is truly nothing just below zero. */
    record->gpu_s[LEDGER_USEFUL] = fmax(record->gpu_s[LEDGER_USEFUL], 0);
    double idle_s = record->gpu_s_total;
    for (int part = 0; part < LEDGER_PART_COUNT; part++)
        idle_s -= record->gpu_s[part];
    record->gpu_s[LEDGER_IDLE] = fmax(idle_s, 0);
    return true;
}
