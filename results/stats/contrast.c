#include "results/stats/contrast.h"

#include <assert.h>
#include <math.h>
#include <string.h>

#include "input/csv_write.h"
#include "results/markup.h"
#include "results/stats/doubts.h"

enum { MOST_LABEL_WIDTH = 34, COLUMN_COUNT = 4 };

static const char *const HEADINGS[COLUMN_COUNT] = {"Seeds", "Mean", "Difference", "95% interval"};

static bool differs_in(const struct groups *groups, const struct group *group, const char *metric)
{
    double usual = group_mean(groups, group->baseline, metric).mean;

    return fabs(group_difference(groups, group, group->baseline, metric).mean) > 1e-9 * usual;
}

static double mean_installed(const struct groups *groups, const struct group *group)
{
    double span_s = group_mean(groups, group, "makespan_s").mean;

    return span_s > 0 ? round(group_mean(groups, group, "gpu_s_total").mean / span_s) : 0;
}

/* More idle time on more hardware, or under less demand, is headroom. */
static bool has_better_side(const struct groups *groups, const struct group *group,
                            const struct metric_kind *kind)
{
    return kind->preference != PREFER_NEITHER &&
           (!kind->follows_headroom ||
            (!differs_in(groups, group, "offered_load") &&
             mean_installed(groups, group) == mean_installed(groups, group->baseline)));
}

static const char *verdict_of(const struct groups *groups, const struct group *group,
                              const struct metric_kind *kind, struct interval difference)
{
    static const char *const WORDS[] = {
        [FINDING_NO_PAIRS] = "no pairs",
        [FINDING_ONE_SEED] = "one seed",
        [FINDING_NO_CHANGE] = "no change",
        [FINDING_NO_SPREAD] = "no spread",
        [FINDING_INCONCLUSIVE] = "inconclusive",
        [FINDING_LOWER] = "lower",
        [FINDING_HIGHER] = "higher",
    };
    enum finding finding = interval_finding(difference);

    if (difference.count > 0 && !difference.bounded && difference.mean == 0 &&
        group_makes_no_difference(groups, group, group->baseline))
        return "no effect in the model";
    if (finding < FINDING_LOWER || !has_better_side(groups, group, kind))
        return WORDS[finding];
    if ((finding == FINDING_LOWER) != (kind->preference == PREFER_LOWER))
        return "worse";
    return (kind->of_jobs || kind->follows_headroom) &&
                   group_sheds_work(groups, group, group->baseline)
               ? WORDS[finding]
               : "better";
}

struct contrast contrast_of(const struct groups *groups, const struct group *group,
                            const char *metric)
{
    struct error error;
    struct contrast contrast = {.kind = metric_kind_of(metric, &error),
                                .mean = group_mean(groups, group, metric),
                                .verdict = "baseline"};

    assert(contrast.kind);
    if (group->baseline) {
        contrast.difference = group_difference(groups, group, group->baseline, metric);
        contrast.verdict = verdict_of(groups, group, contrast.kind, contrast.difference);
    }
    return contrast;
}

struct page {
    FILE *out;
    const struct groups *groups;
    int label_width;
    void (*heading)(const struct page *page, const char *metric);
    void (*row)(const struct page *page, const char *metric, const struct group *group,
                const struct contrast *contrast);
};

/* Each baseline is followed by the groups that are held against it. */
static void print_family(const struct page *page, const char *metric, const struct group *baseline,
                         bool *headed)
{
    for (size_t i = 0; i <= page->groups->count; i++) {
        const struct group *group = i == 0 ? baseline : &page->groups->items[i - 1];

        if (i > 0 && group->baseline != baseline)
            continue;

        struct contrast contrast = contrast_of(page->groups, group, metric);
        if (contrast.mean.count == 0)
            continue;
        if (!*headed && page->heading)
            page->heading(page, metric);
        *headed = true;
        page->row(page, metric, group, &contrast);
    }
}

static void print_page(const struct page *page, const struct names *metrics)
{
    for (uint32_t metric = 1; metric <= metrics->count; metric++) {
        bool headed = false;

        for (size_t i = 0; i < page->groups->count; i++)
            if (!page->groups->items[i].baseline)
                print_family(page, names_text(metrics, metric), &page->groups->items[i], &headed);
    }
}

struct cells {
    char text[COLUMN_COUNT][2 * sizeof(struct short_text) + sizeof " to "];
};

/* A baseline shows the interval of its own mean, and any other that of its difference. */
static struct cells cells_of(const struct group *group, const struct contrast *contrast)
{
    const struct metric_kind *kind = contrast->kind;
    const struct interval *shown = group->baseline ? &contrast->difference : &contrast->mean;
    struct cells cells = {0};
    const size_t size = sizeof *cells.text;

