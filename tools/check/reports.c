#include "tools/check/reports.h"

#include <string.h>

#include "results/markup.h"

#define JUNIT_OPENING \
    "<?xml version=\"1.0\" encoding=\"UTF-8\"?>\n<testsuites name=\"railsim check\""
#define MARKDOWN_OPENING "## railsim check: "

static const char *const STANDINGS[] = {[STANDING_PASSED] = "ok",
                                        [STANDING_FAILED] = "FAILED",
                                        [STANDING_SKIPPED] = "skipped",
                                        [STANDING_ERROR] = "ERROR"};

struct score score_of(const struct trial *trials, size_t count)
{
    struct score score = {0};

    for (size_t i = 0; i < count; i++) {
        score.passed += trial_count(&trials[i], STANDING_PASSED);
        score.failed += trial_count(&trials[i], STANDING_FAILED);
        score.skipped += trial_count(&trials[i], STANDING_SKIPPED);
        score.errors += trial_count(&trials[i], STANDING_ERROR);
    }
    return score;
}

void score_print(FILE *out, struct score score)
{
    if (score.errors > 0)
        fprintf(out, "did not finish: %zu not judged, ", score.errors);
    fprintf(out, "%zu passed, %zu failed", score.passed, score.failed);
    if (score.skipped > 0)
        fprintf(out, ", %zu skipped", score.skipped);
    fputc('\n', out);
}

/* The indent makes it a block of code in Markdown, which nothing in it can end. */
static void print_diagnosis(FILE *out, const struct trial *trial, text_writer *write)
{
    if (*trial->caveat) {
        fputs("    ", out);
        write(out, trial->caveat);
        fputc('\n', out);
    }
    for (char *line = trial->diagnosis, *end; line && (end = strchr(line, '\n')); line = end + 1) {
        *end = '\0';
        fputs("    ", out);
        write(out, line);
        fputc('\n', out);
        *end = '\n';
    }
}

void trial_print(FILE *out, const struct trial *trial)
{
    write_plain(out, trial->check->scenario.name);
    fputc('\n', out);
    for (size_t i = 0; i < trial->check->assertion_count; i++) {
        fprintf(out, "  %-8s", STANDINGS[trial->tally->judgements[i].standing]);
        write_plain(out, trial->check->assertions[i].text);
        fprintf(out, "  (%s)\n", trial->tally->judgements[i].evidence);
    }
    print_diagnosis(out, trial, write_plain);
}

static void print_attribute(FILE *out, const char *name, const char *value)
{
    fprintf(out, " %s=\"", name);
    write_xml(out, value);
    fputc('"', out);
}

static void print_totals(FILE *out, struct score score)
{
    fprintf(out, " tests=\"%zu\" failures=\"%zu\" errors=\"%zu\" skipped=\"%zu\">\n",
            score.passed + score.failed + score.errors + score.skipped, score.failed, score.errors,
            score.skipped);
}

static void print_test_case(FILE *out, const struct trial *trial, size_t index)
{
    const struct judgement *judgement = &trial->tally->judgements[index];
    bool broken = judgement->standing == STANDING_ERROR;
    const char *element = broken ? "error" : "failure";

    fputs("    <testcase", out);
    print_attribute(out, "classname", trial->check->scenario.name);
    print_attribute(out, "name", trial->check->assertions[index].text);
    fputc('>', out);
    if (judgement->standing == STANDING_SKIPPED)
        fputs("<skipped/>", out);
    if (judgement->standing == STANDING_FAILED || broken) {
        fprintf(out, "<%s", element);
        print_attribute(out, "message", broken ? trial->breakdown.message : judgement->evidence);
        fputs(">\n", out);
        print_diagnosis(out, trial, write_xml);
        fprintf(out, "    </%s>", element);
    }
    fputs("</testcase>\n", out);
}

static void print_junit(FILE *out, const struct trial *trials, size_t count)
{
    fputs(JUNIT_OPENING, out);
    print_totals(out, score_of(trials, count));
    for (const struct trial *trial = trials; trial < trials + count; trial++) {
        fputs("  <testsuite", out);
        print_attribute(out, "name", trial->check->scenario.name);
        print_totals(out, score_of(trial, 1));
        for (size_t i = 0; i < trial->check->assertion_count; i++)
            print_test_case(out, trial, i);
        if (*trial->caveat) {
            fputs("    <system-out>", out);
            write_xml(out, trial->caveat);
            fputs("</system-out>\n", out);
        }
        fputs("  </testsuite>\n", out);
    }
    fputs("</testsuites>\n", out);
}

static void print_junit_error(FILE *out, const char *message)
{
    static const char TOTALS[] = "tests=\"1\" failures=\"0\" errors=\"1\" skipped=\"0\"";

    fprintf(out, JUNIT_OPENING " %s>\n  <testsuite name=\"railsim check\" %s>\n", TOTALS, TOTALS);
    fputs("    <testcase classname=\"railsim check\" name=\"the suite runs to its end\"><error",
          out);
    print_attribute(out, "message", message);
    fputs("/></testcase>\n  </testsuite>\n</testsuites>\n", out);
}

static void print_markdown_row(FILE *out, const struct trial *trial, size_t index)
{
    const char *cells[] = {STANDINGS[trial->tally->judgements[index].standing],
                           trial->check->scenario.name, trial->check->assertions[index].text,
                           trial->tally->judgements[index].evidence};

    for (size_t i = 0; i < sizeof cells / sizeof *cells; i++) {
        fputs("| ", out);
        write_markdown(out, cells[i]);
        fputc(' ', out);
    }
    fputs("|\n", out);
}

static void print_markdown(FILE *out, const struct trial *trials, size_t count)
{
    fputs(MARKDOWN_OPENING, out);
    score_print(out, score_of(trials, count));
    fputs("\n| Result | Check | Assertion | Found |\n|---|---|---|---|\n", out);
    for (const struct trial *trial = trials; trial < trials + count; trial++)
        for (size_t i = 0; i < trial->check->assertion_count; i++)
            print_markdown_row(out, trial, i);
    for (const struct trial *trial = trials; trial < trials + count; trial++) {
        if (!trial->diagnosis && !*trial->caveat)
            continue;
        fputs("\n### ", out);
        write_markdown(out, trial->check->scenario.name);
        fputs("\n\n", out);
        print_diagnosis(out, trial, write_plain);
    }
}

static void print_markdown_error(FILE *out, const char *message)
{
    fputs(MARKDOWN_OPENING "did not finish\n\n", out);
    write_markdown(out, message);
    fputc('\n', out);
}

/* Another program may have rewritten ours. */
static bool is_junit(const char *opening)
{
    return *opening == '<' && strstr(opening, "<testsuite");
}

static bool is_markdown(const char *opening)
{
    return strncmp(opening, MARKDOWN_OPENING, strlen(MARKDOWN_OPENING)) == 0;
}

const struct report_format REPORT_FORMATS[REPORT_FORMAT_COUNT] = {
    {"junit", is_junit, print_junit, print_junit_error},
    {"markdown", is_markdown, print_markdown, print_markdown_error},
};
