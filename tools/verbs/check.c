#include <stdlib.h>
#include <string.h>

#include "core/array.h"
#include "input/path.h"
#include "input/spelling.h"
#include "tools/check/reports.h"
#include "tools/whole_file.h"

struct gate {
    const struct arguments *arguments;
    struct suite suite;
    struct trial *trials;
    size_t count;
    struct whole_file files[REPORT_FORMAT_COUNT];
};

static bool refuse_only(const struct suite *suite, const char *only, struct error *error)
{
    const char **names = calloc(suite->count, sizeof *names);

    if (!names)
        return error_no_memory(error);
    for (size_t i = 0; i < suite->count; i++)
        names[i] = suite->checks[i].scenario.name;
    error_set(error, ERROR_INPUT, "--only: no check is called \"%s\"; %s", only,
              spelling_advice(only, names, suite->count).text);
    free((void *)names);
    return false;
}

static bool prepare(struct gate *gate, struct error *error)
{
    const char *only = cli_value(gate->arguments, "only", NULL);
    const char *baseline = cli_value(gate->arguments, "baseline", NULL);
    const char *store = cli_value(gate->arguments, "write-baseline", NULL);

    gate->trials = calloc(gate->suite.count, sizeof *gate->trials);
    if (!gate->trials)
        return error_no_memory(error);
    if (store && !store_check_writable(store, error))
        return false;
    for (size_t i = 0; i < gate->suite.count; i++) {
        const struct check *check = &gate->suite.checks[i];

        if (only && strcmp(only, check->scenario.name) != 0)
            continue;
        gate->trials[gate->count] =
            (struct trial){.check = check, .baseline_path = baseline, .store_path = store};
        if (!trial_prepare(&gate->trials[gate->count++], error))
            return false;
    }
    return gate->count > 0 || refuse_only(&gate->suite, only, error);
}

static bool is_needed(const struct gate *gate, const char *path)
{
    static const char *const DATABASES[] = {"baseline", "write-baseline"};

    for (size_t i = 0; i < LENGTH_OF(DATABASES); i++)
        if (is_same_file(path, cli_value(gate->arguments, DATABASES[i], "")))
            return true;
    for (size_t i = 0; i < gate->suite.count; i++)
        if (scenario_names_file(&gate->suite.checks[i].scenario, path))
            return true;
    return is_same_file(path, gate->arguments->operands[0]) || is_database(path);
}

static const char *report_path(const struct gate *gate, size_t format, const char *otherwise)
{
    return cli_value(gate->arguments, REPORT_FORMATS[format].option, otherwise);
}

/* Before the work, so that none is wasted on a file that cannot be written. */
static bool open_reports(struct gate *gate, struct error *error)
{
    for (size_t i = 0; i < REPORT_FORMAT_COUNT; i++) {
        const char *path = report_path(gate, i, NULL);

        if (!path)
            continue;
        if (!*path || strcmp(path, "-") == 0)
            return error_set(error, ERROR_INPUT, "--%s needs the name of a file, or /dev/stdout",
                             REPORT_FORMATS[i].option);
        if (is_needed(gate, path) || (i > 0 && is_same_file(path, report_path(gate, i - 1, ""))))
            return error_set(error, ERROR_INPUT, "--%s would overwrite %s; name another file",
                             REPORT_FORMATS[i].option, path);
        if (!whole_file_open(&gate->files[i], path, error))
            return false;
    }
    return true;
}

static bool run_trials(struct gate *gate, struct error *error)
{
    for (size_t i = 0; i < gate->count; i++) {
        if (!trial_run(&gate->trials[i], error))
            return false;
        trial_print(stdout, &gate->trials[i]);
        (void)fflush(stdout);
    }
    return true;
}

static bool finish_reports(struct gate *gate, struct error *error)
{
    for (size_t i = 0; i < REPORT_FORMAT_COUNT; i++) {
        if (!gate->files[i].stream)
            continue;
        REPORT_FORMATS[i].print(gate->files[i].stream, gate->trials, gate->count);
        if (!whole_file_finish(&gate->files[i], error))
            return false;
    }
    return true;
}

static bool write_error(const struct report_format *format, const char *path, const char *message)
{
    struct whole_file file;
    struct error unused;

    if (!whole_file_open(&file, path, &unused))
        return false;
    format->print_error(file.stream, message);
    return whole_file_finish(&file, &unused);
}

/* An earlier run's report must not pass for this one's. Nothing else is replaced, since a suite
 * that could not be read does not tell which files are its inputs. */
static void report_error(struct gate *gate, const char *message)
{
    for (size_t i = 0; i < REPORT_FORMAT_COUNT; i++) {
        const char *path = report_path(gate, i, "");

        whole_file_abandon(&gate->files[i]);
        if (file_begins_with(path, REPORT_FORMATS[i].opening) &&
            !write_error(&REPORT_FORMATS[i], path, message))
            fprintf(stderr, "railsim: warning: %s is still an earlier run's report\n", path);
    }
}

static bool conclude(const struct gate *gate, struct error *error)
{
    struct score score = score_of(gate->trials, gate->count);

    putchar('\n');
    score_print(stdout, score);
    return score.failed == 0 ||
           error_set(error, ERROR_REFUSED, "%s does not hold", gate->arguments->operands[0]);
}

static bool run(const struct arguments *arguments, struct error *error)
{
    struct gate gate = {.arguments = arguments};
    bool finished = suite_read(&gate.suite, arguments->operands[0], error) &&
                    prepare(&gate, error) && open_reports(&gate, error) &&
                    run_trials(&gate, error) && finish_reports(&gate, error);
    bool passed = finished && conclude(&gate, error);

    if (!finished)
        report_error(&gate, error->message);
    for (size_t i = 0; i < gate.count; i++)
        trial_clear(&gate.trials[i]);
    free(gate.trials);
    suite_clear(&gate.suite);
    return passed;
}

static const struct cli_option OPTIONS[] = {
    {"baseline", "FILE", "The database that \"baseline\" means in an assertion"},
    {"write-baseline", "FILE", "Add the runs to this database, to serve as a baseline"},
    {"only", "NAME", "Run just this check"},
    {"junit", "FILE", "Write the results as JUnit XML"},
    {"markdown", "FILE", "Write a summary in Markdown"},
    {0},
};

const struct verb verb_check = {
    .name = "check",
    .summary = "Run a suite of scenarios, and fail if an assertion does",
    .operands = "SUITE.yaml",
    .min_operands = 1,
    .max_operands = 1,
    .options = OPTIONS,
    .details = "A suite looks like this:\n\n"
               "  checks:\n"
               "    - name: busy\n"
               "      scenario: {load: 1.2}\n"
               "      assert:\n"
               "        - pass_rate >= 90%\n"
               "        - wait_p95_s <= baseline + 10%\n\n"
               "The exit status is 1 if any assertion fails.",
    .examples = "railsim check suite.yaml --write-baseline main.db\n"
                "railsim check suite.yaml --baseline main.db --junit check.xml",
    .run = run,
};