    snprintf(cells.text[0], size, "%zu", shown->count);
    snprintf(cells.text[1], size, "%s", metric_figure(kind, contrast->mean.mean).text);
    if (contrast->difference.count > 0)
        snprintf(cells.text[2], size, "%s", metric_change(kind, shown->mean).text);
    if (shown->bounded && group->baseline)
        snprintf(cells.text[3], size, "%s to %s", metric_change(kind, shown->low).text,
                 metric_change(kind, shown->high).text);
    else if (shown->bounded)
        snprintf(cells.text[3], size, "%s to %s", metric_figure(kind, shown->low).text,
                 metric_figure(kind, shown->high).text);
    return cells;
}

/* A label that is too long gets a line of its own, since its end may be what sets it apart. */
static void print_label(const struct page *page, int indent, const char *label)
{
    int width = indent + (int)count_characters(label);

    fprintf(page->out, "%*s", indent, "");
    write_plain(page->out, label);
    if (width > page->label_width) {
        fputc('\n', page->out);
        width = 0;
    }
    fprintf(page->out, "%*s", page->label_width - width, "");
}

#define TABLE_COLUMNS " %6s %10s %11s %23s"

static void print_table_heading(const struct page *page, const char *metric)
{
    fputc('\n', page->out);
    print_label(page, 0, metric);
    fprintf(page->out, TABLE_COLUMNS "\n", HEADINGS[0], HEADINGS[1], HEADINGS[2], HEADINGS[3]);
}

static void print_table_row(const struct page *page, const char *metric, const struct group *group,
                            const struct contrast *contrast)
{
    struct cells cells = cells_of(group, contrast);

    (void)metric;
    print_label(page, 2, group->label);
    fprintf(page->out, TABLE_COLUMNS "  %s\n", cells.text[0], cells.text[1], cells.text[2],
            cells.text[3], contrast->verdict);
}

static size_t widen(size_t width, size_t wanted)
{
    return wanted > width && wanted <= MOST_LABEL_WIDTH ? wanted : width;
}

void contrasts_print_table(FILE *out, const struct groups *groups, const struct names *metrics)
{
    size_t width = 0;

    for (size_t i = 0; i < groups->count; i++)
        width = widen(width, strlen(groups->items[i].label) + 2);
    for (uint32_t metric = 1; metric <= metrics->count; metric++)
        width = widen(width, strlen(names_text(metrics, metric)));
    print_page(&(struct page){out, groups, (int)width, print_table_heading, print_table_row},
               metrics);
}

static void print_markdown_heading(const struct page *page, const char *metric)
{
    fputs("\n| ", page->out);
    write_markdown(page->out, metric);
    for (size_t i = 0; i < COLUMN_COUNT; i++)
        fprintf(page->out, " | %s", HEADINGS[i]);
    fputs(" | Verdict |\n|---|--:|--:|--:|--:|---|\n", page->out);
}

static void print_markdown_row(const struct page *page, const char *metric,
                               const struct group *group, const struct contrast *contrast)
{
    struct cells cells = cells_of(group, contrast);

    (void)metric;
    fputs("| ", page->out);
    write_markdown(page->out, group->label);
    for (size_t i = 0; i < COLUMN_COUNT; i++)
        fprintf(page->out, " | %s", cells.text[i]);
    fprintf(page->out, " | %s |\n", contrast->verdict);
}

void contrasts_print_markdown(FILE *out, const struct groups *groups, const struct names *metrics)
{
    print_page(&(struct page){out, groups, 0, print_markdown_heading, print_markdown_row}, metrics);
}

static void print_csv_interval(FILE *out, struct interval interval)
{
    fprintf(out, ",%zu,%s,%s,%s", interval.count,
            interval.count ? format_number(interval.mean).text : "",
            interval.bounded ? format_number(interval.low).text : "",
            interval.bounded ? format_number(interval.high).text : "");
}

static void print_csv_row(const struct page *page, const char *metric, const struct group *group,
                          const struct contrast *contrast)
{
    csv_write_field(page->out, metric);
    fputc(',', page->out);
    csv_write_field(page->out, group->label);
    fputc(',', page->out);
    csv_write_field(page->out, group->baseline ? group->baseline->label : "");
    print_csv_interval(page->out, contrast->mean);
    print_csv_interval(page->out, contrast->difference);
    fprintf(page->out, ",%s\n", contrast->verdict);
}

void contrasts_print_csv(FILE *out, const struct groups *groups, const struct names *metrics)
{
    fputs("metric,group,baseline,seeds,mean,mean_low,mean_high,pairs,difference,difference_low,"
          "difference_high,verdict\n",
          out);
    print_page(&(struct page){.out = out, .groups = groups, .row = print_csv_row}, metrics);
}
