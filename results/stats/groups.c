#include "results/stats/groups.h"

#include <inttypes.h>

#include "core/array.h"
#include "input/units.h"
#include "results/catalogue.h"

static size_t first_run(const struct group *group)
{
    return group->members[0].run;
}

static bool is_seed(const struct sheet *settings, uint32_t key)
{
    return strcmp(names_text(&settings->keys, key), "seed") == 0;
}

static void write_cells(FILE *out, const struct sheet *sheet, size_t run, const char *but)
{
    for (uint32_t key = 1; key <= sheet->keys.count; key++) {
        const char *text = sheet_cell(sheet, key, run)->text;

        if (text && strcmp(names_text(&sheet->keys, key), but) != 0)
            fprintf(out, "%" PRIu32 ":%zu:%s", key, strlen(text), text);
    }
    fputc('\n', out);
}

/* Numbers all that must agree within a group. A generated trace follows from the seed. */
static bool find_kind(const struct comparison *comparison, size_t run, struct names *kinds,
                      uint32_t *kind)
{
    bool generated = !comparison_text(comparison, SHEET_SETTINGS, "trace", run);
    const char *version = comparison_text(comparison, SHEET_IDENTITY, "version", run);
    char *text = NULL;
    size_t length;
    FILE *out = open_memstream(&text, &length);

    if (!out)
        return false;
    write_cells(out, &comparison->sheets[SHEET_SETTINGS], run, "seed");
    write_cells(out, &comparison->sheets[SHEET_INPUTS], run, generated ? "trace" : "");
    fputs(version ? version : "", out);

    bool found = fclose(out) == 0 && names_add(kinds, text, length, kind);
    free(text);
    return found;
}

