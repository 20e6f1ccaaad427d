#include "results/merge.h"
#include "input/units.h"
#include "results/store.h"
#include "tools/cli.h"

static bool run(const struct arguments *arguments, struct error *error)
{
    const char *target = cli_value(arguments, "db", DEFAULT_DATABASE);
    struct merge_tally tally;

    if (!store_check_writable(target, error) ||
        !merge_databases(target, arguments->operands, arguments->operand_count, false, &tally,
                         error))
        return false;
    if (tally.empty_files > 0)
        fprintf(stderr,
                "railsim: warning: %zu of the files held no run; were their tasks cut short?\n",
                tally.empty_files);
    if (cli_flag(arguments, "json"))
        return cli_print_json(json_pack("{sIsI}", "added", (json_int_t)tally.added, "present",
                                        (json_int_t)tally.present),
                              error);
    printf("Runs added to %s: %s. There already: %s.\n", target, format_count(tally.added).text,
           format_count(tally.present).text);
    return true;
}

static const struct cli_option OPTIONS[] = {
    {"db", "FILE", "The database to which the runs are added (default " DEFAULT_DATABASE ")"},
    {"json", NULL, "Print how many runs were added, and how many were there, as JSON"},
    {0},
};

const struct verb verb_merge = {
    .name = "merge",
    .summary = "Add the runs of other databases to one",
    .operands = "FILE...",
    .min_operands = 1,
    .max_operands = SIZE_MAX,
    .options = OPTIONS,
    .details = "Runs get new ids. One that is there already is left out, so it is safe to merge\n"
               "again, also while tasks are still running.",
    .examples = "railsim merge study.db.parts/*.db --db study.db",
    .run = run,
};
