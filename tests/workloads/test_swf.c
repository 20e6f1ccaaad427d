#include "tests/support/traces.h"

#define HEADER "job_id,submit,duration,gpus"

/* A row from the fields that are read, but for the user and the group. */
static const char *row(const char *id_submit, const char *run_allocated,
                       const char *requested_limit, int status)
{
    return text_printf("%s 50 %s -1 -1 %s -1 %d -1 -1 -1 1 -1 -1 -1\n", id_submit, run_allocated,
                       requested_limit, status);
}

static const char *swf(const char *first, const char *second, const char *third)
{
    return trace_as_text(text_printf("; Version: 2.2\n%s%s%s", first, second, third), NULL);
}

static void tells_absent_from_zero_and_keeps_fractions(void **state)
{
    (void)state;
    assert_string_equal(swf(row("1 0", "100.5 8", "-1 -1", 1), row("2 10", "0 8", "8 60", 1),
                            row("3 20", "-1 -1", "8 60", 5)),
                        HEADER ",time_limit\n1,0,100.5,8,\n2,10,0,8,60\n"
                               "1 skipped: never started (line 4)\n");
}

static void takes_the_requested_size_and_counts_jobs_over_their_limit(void **state)
{
    (void)state;
    assert_string_equal(
        swf(row("1 0", "3600 8", "5 3600", 0), row("2 500", "3605 8", "8 3600", 5), ""),
        HEADER ",time_limit\n1,0,3600,5,3600\n2,500,3605,8,3600\n"
               "1 over the time limit, where a replay ends them (line 3)\n");
}

static void gives_the_reason_for_each_row_that_it_skips(void **state)
{
    const char *text =
        swf(row("1 0", "-1 8", "8 -1", 1), row("2 0", "5 -1", "-1 -1", 1),
            text_printf("%s%s", row("3 -1", "5 1", "1 -1", 1), row("4 0", "5 1", "1 -1", 1)));

    (void)state;
    assert_string_equal(text, HEADER "\n4,0,5,1\n1 skipped: no run time (line 2)\n"
                                     "1 skipped: no processor count (line 3)\n"
                                     "1 skipped: no submit time (line 4)\n");
}

static void counts_a_job_that_ran_in_parts_once(void **state)
{
    const char *first = row("7 0", "10 2", "2 -1", 2), *last = row("7 -1", "5 2", "2 -1", 3);

    (void)state;
    assert_string_equal(swf(first, last, ""),
                        HEADER "\n7,0,15,2\n1 merged: part of another row's job (line 3)\n");
    assert_string_equal(swf(row("7 0", "16 2", "2 -1", 1), first, last),
                        HEADER "\n7,0,16,2\n2 merged: part of another row's job (lines 3, 4)\n");
}

static void reads_users_and_groups_between_tabs_and_comments(void **state)
{
    (void)state;
    assert_string_equal(
        trace_as_text("\n  1\t0 0 5 1 -1 -1 1 -1 -1 1 12 34 -1 1 -1 -1 -1 ; note\n; end\n", NULL),
        HEADER ",user,account\n1,0,5,1,12,34\n");
}

static void refuses_a_bad_row_with_its_line_and_value(void **state)
{
    const char *good = row("1 0", "5 1", "1 -1", 1);

    (void)state;
    assert_contains(swf(good, "2 0 0 5 1\n", ""), ":3: 5 fields, where a row");
    assert_contains(swf(good, row("2 0", "5x 1", "1 -1", 1), ""),
                    ":3: run time (field 4): \"5x\" is not a number");
    assert_contains(swf(row("2 -7", "5 1", "1 -1", 1), "", ""), "\"-7\" is negative");
    assert_contains(swf(row("2 0", "5 1", "1.5 -1", 1), "", ""), "is not a whole number");
    assert_contains(swf(row("2 0", "5 1", "4294967297 -1", 1), "", ""), "is too large");
    assert_contains(swf(row("2 0", "1e30 1", "1 -1", 1), "", ""), "is over 200 years");
    assert_contains(swf(row("2 0", "-1 1", "1 -1", 1), "", ""), "is a job to replay");
    assert_contains(trace_as_text(good, "gpus=x"), "leave out --columns");
}

/* Lines are split 64 bytes at a time, so every field is moved across those bounds. */
static void reads_a_row_alike_however_it_is_spaced(void **state)
{
    (void)state;
    for (int pad = 0; pad <= 140; pad++) {
        const char *spaced =
            text_printf("%*s7 123456789 5 12345678 8 -1 -1 4 99999999 -1 1 -1 -1 -1 "
                        "1 -1 -1 a#b%s",
                        pad, "", pad % 2 ? "\t# 1 2 3\n" : "");

        assert_string_equal(swf(spaced, "", ""),
                            HEADER ",time_limit\n7,123456789,12345678,4,99999999\n");
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(tells_absent_from_zero_and_keeps_fractions),
        cmocka_unit_test(takes_the_requested_size_and_counts_jobs_over_their_limit),
        cmocka_unit_test(gives_the_reason_for_each_row_that_it_skips),
        cmocka_unit_test(counts_a_job_that_ran_in_parts_once),
        cmocka_unit_test(reads_users_and_groups_between_tabs_and_comments),
        cmocka_unit_test(reads_a_row_alike_however_it_is_spaced),
        cmocka_unit_test(refuses_a_bad_row_with_its_line_and_value),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}
