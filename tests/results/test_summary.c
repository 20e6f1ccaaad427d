#include "tests/support/harness.h"

#include <string.h>

#include "results/figures.h"
#include "results/summary.h"
#include "tests/support/sample_run.h"

static const char *summary_of(struct sample *sample)
{
    const char *path = scratch_path("summary");
    FILE *out = fopen(path, "w");
    struct metrics metrics;
    struct error error;

    assert_non_null(out);
    assert_true(metrics_compute(&sample->run, &metrics, &error));
    summary_print(out, &sample->run, &metrics);
    assert_int_equal(fclose(out), 0);
    metrics_clear(&metrics);
    sample_destroy(sample);
    return text_of_file(path);
}

static void every_miss_is_accounted_for(void **state)
{
    (void)state;
    assert_string_equal(
        summary_of(sample_of_every_fate("h100-16")),
        "Pass rate       25.0%: 2 of 8 jobs started within 100s and completed\n"
        "Misses          1 started late: too little was free\n"
        "                1 rejected: larger than the cluster\n"
        "                1 timed out\n"
        "                1 lost to faults or preemption\n"
        "                1 cancelled\n"
        "                1 unfinished when the run ended: too many nodes were down\n"
        "Waits           mean 3 min, median 50 s, p95 15 min, p99 15 min, longest 15 min\n"
        "Decisions       median 0.25 us, p99 12 us of host time, over 1,200 passes\n"
        "GPU time        5.0% useful, 1.9% lost, 87.5% idle, 5.6% down, over 16.7 min\n"
        "Tail            10 min of that came after the last arrival; until then 14.1% was in use\n"
        "Effective time  66.8% of the time from start to end was useful, weighted by job size\n"
        "Uplinks         mean load 31.2%, peak 150%\n"
        "Faults          3 (commonest: memory, 2), with 2 jobs interrupted\n"
        "Recovery        mean 1 min, p95 1.5 min until an interrupted job was back at work\n"
        "Energy, cost    ~1.3 kWh; ~13 at 3 a GPU-hour, or ~60 for each useful one\n"
        "Assumed         power and price; see docs/scenarios.md\n");
}

static void a_clean_run_shows_no_misses_or_faults(void **state)
{
    const char *summary = summary_of(sample_of_many("flat-4", 1200));

    (void)state;
    assert_contains(summary, "100%: 1,200 of 1,200 jobs");
    assert_null(strstr(summary, "Misses"));
    assert_null(strstr(summary, "Faults"));
    assert_string_equal(summary_of(sample_of_many("flat-4", 0)), "No jobs were submitted.\n");
}

static void rounding_never_hides_a_miss_or_a_pass(void **state)
{
    (void)state;
    assert_string_equal(figure_percent(0.99999).text, ">99.9%");
    assert_string_equal(figure_percent(0.00001).text, "<0.1%");
    assert_string_equal(figure_percent(0).text, "0%");
}

static void estimates_show_two_digits(void **state)
{
    (void)state;
    assert_string_equal(figure_rough(2345678).text, "~2,300,000");
    assert_string_equal(figure_rough(0.04567).text, "~0.046");
    assert_string_equal(figure_energy(612345).text, "~610 MWh");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(every_miss_is_accounted_for),
        cmocka_unit_test(a_clean_run_shows_no_misses_or_faults),
        cmocka_unit_test(rounding_never_hides_a_miss_or_a_pass),
        cmocka_unit_test(estimates_show_two_digits),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}
