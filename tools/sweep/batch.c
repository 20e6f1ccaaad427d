#include "tools/sweep/batch.h"

#include <inttypes.h>

#include "core/array.h"
#include "input/units.h"
#include "results/db/runs.h"
#include "tools/scenario/settings.h"
#include "tools/scenario/values.h"
#include "tools/sweep/pool.h"

enum { DEFAULT_SEEDS = 5 };

struct read_trace {
    struct scenario read_for;
    struct workload *workload;
};

struct task {
    uint64_t identity;
    struct workload *trace; /* NULL for the generator */
};

/* One call of batch_run. Its arrays count from the set's first run. */
struct batch_call {
    struct batch *batch;
    const struct run_set *set;
    char db[PATH_MAX];
    struct task *tasks;
    int64_t *run_ids;
    int64_t last_run_id;
    size_t *pending;
    size_t pending_count, done, failed;
    enum error_kind worst;
};

bool batch_open(struct batch *batch, const struct arguments *arguments, struct error *error)
{
    *batch = (struct batch){.seed_count = DEFAULT_SEEDS,
                            .worker_count = pool_usable_cores(),
                            .keeps_rows = cli_flag(arguments, "rows"),
                            .activity = "Simulating",
                            .notices.progress = progress_start(stderr)};
    return cli_count(arguments, "seeds", BATCH_MAX_RUNS, &batch->seed_count, error) &&
           cli_count(arguments, "jobs", POOL_MAX_WORKERS, &batch->worker_count, error);
}

void batch_close(struct batch *batch)
{
    for (size_t i = 0; i < batch->trace_count; i++)
        workload_destroy(batch->traces[i].workload);
    free(batch->traces);
    notices_clear(&batch->notices);
}

bool batch_check_seeds(const struct batch *batch, const struct scenario *scenario,
                       struct error *error)
{
    return scenario->seed <= INT64_MAX - (batch->seed_count - 1) ||
           error_set(error, ERROR_INPUT, "there are not %zu seeds from this one up; lower --seed",
                     batch->seed_count);
}

/* Guessed estimates and random placement do not count, since many rules are deaf to them. Nor does
 * a file of failures, which may only list them. */
bool scenario_needs_shaking(const struct scenario *scenario)
{
    struct error unused;
    bool draws_failures = scenario_has_failures(scenario) &&
                          !value_is_path(key_find("failures", &unused), scenario->failures);

    return *scenario->trace && !scenario->jitter_chosen && !draws_failures;
}

void batch_print_tally(FILE *out, const struct batch *batch, const struct scenario *base,
                       bool shaken)
{
    fprintf(out, "Runs in %s: %s new, %s there already%s.\n", base->db,
            format_count(batch->ran).text, format_count(batch->reused).text,
            batch->keeps_rows ? "" : "; --rows keeps their jobs too");
    if (shaken)
        fprintf(out, "So that the seeds differ, they move each arrival a little: --jitter %s.\n",
                format_exact_duration(SHAKE_US).text);
}

void run_name_add(struct scenario *scenario, const char *key, const char *value)
{
    size_t used = strlen(scenario->name), room = sizeof scenario->name - used;

    if ((size_t)snprintf(scenario->name + used, room, "%s%s=%s", used ? " " : "", key, value) >=
        room)
        scenario->name[used] = '\0';
}

void run_name_add_seed(struct scenario *scenario)
{
    struct short_text seed;

    snprintf(seed.text, sizeof seed.text, "%" PRIu64, scenario->seed);
    if (*scenario->name)
        run_name_add(scenario, "seed", seed.text);
}

static void scenario_at(const struct batch_call *call, size_t index, struct scenario *scenario)
{
    call->set->scenario_of(call->set->context, call->set->first + index, scenario);
}

static bool lend_trace(struct batch *batch, struct experiment *experiment,
                       const struct scenario *scenario, FILE *warnings, struct error *error)
{
    for (size_t i = 0; i < batch->trace_count; i++) {
        const struct scenario *earlier = &batch->traces[i].read_for;

        if (strcmp(earlier->trace, scenario->trace) != 0)
            continue;
        if (strcmp(earlier->columns, scenario->columns) == 0 &&
            strcmp(earlier->timezone, scenario->timezone) == 0) {
            experiment->workload = batch->traces[i].workload;
            return true;
        }
        if (strcmp(scenario->trace, "-") == 0)
            return error_set(
                error, ERROR_INPUT,
                "standard input can be read in one way only; save the trace to a file");
    }
    if (!ARRAY_RESERVE(batch->traces, batch->trace_capacity, batch->trace_count + 1))
        return error_no_memory(error);
    if (!experiment_read_trace(experiment, scenario, warnings, error))
        return false;
    batch->traces[batch->trace_count++] = (struct read_trace){*scenario, experiment->workload};
    return true;
}

/* The run at `index`, and those of its variant after it. */
static bool identify_variant(struct batch_call *call, size_t index, FILE *warnings,
                             struct error *error)
{
    struct experiment experiment = {.cluster_warnings = warnings};
    struct scenario scenario;

    scenario_at(call, index, &scenario);

    bool ok = experiment_open_cluster(&experiment, &scenario, error) &&
              lend_trace(call->batch, &experiment, &scenario, warnings, error);
    for (; ok && index < call->set->count; index += call->set->variant_count) {
        scenario_at(call, index, &scenario);
        call->tasks[index].trace = experiment.workload;
        ok = experiment_identify(&experiment, &scenario, &call->tasks[index].identity, error);
    }
    experiment.workload = NULL;
    experiment_clear(&experiment);
    return ok;
}

