#include <inttypes.h>

#include "results/db/runs.h"
#include "results/explain/explanation.h"
#include "results/explain/stored.h"
#include "tools/rerun.h"

/* Owns what the explanation points to. */
struct inquiry {
    struct database database;
    struct probe probe;
    struct experiment experiment;
    struct stored_run stored;
    struct error obstacle;
    struct explanation explanation;
};

static bool require_rows(struct inquiry *inquiry)
{
    struct error *error = inquiry->database.error;

    return runs_require_rows(&inquiry->database, inquiry->explanation.run_id) ||
           (error->kind == ERROR_INPUT &&
            error_set(error, ERROR_INPUT,
                      "only the metrics of run %" PRId64
                      " were kept, and it cannot be repeated: %s",
                      inquiry->explanation.run_id, inquiry->obstacle.message));
}

static bool fall_back_on_rows(struct inquiry *inquiry)
{
    struct explanation *explanation = &inquiry->explanation;

    experiment_clear(&inquiry->experiment);
    probe_clear(&inquiry->probe);
    if (!require_rows(inquiry) ||
        !stored_run_read(&inquiry->stored, &inquiry->database, explanation->run_id))
        return false;
    explanation->why_not_replayed = inquiry->obstacle.message;
    explanation->workload = inquiry->stored.workload;
    explanation->record = inquiry->stored.record;
    return explanation->record->attempt_count ||
           error_set(inquiry->database.error, ERROR_INPUT,
                     "run %" PRId64 " has no stored attempts and cannot be repeated: %s",
                     explanation->run_id, inquiry->obstacle.message);
}

static bool gather(struct inquiry *inquiry, const struct arguments *arguments)
{
    struct explanation *explanation = &inquiry->explanation;
    struct database *database = &inquiry->database;

    if (!database_open_to_read(database) ||
        !runs_find(database, cli_value(arguments, "run", NULL), &explanation->run_id) ||
        !database_integer(database, "SELECT end_us FROM stored_runs WHERE run_id = ?",
                          SQL_VALUES(SQL_INTEGER(explanation->run_id)), &inquiry->probe.until_us))
        return false;
    if (!rerun(database, explanation->run_id, arguments, &inquiry->probe, &inquiry->experiment,
               &inquiry->obstacle))
        return fall_back_on_rows(inquiry);
    explanation->workload = inquiry->experiment.workload;
    explanation->record = inquiry->experiment.record;
    return true;
}

static bool explain(struct inquiry *inquiry, struct error *error)
{
    struct explanation *explanation = &inquiry->explanation;
    const char *id = inquiry->probe.job_id;

    explanation->probe = &inquiry->probe;
    explanation->job = id ? probe_find_job(explanation->workload, id) : NO_JOB_INDEX;
    if (id && explanation->job == NO_JOB_INDEX)
        return error_set(error, ERROR_INPUT,
                         "run %" PRId64 " has no job \"%.200s\"; leave out --job to see which "
                         "waited longest",
                         explanation->run_id, id);
    return ((!explanation->why_not_replayed ||
             stored_run_account(&inquiry->stored, explanation->job, &inquiry->probe)) &&
            explanation_name_jobs(explanation)) ||
           error_no_memory(error);
}

static bool run(const struct arguments *arguments, struct error *error)
{
    struct inquiry inquiry = {
        .database = {.path = cli_value(arguments, "db", DEFAULT_DATABASE), .error = error},
        .probe = {.job_id = cli_value(arguments, "job", NULL)},
    };
    bool ok = gather(&inquiry, arguments) && explain(&inquiry, error);

    if (ok && cli_flag(arguments, "json"))
        ok = cli_print_json(explanation_json(&inquiry.explanation), error);
    else if (ok)
        explanation_print(&inquiry.explanation, stdout);
    stored_run_clear(&inquiry.stored);
    experiment_clear(&inquiry.experiment);
    probe_clear(&inquiry.probe);
    database_close(&inquiry.database);
    return ok;
}

static const struct cli_option OPTIONS[] = {
    {"db", "FILE", "The database to read (default " DEFAULT_DATABASE ")"},
    {"run", "RUN", "A run's id or name (default: the latest run)"},
    {"job", "ID", "The job to explain (default: all, summed)"},
    {"plugin", "FILE", "A plugin that the run used, and may run again; may be given twice"},
    {"json", NULL, "Print JSON"},
    {0},
};

const struct verb verb_explain = {
    .name = "explain",
    .summary = "Say why a job waited, as time by cause",
    .operands = "",
    .options = OPTIONS,
    .details =
        "The run is repeated, and the allocator is asked for its reasons. If the run's files\n"
        "are gone or have changed, only what the stored rows prove is shown.",
    .examples = "railsim explain\n"
                "railsim explain --db study.db --run 3 --job 4711",
    .run = run,
};
