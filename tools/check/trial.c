#include "tools/check/trial.h"

#include <errno.h>
#include <inttypes.h>
#include <unistd.h>

#include "core/array.h"
#include "input/yaml_fields.h"
#include "tools/check/diagnosis.h"
#include "tools/experiment.h"

size_t trial_baseline_run(const struct trial *trial, uint64_t seed)
{
    for (size_t run = trial->baseline.run_count; run-- > 0;) {
        const char *text = comparison_text(&trial->baseline, SHEET_SETTINGS, "seed", run);
        uint64_t stored;

        if (text && parse_count(text, UINT64_MAX, &stored) && stored == seed)
            return run;
    }
    return SIZE_MAX;
}

static bool needs_baseline(const struct check *check)
{
    for (size_t i = 0; i < check->assertion_count; i++)
        if (check->assertions[i].against_baseline)
            return true;
    return false;
}

/* A check with absolute bounds alone does without, though a baseline would explain its failure. */
static bool load_baseline(struct trial *trial, struct error *error)
{
    const struct check *check = trial->check;
    const char *name = check->scenario.name;
    bool whole;

    if (access(trial->baseline_path, F_OK) != 0 && errno == ENOENT)
        return error_at(error, trial->baseline_path, 0,
                        "no such baseline; make it with --write-baseline");
    if (!comparison_load(&trial->baseline, trial->baseline_path, NULL, 0, 1, error))
        return false;
    comparison_clear(&trial->baseline);
    whole = comparison_load(&trial->baseline, trial->baseline_path, &name, 1, SIZE_MAX, error);
    if (!whole && error->kind != ERROR_INPUT)
        return false;
    for (uint64_t i = 0; whole && i < check->seeds; i++)
        whole = trial_baseline_run(trial, check->scenario.seed + i) != SIZE_MAX;
    if (whole)
        return true;
    comparison_clear(&trial->baseline);
    return !needs_baseline(check) ||
           yaml_refuse(check->entry, error,
                       "%s lacks runs of \"%s\"; add them with --write-baseline",
                       trial->baseline_path, name);
}

static bool check_files(const struct scenario *scenario, struct error *error)
{
    struct experiment experiment = {0};
    bool fine = experiment_open_cluster(&experiment, scenario, error) &&
                (!*scenario->trace || access(scenario->trace, R_OK) == 0 ||
                 experiment_read_trace(&experiment, scenario, stderr, error));

    experiment_clear(&experiment);
    return fine;
}

bool trial_prepare(struct trial *trial, struct error *error)
{
    const struct check *check = trial->check;

    trial->shown_seed = check->scenario.seed;
    trial->judgements = calloc(check->assertion_count, sizeof *trial->judgements);
    if (!trial->judgements)
        return error_no_memory(error);
    if (needs_baseline(check) && !trial->baseline_path && !trial->store_path)
        return yaml_refuse(check->entry, error,
                           "\"%s\" is held against a baseline; name one with --baseline, or make "
                           "one with --write-baseline",
                           check->scenario.name);
    scenario_warn_unused(&check->scenario, stderr);
    return check_files(&check->scenario, error) &&
           (!trial->baseline_path || load_baseline(trial, error));
}

static void measure(struct trial *trial, const struct metrics *metrics, size_t baseline_run)
{
    const struct sheet *sheet = &trial->baseline.sheets[SHEET_METRICS];

    for (size_t i = 0; i < trial->check->assertion_count; i++) {
        const struct assertion *assertion = &trial->check->assertions[i];
        const struct metric *own = metrics_find(metrics, assertion->metric);
        const struct cell *old =
            sheet_cell(sheet, names_find(&sheet->keys, assertion->metric), baseline_run);
        bool zero_if_absent = assertion->kind && assertion->kind->zero_if_absent;

        if (own || zero_if_absent)
            moments_add(&trial->judgements[i].now, own ? own->value : 0);
        if (old->text || zero_if_absent)
            moments_add(&trial->judgements[i].baseline, old->number);
    }
}

static bool examine(struct trial *trial, const struct experiment *experiment, uint64_t seed,
                    struct error *error)
{
    size_t baseline_run = trial_baseline_run(trial, seed);
    const char *digest = comparison_text(&trial->baseline, SHEET_IDENTITY, "digest", baseline_run);
    struct run run = experiment_run(experiment);

