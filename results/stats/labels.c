/* A label is the name that the user gave the runs, and then all that sets them apart from the other
 * groups: "before: queue=fcfs load=1.5". */
#include "results/stats/labels.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

#include "input/path.h"

/* How a setting appears in the labels. */
struct showing {
    bool shown;
    size_t folder_length; /* of what its paths share, where files' names alone would not differ */
    bool with_edition;    /* a file was read in several states */
    struct names editions;
};

struct labeller {
    struct groups *groups;
    const struct sheet *settings;
    struct showing *showings; /* by key */
    bool with_names, with_model;
};

static size_t first_run(const struct labeller *labeller, size_t group)
{
    return labeller->groups->items[group].members[0].run;
}

static const char *setting_of(const struct labeller *labeller, uint32_t key, size_t group)
{
    return sheet_cell(labeller->settings, key, first_run(labeller, group))->text;
}

/* The hashes of the files that the setting names. NULL if it names none. */
static const char *edition_of(const struct labeller *labeller, uint32_t key, size_t group)
{
    return comparison_text(labeller->groups->comparison, SHEET_INPUTS,
                           names_text(&labeller->settings->keys, key), first_run(labeller, group));
}

static bool add_text(struct names *names, const char *text)
{
    uint32_t number;

    return names_add(names, text, strlen(text), &number);
}

/* Up to and with the last slash that both have in the same place. */
static size_t shared_folder_length(const char *path, const char *other, size_t most)
{
    size_t length = 0;

    for (size_t at = 0; at < most && path[at] && path[at] == other[at]; at++)
        length = path[at] == '/' ? at + 1 : length;
    return length;
}

/* A key that some groups lack, and that has its default in the rest, merely follows from another:
 * plan.depth from queue, for one. */
static bool survey_setting(const struct labeller *labeller, uint32_t key)
{
    const char *name = names_text(&labeller->settings->keys, key), *first_path = NULL;
    struct showing *showing = &labeller->showings[key];
    struct names values = {0}, file_names = {0};
    size_t shared = SIZE_MAX;
    bool lacked = false, done = true;

    for (size_t group = 0; done && group < labeller->groups->count; group++) {
        const char *value = setting_of(labeller, key, group);
        const char *edition = edition_of(labeller, key, group);

        lacked |= !value;
        if (!value)
            continue;
        if (*value == '/') {
            first_path = first_path ? first_path : value;
            shared = shared_folder_length(first_path, value, shared);
        }
        showing->with_edition |=
            edition && names_find(&values, value) && !names_find(&showing->editions, edition);
        done = add_text(&values, value) && add_text(&file_names, path_base_name(value)) &&
               (!edition || add_text(&showing->editions, edition));
    }
    showing->shown = values.count > 1 ||
                     (values.count == 1 && lacked &&
                      !labeller->groups->comparison->is_default(name, names_text(&values, 1)));
    /* A file that has only moved is no difference. */
    if (strcmp(name, "seed") == 0 ||
        (!lacked && file_names.count == 1 && showing->editions.count == 1))
        showing->shown = false;
    showing->folder_length = first_path && file_names.count < values.count ? shared : 0;
    names_clear(&values);
    names_clear(&file_names);
    return done;
}

static void write_differences(FILE *out, const struct labeller *labeller, size_t group)
{
    for (uint32_t key = 1; key <= labeller->settings->keys.count; key++) {
        const struct showing *showing = &labeller->showings[key];
        const char *name = names_text(&labeller->settings->keys, key);
        const char *value = setting_of(labeller, key, group);
        const char *edition = edition_of(labeller, key, group);

        if (value && *value == '/')
            value = showing->folder_length ? value + showing->folder_length : path_base_name(value);
        if (value && showing->shown)
            fprintf(out, " %s=%s", name, value);
        if (value && edition && showing->with_edition)
            fprintf(out, " %s.edition=%" PRIu32, name, names_find(&showing->editions, edition));
    }
    if (labeller->with_model)
        fprintf(out, " model=%s",
                comparison_text(labeller->groups->comparison, SHEET_IDENTITY, "model",
                                first_run(labeller, group)));
}

static bool write_label(const struct labeller *labeller, size_t index, bool with_id)
{
    const struct comparison *comparison = labeller->groups->comparison;
    struct group *group = &labeller->groups->items[index];
    size_t run = first_run(labeller, index), length;
    struct given_name given = comparison_given_name(comparison, run);
    const char *name = comparison_text(comparison, SHEET_IDENTITY, "name", run);
    char *differences = NULL;
    FILE *out = open_memstream(&differences, &length);

    if (!out)
        return false;
    write_differences(out, labeller, index);
    free(group->label);
    group->label = NULL;
    if (fclose(out) != 0 || !(out = open_memstream(&group->label, &length))) {
        free(differences);
        return false;
    }
    if (!*differences)
        fputs(*given.text ? given.text : name ? name : "", out);
    else if (*given.text && labeller->with_names)
        group->differences_at = (size_t)fprintf(out, "%s: ", given.text);
    fputs(differences + (*differences == ' '), out);
    if (with_id)
        fprintf(out, " (run %" PRId64 ")", comparison->run_ids[run]);
    free(differences);
    return fclose(out) == 0;
}

static bool names_differ(const struct labeller *labeller)
{
    const struct comparison *comparison = labeller->groups->comparison;

    for (size_t group = 1; group < labeller->groups->count; group++)
        if (strcmp(comparison_given_name(comparison, first_run(labeller, 0)).text,
                   comparison_given_name(comparison, first_run(labeller, group)).text) != 0)
            return true;
    return false;
}

/* A label that is taken gains the id of a run. */
static bool write_labels(const struct labeller *labeller)
{
    struct names taken = {0};
    bool done = true;

    for (size_t i = 0; done && i < labeller->groups->count; i++) {
        const struct group *group = &labeller->groups->items[i];

        done = write_label(labeller, i, false) &&
               (!names_find(&taken, group->label) || write_label(labeller, i, true)) &&
               add_text(&taken, group->label);
    }
    names_clear(&taken);
    return done;
}

bool labels_assign(struct groups *groups)
{
    const struct sheet *identity = &groups->comparison->sheets[SHEET_IDENTITY];
    const struct sheet *settings = &groups->comparison->sheets[SHEET_SETTINGS];
    struct labeller labeller = {
        .groups = groups,
        .settings = settings,
        .showings = calloc(settings->keys.count + 1, sizeof *labeller.showings),
        .with_model = sheet_differs(identity, names_find(&identity->keys, "model")),
    };
    bool done = true;

    if (!labeller.showings)
        return false;
    labeller.with_names = names_differ(&labeller);
    for (uint32_t key = 1; done && key <= settings->keys.count; key++)
        done = survey_setting(&labeller, key);
    done = done && write_labels(&labeller);
    for (uint32_t key = 1; key <= settings->keys.count; key++)
        names_clear(&labeller.showings[key].editions);
    free(labeller.showings);
    return done;
}
