#include <inttypes.h>

#include "input/journal/player.h"
#include "input/units.h"
#include "tools/policy/permitted.h"

static void print_side(const char *label, const json_t *line)
{
    printf("  %s: ", label);
    if (json_dumpf(line, stdout, JSON_COMPACT | JSON_ENSURE_ASCII) != 0)
        printf("no further decision");
    putchar('\n');
}

static void print_count(uint64_t count, const char *noun, const char *plural_end, const char *after)
{
    printf("%s %s%s%s", format_count(count).text, noun, count == 1 ? "" : plural_end, after);
}

static void print_totals(const struct replay_totals *totals)
{
    if (totals->differing_line) {
        printf("Line %" PRId64 " differs, after ", totals->differing_line);
        print_count(totals->decisions, "decision", "s", " that agreed.\n");
        print_side("recorded", totals->recorded);
        print_side("replayed", totals->replayed);
        if (totals->other_revision)
            puts("Another revision of the rules wrote this journal, so a correction may be the "
                 "cause.\nThe release that wrote it can tell.");
        return;
    }
    printf("No decision differs: ");
    print_count(totals->decisions, "decision", "s", " from ");
    print_count(totals->events, "event", "s", " and ");
    print_count(totals->passes, "pass", "es", ", in ");
    print_count(totals->sections, "section", "s", ".\n");
    if (totals->wakes_on_grid)
        print_count(totals->wakes_on_grid, "pass", "es",
                    " asked to wake at another time: the release that wrote this journal looked "
                    "for victims on a grid of the clock.\n");
    if (totals->cut_sections)
        print_count(totals->cut_sections, "section", "s",
                    " had no end line: the driver was killed, or is still running.\n");
}

static json_t *totals_as_json(const struct replay_totals *totals)
{
    json_t *difference = totals->differing_line
                             ? json_pack("{sIsO?sO?}", "line", (json_int_t)totals->differing_line,
                                         "recorded", totals->recorded, "replayed", totals->replayed)
                             : json_null();

    return json_pack("{sIsIsIsIsIso}", "sections", (json_int_t)totals->sections, "events",
                     (json_int_t)totals->events, "passes", (json_int_t)totals->passes, "decisions",
                     (json_int_t)totals->decisions, "torn_lines", (json_int_t)totals->torn_count,
                     "difference", difference);
}

static bool replay(const struct arguments *arguments, struct error *error)
{
    const char *path = arguments->operands[0];
    struct replay_totals totals = {0};
    struct permitted permitted = {0};
    bool ok = permitted_open(&permitted, arguments, error) &&
              journal_replay(path, permitted_loader(&permitted), &totals, error);

    permitted_close(&permitted);
    if (ok && totals.torn_count)
        (void)fprintf(stderr,
                      "%s:%" PRId64 ": this line is torn, as by a crash, and is left out (%" PRIu64
                      " in all)\n",
                      path, totals.first_torn_line, totals.torn_count);
    if (ok && cli_flag(arguments, "json"))
        ok = cli_print_json(totals_as_json(&totals), error);
    else if (ok)
        print_totals(&totals);
    json_decref(totals.recorded);
    json_decref(totals.replayed);
    return ok && (!totals.differing_line ||
                  error_set(error, ERROR_REFUSED, "%s:%" PRId64 ": the core answers otherwise",
                            path, totals.differing_line));
}

static const struct cli_option OPTIONS[] = {
    {"json", NULL, "Print the counts and the first difference as JSON"},
    {"plugin", "FILE", PLUGIN_OPTION_HELP},
    {0},
};

const struct verb verb_replay = {
    .name = "replay",
    .summary = "Check that a fresh core makes every decision of a journal",
    .operands = "JOURNAL",
    .min_operands = 1,
    .max_operands = 1,
    .options = OPTIONS,
    .details = "The exit status is 1 if a decision differs. To run a journal's jobs under another\n"
               "policy, give it to railsim run --trace. See docs/library.md.",
    .examples = "railsim run --journal week.jsonl.zst\n"
                "railsim replay week.jsonl.zst",
    .run = replay,
};
