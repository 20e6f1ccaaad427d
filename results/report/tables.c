#include "results/report/tables.h"

#include "core/array.h"
#include "results/catalogue.h"
#include "results/stats/doubts.h"

#define ROWS_UNFOLDED 16

static const struct {
    const char *heading;
    struct metric_kind kind;
} COLUMNS[] = {
    {"Pass rate", {.name = "pass_rate", .unit = UNIT_SHARE}},
    {"By GPU-hour", {.name = "pass_rate_by_gpu_hour", .unit = UNIT_SHARE}},
    {"Mean wait", {.name = "wait_mean_s", .unit = UNIT_SECONDS}},
    {"p95 wait", {.name = "wait_p95_s", .unit = UNIT_SECONDS}},
    {"Goodput", {.name = "goodput", .unit = UNIT_SHARE}},
};

static void add_cell(struct text *html, const struct metric_kind *kind, struct interval value)
{
    text_add(html, "<td>");
    text_add_html(html, value.count ? metric_figure(kind, value.mean).text : "–");
    if (value.bounded) {
        struct short_text half = metric_change(kind, (value.high - value.low) / 2);

        text_add(html, " <small>±");
        text_add_html(html, half.text + (half.text[0] == '+'));
        text_add(html, "</small>");
    }
}

static void add_row(struct text *html, const struct study *study, const struct variant *variant)
{
    text_add(html, "<tr><th scope=row>");
    text_add_html(html, study_name(study, variant));
    if (group_is_overloaded(&study->groups, variant->group))
        text_add(html, " <mark>overloaded</mark>");
    text_add(html, "<td>%zu", variant->group->count);
    for (size_t i = 0; i < LENGTH_OF(COLUMNS); i++)
        add_cell(html, &COLUMNS[i].kind, study_mean(study, variant, COLUMNS[i].kind.name));
    text_add(html, "\n");
}

static void add_table(struct text *html, const struct study *study, const struct ranking *rankings,
                      size_t count, size_t most_rows)
{
    text_add(html, "<div class=wide tabindex=0><table>\n<thead><tr><th>Variant<th>Seeds");
    for (size_t i = 0; i < LENGTH_OF(COLUMNS); i++)
        text_add(html, "<th>%s", COLUMNS[i].heading);
    for (const struct ranking *ranking = rankings; ranking < rankings + count; ranking++) {
        text_add(html, "\n<tbody>");
        if (study->load_key)
            text_add(html, "<tr><th class=load colspan=%zu>At %s %g\n", LENGTH_OF(COLUMNS) + 2,
                     study->load_key, ranking->variants->load);
        for (size_t i = 0; i < ranking->count && i < most_rows; i++)
            add_row(html, study, &ranking->variants[i]);
    }
    text_add(html, "</table></div>\n");
}

void tables_write_variants(struct text *html, const struct study *study)
{
    bool folded = study->groups.count > ROWS_UNFOLDED;

    if (folded) {
        add_table(html, study, study->focus, 1, ROWS_UNFOLDED);
        text_add(html, "<details><summary>All %zu variants</summary>\n", study->groups.count);
    }
    add_table(html, study, study->rankings, study->ranking_count, SIZE_MAX);
    text_add(html,
             "%s<p class=note>A variant is the runs that differ in their seed alone. Figures are"
             " means over seeds, ± half of the 95%% interval where there is one. “By GPU-hour” is"
             " the pass rate with jobs weighted by their work. Goodput is over the whole run, which"
             " includes the draining after the last arrival.</p>\n",
             folded ? "</details>\n" : "");
}

void tables_write_settings(struct text *html, const struct study *study)
{
    const struct sheet *settings = &study->comparison.sheets[SHEET_SETTINGS];

    text_add(html, "<details><summary>Settings that all the runs share</summary><dl>\n");
    for (uint32_t key = 1; key <= settings->keys.count; key++) {
        const char *value = sheet_cell(settings, key, 0)->text;

        if (!value || sheet_differs(settings, key))
            continue;
        text_add(html, "<dt>");
        text_add_html(html, names_text(&settings->keys, key));
        text_add(html, "<dd>");
        text_add_html(html, value);
        text_add(html, "\n");
    }
    text_add(html, "</dl></details>\n");
}
