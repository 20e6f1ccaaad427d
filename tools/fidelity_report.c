#include "tools/fidelity_report.h"

#include <inttypes.h>
#include <math.h>

#include "input/json_build.h"
#include "results/figures.h"

static const struct {
    const char *label, *key;
} MEASURES[MEASURE_COUNT] = {
    [MEASURE_MEAN_WAIT] = {"Mean wait", "wait_mean_s"},
    [MEASURE_MEDIAN_WAIT] = {"Median wait", "wait_p50_s"},
    [MEASURE_P95_WAIT] = {"p95 wait", "wait_p95_s"},
    [MEASURE_MAKESPAN] = {"Makespan", "makespan_s"},
    [MEASURE_UTILISATION] = {"Utilisation", "utilisation"},
};

struct short_text figure_error(double error)
{
    struct short_text figure = {"-"};

    if (isfinite(error))
        snprintf(figure.text, sizeof figure.text, "%+.1f%%",
                 fabs(error) < 0.0005 ? 0 : 100 * error);
    return figure;
}

static void print_measure(const char *label, const char *jobs, const struct fidelity_group *group,
                          enum measure measure, FILE *out)
{
    struct short_text (*figure)(double) =
        measure == MEASURE_UTILISATION ? figure_percent : figure_duration;

    fprintf(out, "%-14s %10s %11s %11s %9s\n", label, jobs, figure(group->recorded[measure]).text,
            figure(group->simulated[measure]).text,
            figure_error(fidelity_error(group, measure)).text);
}

static void print_heading(const char *label, const char *jobs, FILE *out)
{
    fprintf(out, "\n%-14s %10s %11s %11s %9s\n", label, jobs, "recorded", "simulated", "error");
}

static void print_by_size(const struct fidelity *fidelity, enum measure measure, FILE *out)
{
    print_heading(MEASURES[measure].label, "jobs", out);
    for (size_t i = 0; i < SIZE_GROUP_COUNT; i++) {
        const struct fidelity_group *group = &fidelity->groups[i];
        char label[64];

        if (group->least_gpus == group->most_gpus)
            snprintf(label, sizeof label, "  %" PRIu64 " GPU%s", group->most_gpus,
                     group->most_gpus == 1 ? "" : "s");
        else
            snprintf(label, sizeof label, "  %" PRIu64 "-%" PRIu64 " GPUs", group->least_gpus,
                     group->most_gpus);
        if (group->jobs > 0)
            print_measure(label, format_count(group->jobs).text, group, measure, out);
    }
}

static void print_limit(uint64_t jobs, const char *text, FILE *out)
{
    if (jobs > 0)
        fprintf(out, "  %s job%s %s\n", format_count(jobs).text, jobs == 1 ? "" : "s", text);
}

static void print_limits(const struct fidelity *fidelity, const struct run *run, FILE *out)
{
    const struct job *example = &run->workload->jobs[fidelity->first_not_replayed];
    char left_out[200];

    if (fidelity->not_replayed + fidelity->before_window + fidelity->unfinished +
            fidelity->cut_short + fidelity->never_ran ==
        0)
        return;
    snprintf(left_out, sizeof left_out,
             "left out that ran but cannot start here, such as %.40s; is this the right cluster?",
             workload_job_id(run->workload, example));
    fputs("\nWhat limits the comparison:\n", out);
    print_limit(fidelity->not_replayed, left_out, out);
    print_limit(fidelity->before_window,
                "from before the dump's window, replayed without the jobs that were ahead then",
                out);
    print_limit(fidelity->unfinished, "unfinished, replayed for the time that the dump shows", out);
    print_limit(fidelity->cut_short,
                "preempted for good, replayed for the mean time of longer ones in the same QOS",
                out);
    print_limit(fidelity->never_ran, "that never ran: queued in the replay, but not compared", out);
}

void fidelity_print(const struct fidelity *fidelity, const struct run *run, FILE *out)
{
    print_heading("All jobs", "", out);
    for (enum measure measure = 0; measure < MEASURE_COUNT; measure++)
        print_measure(MEASURES[measure].label, "", &fidelity->all, measure, out);
    if (fidelity->recorded_preemptions || fidelity->simulated_preemptions)
        fprintf(out, "%-25s %11s %11s\n", "Preemptions",
                format_count(fidelity->recorded_preemptions).text,
                format_count(fidelity->simulated_preemptions).text);
    if (fidelity->jobs_with_nodes > 0)
        fprintf(
            out, "\n%s of jobs started on their recorded nodes.\n",
            figure_percent((double)fidelity->jobs_on_same_nodes / (double)fidelity->jobs_with_nodes)
                .text);
    print_limits(fidelity, run, out);
    for (enum measure measure = 0; measure < MEASURE_COUNT; measure++)
        print_by_size(fidelity, measure, out);
}

/* Takes the object, and passes on NULL. */
static json_t *with_measures(json_t *object, const struct fidelity_group *group)
{
    for (enum measure measure = 0; measure < MEASURE_COUNT; measure++) {
        double error = fidelity_error(group, measure);
        json_t *figures = json_pack("{s:f, s:f, s:o}", "recorded", group->recorded[measure],
                                    "simulated", group->simulated[measure], "error",
                                    isfinite(error) ? json_real(error) : json_null());

        if (json_object_set_new(object, MEASURES[measure].key, figures) != 0) {
            json_decref(object);
            return NULL;
        }
    }
    return object;
}

static json_t *groups_as_json(const struct fidelity *fidelity)
{
    json_t *groups = json_array();

    for (size_t i = 0; i < SIZE_GROUP_COUNT; i++) {
        const struct fidelity_group *group = &fidelity->groups[i];

        if (group->jobs == 0)
            continue;
        json_t *sizes =
            json_pack("{s:I, s:I, s:I}", "min_gpus", (json_int_t)group->least_gpus, "max_gpus",
                      (json_int_t)group->most_gpus, "jobs", (json_int_t)group->jobs);
        groups = with_item(groups, with_measures(sizes, group));
    }
    return groups;
}

json_t *fidelity_as_json(const struct fidelity *fidelity)
{
    double same = (double)fidelity->jobs_on_same_nodes, known = (double)fidelity->jobs_with_nodes;

    return json_pack(
        "{s:o, s:o, s:{s:I, s:I}, s:{s:I, s:I, s:I, s:I, s:I}, s:o}", "overall",
        with_measures(json_pack("{s:I}", "jobs", (json_int_t)fidelity->all.jobs), &fidelity->all),
        "same_nodes", known > 0 ? json_real(same / known) : json_null(), "preemptions", "recorded",
        (json_int_t)fidelity->recorded_preemptions, "simulated",
        (json_int_t)fidelity->simulated_preemptions, "limits", "not_replayed",
        (json_int_t)fidelity->not_replayed, "before_window", (json_int_t)fidelity->before_window,
        "unfinished", (json_int_t)fidelity->unfinished, "cut_short",
        (json_int_t)fidelity->cut_short, "never_ran", (json_int_t)fidelity->never_ran, "by_size",
        groups_as_json(fidelity));
}
