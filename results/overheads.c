#include "results/overheads.h"

#include <math.h>
#include <stdio.h>

#include "core/array.h"
#include "input/units.h"
#include "results/catalogue.h"
#include "results/usage.h"

static bool add_interruptions(struct metrics *metrics, const struct run_record *record)
{
    const struct checkpoint_choice *widest = &record->widest_checkpoints;
    double interruptions = 0;

    for (size_t i = 0; i < record->fault_record_count; i++)
        interruptions += record->fault_records[i].jobs_interrupted;

    const struct quotient figures[] = {
        {"faults", (double)record->faults, 1},
        {"interruptions", interruptions, 1},
        {"preemptions", (double)record->preemptions, record->preemptions > 0},
        {"checkpoint_every_s", (double)widest->every_us, widest->nodes ? SECOND_US : 0},
    };
    return metrics_add(metrics, figures, LENGTH_OF(figures));
}

/* Each cause gets a metric when it first occurs, so its number among the names finds that again. */
static bool count_fault(struct metrics *metrics, struct names *causes, const char *cause)
{
    uint32_t known = causes->count, number;
    char name[sizeof metrics->items->name];

    if (!names_add(causes, cause, strlen(cause), &number))
        return false;
    if (number <= known) {
        metrics->items[metrics->count - known + number - 1].value++;
        return true;
    }
    snprintf(name, sizeof name, FAULTS_OF_CAUSE "%s", cause);
    return metrics_add(metrics, &(struct quotient){name, 1, 1}, 1);
}

static bool add_causes(struct metrics *metrics, const struct run_record *record)
{
    struct names causes = {0};
    bool added = true;

    for (size_t i = 0; added && i < record->fault_record_count; i++) {
        const struct fault *fault = &record->fault_records[i].fault;

        added = fault->planned ||
                count_fault(metrics, &causes, fault->cause[0] ? fault->cause : "unknown");
    }
    names_clear(&causes);
    return added;
}

static bool add_link_loads(struct metrics *metrics, const struct run_record *record)
{
    double offered_gbit_per_s = 0, gbit_per_s = 0, peak = 0;

    for (size_t i = 0; i < record->link_count; i++) {
        const struct link_record *link = &record->links[i];

        offered_gbit_per_s += link->mean_load * link->gbit_per_s;
        gbit_per_s += link->gbit_per_s;
        peak = fmax(peak, link->peak_load);
    }

    const struct quotient figures[] = {
        {"link_load_mean", offered_gbit_per_s, gbit_per_s},
        {"link_load_peak", peak, gbit_per_s > 0},
    };
    return metrics_add(metrics, figures, LENGTH_OF(figures));
}

static bool add_steady_link_load(struct metrics *metrics, const struct run *run)
{
    const struct load_series *series = &run->record->fabric_load;
    struct period window = steady_window(run->record, run->workload);
    double load_us = 0;

    for (int step = 0; step < LOAD_STEPS; step++) {
        int64_t from_us = series->begin_us + step * series->step_us;
        int64_t until_us = earlier_of(from_us + series->step_us, series->end_us);

        if (until_us > from_us)
            load_us += series->sums_us[step].mean / (double)(until_us - from_us) *
                       overlap_us(from_us, until_us, window.from_us, window.until_us);
    }

    const struct quotient load = {"link_load_mean" STEADY, load_us,
                                  (double)(window.until_us - window.from_us)};
    return run->record->link_count == 0 || metrics_add(metrics, &load, 1);
}

bool overheads_add(struct metrics *metrics, const struct run *run)
{
    const struct run_record *record = run->record;

    return add_interruptions(metrics, record) && add_causes(metrics, record) &&
           add_link_loads(metrics, record) && add_steady_link_load(metrics, run);
}
