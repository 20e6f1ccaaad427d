#include "results/catalogue.h"

#include <math.h>
#include <stdio.h>

#include "core/array.h"
#include "input/spelling.h"
#include "results/figures.h"
#include "results/overheads.h"

const char *const SIZE_CLASSES[SIZE_CLASS_COUNT] = {"0", "1", "2-7", "8-31", "32+", "8+"};

#define GAIN(in) .unit = (in), .preference = PREFER_HIGHER
#define LOSS(in) .unit = (in), .preference = PREFER_LOWER
#define FACT(in) .unit = (in)

static const struct metric_kind KINDS[] = {
    {"jobs", FACT(UNIT_NUMBER), .by_size = true, .by_account = true},
    {"pass_rate", GAIN(UNIT_SHARE), .by_size = true, .by_account = true},
    {"wait_mean_s", LOSS(UNIT_SECONDS), .by_size = true, .by_account = true},
    {"wait_p95_s", LOSS(UNIT_SECONDS), .by_size = true},
    {"wait_p99_s", LOSS(UNIT_SECONDS), .by_size = true},
    {"jobs_in_warmup", FACT(UNIT_NUMBER), .zero_if_absent = true},
    {"preemptions", LOSS(UNIT_NUMBER), .zero_if_absent = true},
    {"pass_rate_by_gpu_hour", GAIN(UNIT_SHARE)},
    {"admission_rate", GAIN(UNIT_SHARE)},
    {"on_time_rate", GAIN(UNIT_SHARE)},
    {"completion_rate", GAIN(UNIT_SHARE)},
    {"placement_rate", GAIN(UNIT_SHARE)},
    {"locality", GAIN(UNIT_SHARE)},
    {"goodput", GAIN(UNIT_SHARE)},
    {"effective_share_mean", GAIN(UNIT_SHARE)},
    {"effective_share_weighted", GAIN(UNIT_SHARE)},
    {"jobs_passed", GAIN(UNIT_NUMBER)},
    {"fairness_accounts", GAIN(UNIT_NUMBER)},
    {"fairness_users", GAIN(UNIT_NUMBER)},
    {"fragmentation", LOSS(UNIT_SHARE)},
    {"wait_p50_s", LOSS(UNIT_SECONDS)},
    {"wait_max_s", LOSS(UNIT_SECONDS)},
    {"jct_mean_s", LOSS(UNIT_SECONDS)},
    {"makespan_s", LOSS(UNIT_SECONDS)},
    {"recovery_mean_s", LOSS(UNIT_SECONDS)},
    {"recovery_p95_s", LOSS(UNIT_SECONDS)},
    {"missed_late", LOSS(UNIT_NUMBER)},
    {"missed_rejected", LOSS(UNIT_NUMBER)},
    {"missed_timed_out", LOSS(UNIT_NUMBER)},
    {"missed_lost", LOSS(UNIT_NUMBER)},
    {"missed_cancelled", LOSS(UNIT_NUMBER)},
    {"missed_unfinished", LOSS(UNIT_NUMBER)},
    {"bounded_slowdown_mean", LOSS(UNIT_NUMBER)},
    {"backlog_left", LOSS(UNIT_SHARE)},
    {"backlog_growth", LOSS(UNIT_NUMBER)},
    {"passes", LOSS(UNIT_NUMBER)},
    {"passes_cut_short", LOSS(UNIT_NUMBER)},
    {"placements_tried", LOSS(UNIT_NUMBER)},
    {"interruptions", LOSS(UNIT_NUMBER)},
    {"jobs_interrupted", LOSS(UNIT_NUMBER)},
    {"gpu_s_network", LOSS(UNIT_NUMBER)},
    {"gpu_s_checkpoint", LOSS(UNIT_NUMBER)},
    {"gpu_s_lost", LOSS(UNIT_NUMBER)},
    {"gpu_s_restart", LOSS(UNIT_NUMBER)},
    {"gpu_s_down", LOSS(UNIT_NUMBER)},
    {"energy_kwh", LOSS(UNIT_NUMBER)},
    {"cost", LOSS(UNIT_NUMBER)},
    {"cost_per_useful_gpu_hour", LOSS(UNIT_NUMBER)},
    {"decision_p50_us", LOSS(UNIT_HOST_US)},
    {"decision_p99_us", LOSS(UNIT_HOST_US)},
    {"utilisation", FACT(UNIT_SHARE)},
    {"offered_load", FACT(UNIT_SHARE)},
    {"link_load_mean", FACT(UNIT_SHARE)},
    {"link_load_peak", FACT(UNIT_SHARE)},
    {"faults", FACT(UNIT_NUMBER)},
    {"gpu_s_useful", FACT(UNIT_NUMBER)},
    {"gpu_s_idle", FACT(UNIT_NUMBER)},
    {"gpu_s_spare", FACT(UNIT_NUMBER)},
    {"gpu_s_total", FACT(UNIT_NUMBER)},
};