static size_t position_of(const struct group *group, uint64_t seed)
{
    size_t low = 0, high = group->count;

    while (low < high) {
        size_t middle = low + (high - low) / 2;

        if (group->members[middle].seed < seed)
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

const struct member *group_member(const struct group *group, uint64_t seed)
{
    size_t at = position_of(group, seed);

    return at < group->count && group->members[at].seed == seed ? &group->members[at] : NULL;
}

static bool add_member(struct group *group, struct member member)
{
    size_t at = position_of(group, member.seed);

    if (!ARRAY_RESERVE(group->members, group->capacity, group->count + 1))
        return false;
    memmove(group->members + at + 1, group->members + at, (group->count++ - at) * sizeof member);
    group->members[at] = member;
    return true;
}

/* `latest` is 1 + the index of the newest group of the run's kind, or 0. */
static bool place_run(struct groups *groups, size_t run, size_t *latest)
{
    const struct comparison *comparison = groups->comparison;
    const char *seed = comparison_text(comparison, SHEET_SETTINGS, "seed", run);
    struct member member = {.run = run};

    if (!seed || !parse_count(seed, UINT64_MAX, &member.seed))
        member.seed = 1;
    if (*latest) {
        struct group *group = &groups->items[*latest - 1];
        const struct member *twin = group_member(group, member.seed);

        if (!twin)
            return add_member(group, member);
        if (comparison_agree(comparison, SHEET_IDENTITY, "digest", twin->run, run)) {
            group->members[twin - group->members] = member;
            groups->repeats++;
            return true;
        }
    }
    if (!ARRAY_RESERVE(groups->items, groups->capacity, groups->count + 1))
        return false;
    groups->items[groups->count] = (struct group){0};
    *latest = ++groups->count;
    return add_member(&groups->items[*latest - 1], member);
}

static bool place_runs(struct groups *groups)
{
    size_t run_count = groups->comparison->run_count;
    size_t *latest = calloc(run_count + 1, sizeof *latest);
    struct names kinds = {0};
    bool placed = latest != NULL;

    for (size_t run = 0; placed && run < run_count; run++) {
        uint32_t kind;

        placed = find_kind(groups->comparison, run, &kinds, &kind) &&
                 place_run(groups, run, &latest[kind]);
    }
    names_clear(&kinds);
    free(latest);
    return placed;
}

/* A key that some runs lack and the rest agree on merely follows from another. */
static bool tells_apart(const struct sheet *settings, uint32_t key)
{
    bool file = strcmp(names_text(&settings->keys, key), "trace") == 0;
    const char *first = NULL;

    for (size_t run = 0; run < settings->run_count && !file; run++) {
        const char *text = sheet_cell(settings, key, run)->text;

        if (first && text && strcmp(first, text) != 0)
            return !is_seed(settings, key);
        first = first ? first : text;
    }
    return file && sheet_differs(settings, key);
}

static char *make_label(const struct groups *groups, const struct group *group, const bool *shown,
                        bool with_id)
{
    const struct comparison *comparison = groups->comparison;
    const struct sheet *settings = &comparison->sheets[SHEET_SETTINGS];
    const char *name = comparison_text(comparison, SHEET_IDENTITY, "name", first_run(group));
    const char *gap = "";
    char *label = NULL;
    size_t length;
    FILE *out = open_memstream(&label, &length);

    if (!out)
        return NULL;
    for (uint32_t key = 1; key <= settings->keys.count; key++) {
        const char *text = sheet_cell(settings, key, first_run(group))->text;

        if (!shown[key] || !text)
            continue;
        fprintf(out, "%s%s=%s", gap, names_text(&settings->keys, key),
                *text == '/' ? strrchr(text, '/') + 1 : text);
        gap = " ";
    }
    if (!*gap)
        fputs(name ? name : "", out);
    if (with_id)
        fprintf(out, " (run %" PRId64 ")", comparison->run_ids[first_run(group)]);
    if (fclose(out) == 0)
        return label;
    free(label);
    return NULL;
}

/* A label that is taken gains the id of a run. */
static bool label_groups(struct groups *groups)
{
    const struct sheet *settings = &groups->comparison->sheets[SHEET_SETTINGS];
    bool *shown = calloc(settings->keys.count + 1, sizeof *shown);
    struct names taken = {0};
    bool done = shown != NULL;

    for (uint32_t key = 1; done && key <= settings->keys.count; key++)
        shown[key] = tells_apart(settings, key);
    for (size_t i = 0; done && i < groups->count; i++) {
        struct group *group = &groups->items[i];
        uint32_t number;

        group->label = make_label(groups, group, shown, false);
        if (group->label && names_find(&taken, group->label)) {
            free(group->label);
            group->label = make_label(groups, group, shown, true);
        }
        done = group->label && names_add(&taken, group->label, strlen(group->label), &number);
    }
    names_clear(&taken);
    free(shown);
    return done;
}

bool groups_form(struct groups *groups, const struct comparison *comparison, struct error *error)
{
    *groups = (struct groups){.comparison = comparison};
    if (!place_runs(groups) || !label_groups(groups))
        return error_no_memory(error);
    for (size_t i = 1; i < groups->count; i++)
        groups->items[i].baseline = groups->items;
    return true;
}

void groups_release(struct groups *groups)
{
    for (size_t i = 0; i < groups->count; i++) {
        free(groups->items[i].label);
        free(groups->items[i].members);
    }
    free(groups->items);
    *groups = (struct groups){0};
}

const char *group_setting(const struct groups *groups, const struct group *group, const char *key)
{
    return comparison_text(groups->comparison, SHEET_SETTINGS, key, first_run(group));
}

static bool answers_to(const struct groups *groups, const struct group *group, const char *word)
{
    const struct comparison *comparison = groups->comparison;
    const struct sheet *settings = &comparison->sheets[SHEET_SETTINGS];
    const char *equals = strchr(word, '=');
    uint32_t key = equals ? names_find_part(&settings->keys, word, (size_t)(equals - word)) : 0;
    uint64_t run_id;
    bool is_id = parse_count(word, INT64_MAX, &run_id);

    for (size_t i = 0; i < group->count; i++) {
        size_t run = group->members[i].run;
        const char *name = comparison_text(comparison, SHEET_IDENTITY, "name", run);

        if ((is_id && comparison->run_ids[run] == (int64_t)run_id) ||
            (name && strcmp(name, word) == 0))
            return true;
    }
    return strcmp(group->label, word) == 0 ||
           (key && setting_matches(sheet_cell(settings, key, first_run(group))->text, equals + 1));
}

static const struct group *nearest_baseline(const struct groups *groups, const struct group *group)
{
    const struct sheet *settings = &groups->comparison->sheets[SHEET_SETTINGS];
    const struct group *nearest = NULL;
    size_t least = SIZE_MAX;

    for (const struct group *other = groups->items; other < groups->items + groups->count;
         other++) {
        size_t distance = 0;

        if (other->baseline)
            continue;
        for (uint32_t key = 1; key <= settings->keys.count; key++)
            distance += !sheet_agrees(settings, key, first_run(group), first_run(other)) &&
                        !is_seed(settings, key);
        if (distance < least) {
            least = distance;
            nearest = other;
        }
    }
    return nearest;
}

bool groups_choose_baseline(struct groups *groups, const char *word, struct error *error)
{
    struct group *end = groups->items + groups->count;
    bool any = false;

    for (struct group *group = groups->items; group < end; group++) {
        group->baseline = answers_to(groups, group, word) ? NULL : group;
        any = any || !group->baseline;
    }
    if (!any)
        return error_set(error, ERROR_INPUT,
                         "no run here matches the baseline \"%s\"; give an id, a name or "
                         "KEY=VALUE, as in \"%s\"",
                         word, groups->count ? groups->items->label : "queue=fcfs");
    for (struct group *group = groups->items; group < end; group++)
        if (group->baseline)
            group->baseline = nearest_baseline(groups, group);
    return true;
}

/* A count that is stored only where it is above 0 must still be averaged over every seed. */
static bool is_zero_if_absent(const char *metric)
{
    struct error unknown;
    const struct metric_kind *kind = metric_kind_of(metric, &unknown);

    return kind && kind->zero_if_absent;
}

struct interval group_mean(const struct groups *groups, const struct group *group,
                           const char *metric)
{
    const struct sheet *metrics = &groups->comparison->sheets[SHEET_METRICS];
    uint32_t key = names_find(&metrics->keys, metric);
    bool always = is_zero_if_absent(metric);
    struct moments moments = {0};

    for (size_t i = 0; i < group->count; i++) {
        const struct cell *cell = sheet_cell(metrics, key, group->members[i].run);

        if (cell->text || always)
            moments_add(&moments, cell->number);
    }
    return interval_of(moments);
}

struct interval group_difference(const struct groups *groups, const struct group *group,
                                 const struct group *baseline, const char *metric)
{
    const struct sheet *metrics = &groups->comparison->sheets[SHEET_METRICS];
    uint32_t key = names_find(&metrics->keys, metric);
    bool always = is_zero_if_absent(metric);
    struct moments moments = {0};

    for (size_t i = 0; i < group->count; i++) {
        const struct member *partner = group_member(baseline, group->members[i].seed);
        const struct cell *own = sheet_cell(metrics, key, group->members[i].run);
        const struct cell *other = partner ? sheet_cell(metrics, key, partner->run) : NULL;

        if (other && (always || (own->text && other->text)))
            moments_add(&moments, own->number - other->number);
    }
    return interval_of(moments);
}