    measure(trial, &experiment->metrics, baseline_run);
    snprintf(trial->digest.text, sizeof trial->digest.text, "%016" PRIx64, run.record->digest);
    if (baseline_run == SIZE_MAX || (digest && strcmp(digest, trial->digest.text) == 0) ||
        trial->changed_seeds++ > 0)
        return true;
    trial->shown_seed = seed;
    return divergence_find(trial->baseline_path, trial->baseline.run_ids[baseline_run], &run,
                           &trial->divergence, error);
}

static bool run_seed(struct trial *trial, uint64_t seed, struct error *error)
{
    struct scenario scenario = trial->check->scenario;
    struct experiment experiment = {0};

    scenario.seed = seed;

    bool done = experiment_open_cluster(&experiment, &scenario, error) &&
                experiment_read_trace(&experiment, &scenario, stderr, error) &&
                experiment_simulate(&experiment, &scenario, NULL, error) &&
                examine(trial, &experiment, seed, error) &&
                (!trial->store_path || (scenario_set(&scenario, "db", trial->store_path, error) &&
                                        experiment_store(&experiment, &scenario, error)));
    experiment_clear(&experiment);
    return done;
}

static bool judge_digest(const struct trial *trial, const struct assertion *assertion,
                         struct judgement *judgement)
{
    if (!assertion->against_baseline) {
        snprintf(judgement->evidence, sizeof judgement->evidence, "%s", trial->digest.text);
        return strcmp(trial->digest.text, assertion->digest.text) == 0;
    }
    snprintf(judgement->evidence, sizeof judgement->evidence, "%" PRIu64 " of %" PRIu64 " changed",
             trial->changed_seeds, trial->check->seeds);
    return trial->changed_seeds == 0;
}

/* A metric that is absent fails, or a run that starts no job would meet every bound on waits. */
static bool judge_metric(const struct trial *trial, const struct assertion *assertion,
                         struct judgement *judgement)
{
    const struct metric_kind *kind = assertion->kind;
    double now = judgement->now.mean, baseline = judgement->baseline.mean;
    double bound = assertion_bound(assertion, baseline);
    char *text = judgement->evidence;
    const size_t size = sizeof judgement->evidence;

    if (judgement->now.count < trial->check->seeds ||
        (assertion->against_baseline && judgement->baseline.count < trial->check->seeds)) {
        snprintf(text, size, "%s has no such metric",
                 judgement->now.count < trial->check->seeds ? "a run" : "the baseline");
        return false;
    }

    bool holds = assertion_holds(assertion, now, bound);
    size_t used = (size_t)snprintf(text, size, "%s", metric_figure(kind, now).text);
    if (assertion->against_baseline)
        used += (size_t)snprintf(text + used, size - used, ", was %s",
                                 metric_figure(kind, baseline).text);
    if (!holds)
        snprintf(text + used, size - used, ", %s from the bound",
                 metric_change(kind, now - bound).text);
    return holds;
}

static void judge(const struct trial *trial, const struct assertion *assertion,
                  struct judgement *judgement)
{
    if (assertion->against_baseline && !trial->baseline_path) {
        *judgement = (struct judgement){.standing = STANDING_SKIPPED, .evidence = "no baseline"};
        return;
    }
    judgement->standing =
        (assertion->kind ? judge_metric : judge_digest)(trial, assertion, judgement)
            ? STANDING_PASSED
            : STANDING_FAILED;
}

bool trial_run(struct trial *trial, struct error *error)
{
    const struct check *check = trial->check;

    for (uint64_t i = 0; i < check->seeds; i++)
        if (!run_seed(trial, check->scenario.seed + i, error))
            return false;
    for (size_t i = 0; i < check->assertion_count; i++)
        judge(trial, &check->assertions[i], &trial->judgements[i]);
    if (trial_count(trial, STANDING_FAILED) == 0)
        return true;
    trial->diagnosis = diagnose(trial, error);
    return trial->diagnosis != NULL;
}

size_t trial_count(const struct trial *trial, enum standing standing)
{
    size_t count = 0;

    for (size_t i = 0; i < trial->check->assertion_count; i++)
        count += trial->judgements[i].standing == standing;
    return count;
}

void trial_clear(struct trial *trial)
{
    comparison_clear(&trial->baseline);
    free(trial->judgements);
    free(trial->diagnosis);
}