static const struct metric_kind FAULTS_BY_CAUSE = {.name = FAULTS_OF_CAUSE, .zero_if_absent = true};

static const char *after(const char *text, const char *start)
{
    return strncmp(text, start, strlen(start)) == 0 ? text + strlen(start) : NULL;
}

static bool check_part(const struct metric_kind *kind, const char *part, struct error *error)
{
    const char *size = after(part, OF_SIZE), *account = after(part, OF_ACCOUNT);

    if (!size && !(account && *account))
        return error_set(error, ERROR_INPUT,
                         "\"%s\" names no jobs; write " OF_SIZE "CLASS or " OF_ACCOUNT "NAME",
                         part);
    if (size ? !kind->by_size : !kind->by_account)
        return error_set(error, ERROR_INPUT, "%s is not kept by %s; use pass_rate or wait_mean_s",
                         kind->name, size ? "size" : "account");
    for (size_t i = 0; size && i < SIZE_CLASS_COUNT; i++)
        if (strcmp(size, SIZE_CLASSES[i]) == 0)
            return true;
    return !size || error_set(error, ERROR_INPUT, "\"%s\" is not a size class; %s", size,
                              spelling_advice(size, SIZE_CLASSES, SIZE_CLASS_COUNT).text);
}

const struct metric_kind *metric_kind_of(const char *name, struct error *error)
{
    const char *names[LENGTH_OF(KINDS)];
    size_t length = strcspn(name, "@");
    char whole[64];

    snprintf(whole, sizeof whole, "%.*s", (int)length, name);
    for (size_t i = 0; i < LENGTH_OF(KINDS); i++) {
        names[i] = KINDS[i].name;
        if (strcmp(whole, names[i]) == 0)
            return !name[length] || check_part(&KINDS[i], name + length, error) ? &KINDS[i] : NULL;
    }
    if (after(name, FAULTS_OF_CAUSE))
        return &FAULTS_BY_CAUSE;
    error_set(error, ERROR_INPUT, "\"%s\" is not a metric; %s", whole,
              spelling_advice(whole, names, LENGTH_OF(names)).text);
    return NULL;
}

static struct short_text three_digits(double value, const char *unit)
{
    struct short_text figure;

    if (value >= 100)
        snprintf(figure.text, sizeof figure.text, "%.30s%s", figure_count(value).text, unit);
    else
        snprintf(figure.text, sizeof figure.text, "%.3g%s", value, unit);
    return figure;
}

static struct short_text with_sign(const char *sign, struct short_text size)
{
    struct short_text figure;

    snprintf(figure.text, sizeof figure.text, "%s%.38s", sign, size.text);
    return figure;
}

struct short_text metric_figure(const struct metric_kind *kind, double value)
{
    static struct short_text (*const FORMATS[])(double) = {
        [UNIT_SHARE] = figure_percent,
        [UNIT_SECONDS] = figure_duration,
        [UNIT_HOST_US] = figure_latency,
    };

    return with_sign(value < 0 ? "-" : "", kind->unit == UNIT_NUMBER
                                               ? three_digits(fabs(value), "")
                                               : FORMATS[kind->unit](fabs(value)));
}

struct short_text metric_change(const struct metric_kind *kind, double change)
{
    if (change == 0)
        return (struct short_text){"0"};
    return with_sign(change < 0 ? "-" : "+", kind->unit == UNIT_SHARE
                                                 ? three_digits(fabs(change) * 100, " pt")
                                                 : metric_figure(kind, fabs(change)));
}
