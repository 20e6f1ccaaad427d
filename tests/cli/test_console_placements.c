/* Submissions recorded from the real Slurm must get the same nodes and GPUs at the console. */
#include <glob.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "tests/support/console.h"

#define RECORDINGS "tests/data/slurm-placements/"

static const char *line_at(const char *text)
{
    return text_printf("%.*s", (int)strcspn(text, "\n"), text);
}

/* The answers to each submission come after a line that holds "next". */
static const char *commands_for(const char *recording, const char *options)
{
    const char *commands = "";
    unsigned id = 0;

    for (const char *line = recording; *line; line = strchr(line, '\n') + 1) {
        const char *step = line_at(line);

        if (*step != '-') {
            commands = text_printf("%ss%s\n", commands, step);
            continue;
        }
        commands = text_printf("%secho next\nsbatch %s --wrap 'sleep 900' %.*s\n"
                               "scontrol -d show job %u\n",
                               commands, options, (int)strcspn(step, "\t"), step, id + 1);
        id += !strstr(step, "REJECTED");
        if (strstr(step, "PENDING"))
            commands = text_printf("%sscancel %u\n", commands, id);
    }
    return commands;
}

static const char *outcome_of(const char *answer, bool with_indices)
{
    if (!strstr(answer, "Submitted batch job"))
        return "REJECTED";
    if (!strstr(answer, "JobState=RUNNING"))
        return "PENDING";

    const char *outcome = line_at(strstr(answer, " NodeList=") + strlen(" NodeList=")), *last = "";

    for (const char *at = answer; with_indices && (at = strstr(at, "IDX:"));) {
        at += strlen("IDX:");

        const char *indices = text_printf("%.*s", (int)strcspn(at, ")"), at);

        if (strcmp(indices, last) != 0)
            outcome = text_printf("%s%c%s", outcome, *last ? ' ' : '\t', indices);
        last = indices;
    }
    return outcome;
}

/* Returns how many submissions agreed. */
static unsigned replay_recording(const char *path)
{
    const char *recording = text_of_file(path);
    const char *answers =
        type_at_console(text_printf("%.*s/slurm.conf", (int)(strrchr(path, '/') - path), path),
                        text_printf("%.5s", path + strlen(RECORDINGS)),
                        commands_for(recording, strstr(path, ".tsv") ? "" : "--ntasks-per-node=1"))
            .out;
    unsigned agreed = 0;

    for (const char *line = recording; *line; line = strchr(line, '\n') + 1) {
        if (*line != '-')
            continue;
        answers = strstr(answers, "next\n") + 1;

        const char *end = strstr(answers, "next\n"), *recorded = line_at(strchr(line, '\t') + 1);
        const char *outcome =
            outcome_of(end ? text_printf("%.*s", (int)(end - answers), answers) : answers,
                       strchr(recorded, '\t') != NULL);

        if (strcmp(outcome, recorded) == 0)
            agreed++;
        else
            print_message("%s: %s: got %s\n", path, line_at(line), outcome);
    }
    return agreed;
}

static unsigned replay_all(const char *pattern)
{
    glob_t found;
    unsigned agreed = 0;

    assert_int_equal(glob(pattern, 0, NULL, &found), 0);
    for (size_t i = 0; i < found.gl_pathc; i++)
        agreed += replay_recording(found.gl_pathv[i]);
    globfree(&found);
    return agreed;
}

static void even_trees_and_blocks_agree(void **state)
{
    (void)state;
    assert_int_equal(replay_all(RECORDINGS "*/*[0-9].txt"), 992);
}

static void other_shapes_weights_and_named_nodes_agree(void **state)
{
    (void)state;
    /* Of 2,020. The manual names the one that differs. */
    assert_int_equal(replay_all(RECORDINGS "*/*[a-z].txt"), 2019);
}

static void totals_and_ranges_agree(void **state)
{
    (void)state;
    assert_int_equal(replay_all(RECORDINGS "*/*.tsv"), 272);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(even_trees_and_blocks_agree),
        cmocka_unit_test(totals_and_ranges_agree),
        cmocka_unit_test(other_shapes_weights_and_named_nodes_agree),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}