static bool identify_runs(struct batch_call *call, struct error *error)
{
    bool ok = true;

    for (size_t i = 0; ok && i < call->set->variant_count && i < call->set->count; i++) {
        char *text = NULL;
        size_t length;
        FILE *warnings = open_memstream(&text, &length);

        if (!warnings)
            return error_no_memory(error);
        ok = identify_variant(call, i, warnings, error);
        if (fclose(warnings) == 0)
            notices_show(&call->batch->notices, text);
        free(text);
    }
    return ok;
}

static bool find_stored_runs(struct batch_call *call, struct error *error)
{
    struct database database = {.path = call->db, .error = error};
    bool empty;
    bool ok = database_open_if_any(&database, &empty);

    if (ok && !empty)
        ok = database_execute(&database, "BEGIN", NULL) &&
             database_integer(&database, "SELECT max(run_id) FROM stored_runs", NULL,
                              &call->last_run_id);
    for (size_t i = 0; ok && !empty && i < call->set->count; i++)
        ok = runs_find_identical(&database, call->tasks[i].identity, call->batch->keeps_rows,
                                 &call->run_ids[i]);
    database_close(&database);
    return ok;
}

/* Variants come to one run where a key that is varied has no effect under another's value. */
static bool list_pending(struct batch_call *call, struct error *error)
{
    struct names seen = {0};
    bool ok = true;

    for (size_t i = 0; ok && i < call->set->count; i++) {
        struct short_text identity = format_count(call->tasks[i].identity);
        uint32_t known = seen.count, number;

        ok = names_add(&seen, identity.text, strlen(identity.text), &number);
        if (seen.count > known && call->run_ids[i] == 0)
            call->pending[call->pending_count++] = i;
    }
    names_clear(&seen);
    return ok || error_no_memory(error);
}

/* Ids follow the order of the runs, and not the order in which they happen to finish. */
static bool work(void *context, size_t task, struct error *error)
{
    const struct batch_call *call = context;
    size_t index = call->pending[task];
    struct scenario scenario;
    struct experiment experiment = {
        .workload = call->tasks[index].trace,
        .keeping = {.metrics_only = !call->batch->keeps_rows,
                    .once = true,
                    .run_id = call->last_run_id + 1 + (int64_t)task},
    };
    uint64_t identity;

    scenario_at(call, index, &scenario);
    if (!experiment_open_cluster(&experiment, &scenario, error) ||
        !experiment_identify(&experiment, &scenario, &identity, error))
        return false;
    if (identity != call->tasks[index].identity)
        return error_set(error, ERROR_INPUT, "one of its files has changed since the work began");
    if (!experiment_simulate(&experiment, &scenario, NULL, error))
        return false;
    if (experiment.guessed_estimates > 0)
        fputs("Rounded guesses stand in for time limits; see --estimates.\n", stderr);
    /* The process ends here, and all that it holds with it. */
    return experiment_store(&experiment, &scenario, error);
}

static void finished(void *context, size_t task, const char *warnings, const struct error *failure)
{
    struct batch_call *call = context;
    struct notices *notices = &call->batch->notices;

    notices_show(notices, warnings);
    if (failure) {
        struct scenario scenario;

        scenario_at(call, call->pending[task], &scenario);
        progress_erase(&notices->progress);
        fprintf(stderr, "railsim: run \"%s\" failed: %s\n", settings_run_name(&scenario).text,
                failure->message);
        call->failed++;
        call->worst = failure->kind > call->worst ? failure->kind : call->worst;
    }
    progress_count(&notices->progress, call->batch->activity, ++call->done, call->pending_count,
                   "runs");
}

static bool run_pending(struct batch_call *call, struct error *error)
{
    struct batch *batch = call->batch;
    struct pool pool = {call->pending_count, batch->worker_count, work, finished, call};

    if (call->pending_count > 0 && !(store_check_writable(call->db, error) &&
                                     pool_run(&pool, error) && find_stored_runs(call, error)))
        return false;
    batch->ran += call->pending_count - call->failed;
    batch->reused += call->set->count - call->pending_count;
    batch->failed += call->failed;
    return call->failed == 0 ||
           error_set(error, call->worst, "%zu of %zu runs failed%s", call->failed, call->set->count,
                     call->failed < call->set->count
                         ? "; the others are stored, and the same command tries these again"
                         : "");
}

bool batch_check_files(struct batch *batch, const struct run_set *set, struct error *error)
{
    struct batch_call call = {
        .batch = batch, .set = set, .tasks = calloc(set->count, sizeof *call.tasks)};
    bool ok = call.tasks ? identify_runs(&call, error) : error_no_memory(error);

    free(call.tasks);
    return ok;
}

bool batch_run(struct batch *batch, const struct run_set *set, int64_t *run_ids,
               struct error *error)
{
    struct batch_call call = {.batch = batch,
                              .set = set,
                              .tasks = calloc(set->count, sizeof *call.tasks),
                              .run_ids = run_ids,
                              .pending = calloc(set->count, sizeof *call.pending)};
    struct scenario first;
    bool ok = call.tasks && call.pending;

    scenario_at(&call, 0, &first);
    memcpy(call.db, first.db, sizeof call.db);
    memset(run_ids, 0, set->count * sizeof *run_ids);
    if (ok)
        ok = identify_runs(&call, error) && find_stored_runs(&call, error) &&
             list_pending(&call, error) && run_pending(&call, error);
    else
        error_no_memory(error);
    progress_erase(&batch->notices.progress);
    free(call.tasks);
    free(call.pending);
    return ok;
}
