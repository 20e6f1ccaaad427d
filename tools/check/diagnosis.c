#include "tools/check/diagnosis.h"

#include <inttypes.h>

#include "core/array.h"
#include "input/path.h"
#include "results/markup.h"
#include "tools/scenario/settings.h"
#include "tools/scenario/values.h"

static void write_line(FILE *out, const char *lead, const char *text)
{
    fputs(lead, out);
    write_plain(out, text);
    fputc('\n', out);
}

/* A file that has merely moved with its folder is no change. */
static bool write_changed_settings(FILE *out, const struct trial *trial, size_t baseline_run,
                                   struct error *error)
{
    struct settings settings;
    bool resolved = settings_resolve(&trial->check->scenario, &settings, error);

    for (size_t i = 0; resolved && i < settings.count; i++) {
        const char *key = settings.items[i].key, *now = path_base_name(settings.items[i].value);
        const char *was = comparison_text(&trial->baseline, SHEET_SETTINGS, key, baseline_run);

        if (!was || strcmp(key, "seed") == 0 || strcmp(path_base_name(was), now) == 0)
            continue;
        fprintf(out, "The setting %s was ", key);
        write_plain(out, path_base_name(was));
        write_line(out, " in the baseline, and is now ", now);
    }
    settings_clear(&settings);
    return resolved;
}

static void write_divergence(FILE *out, const struct trial *trial)
{
    if (trial->tally->changed_seeds == 0) {
        fputs("Every decision is the baseline's.\n", out);
    } else if (!trial->tally->divergence.found) {
        fprintf(out,
                "With seed %" PRIu64 " every start is the baseline's; a rejection, a stop or a "
                "release differs.\n",
                trial->tally->shown_seed);
    } else {
        fprintf(out, "The first decision that differs, with seed %" PRIu64 ":\n",
                trial->tally->shown_seed);
        write_line(out, "  baseline: ", trial->tally->divergence.stored);
        write_line(out, "  now:      ", trial->tally->divergence.now);
    }
}

static void write_commands(FILE *out, const struct trial *trial)
{
    struct scenario scenario = trial->check->scenario;

    fputs("To repeat the check, and to store that run for a closer look:\n  railsim check ", out);
    write_shell_word(out, trial->check->entry->file);
    fputs(" --only ", out);
    write_shell_word(out, scenario.name);
    if (trial->baseline_path || trial->store_path) {
        fputs(" --baseline ", out);
        write_shell_word(out, trial->baseline_path ? trial->baseline_path : trial->store_path);
    }
    fputs("\n  railsim run", out);
    scenario.seed = trial->tally->shown_seed;
    for (const struct key *key = keys; key < keys + key_count; key++) {
        bool chosen = (scenario.queue_chosen && strcmp(key->name, "queue") == 0) ||
                      (scenario.placement_chosen && strcmp(key->name, "placement") == 0);

        if (key->bookkeeping || !key_applies(key, &scenario) ||
            (value_is_default(key, &scenario) && !chosen))
            continue;
        if (key->option.name)
            fprintf(out, " --%s ", key->option.name);
        else
            fprintf(out, " --set %s=", key->name);
        write_shell_word(out, value_format(key, &scenario).text);
    }
    fputc('\n', out);
}

char *diagnose(const struct trial *trial, struct error *error)
{
    size_t baseline_run = trial_baseline_run(trial, trial->tally->shown_seed), length;
    char *text = NULL;
    FILE *out = open_memstream(&text, &length);
    bool done = true;

    if (!out) {
        error_no_memory(error);
        return NULL;
    }
    if (trial->breakdown.kind != ERROR_NONE) {
        fprintf(out, "The run with seed %" PRIu64, trial->tally->shown_seed);
        write_line(out, " did not finish: ", trial->breakdown.message);
    } else if (baseline_run != SIZE_MAX) {
        done = write_changed_settings(out, trial, baseline_run, error);
        write_divergence(out, trial);
    }
    write_commands(out, trial);
    if ((fclose(out) == 0 || error_no_memory(error)) && done)
        return text;
    free(text);
    return NULL;
}
