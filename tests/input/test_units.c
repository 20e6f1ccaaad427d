#include "tests/support/harness.h"

#include "core/array.h"
#include "core/mix.h"
#include "input/units.h"

static void reads_durations(void **state)
{
    static const struct {
        const char *text;
        int64_t us;
    } CASES[] = {
        {"90", 90 * SECOND_US},
        {" 1.5h ", 90 * MINUTE_US},
        {"1h30m", 90 * MINUTE_US},
        {"10 MIN", 10 * MINUTE_US},
        {"01:30:00", 90 * MINUTE_US},
        {"2-12:00:00.25", 60 * HOUR_US + 250000},
        {"0 days 01:30:00", 90 * MINUTE_US},
        {"1 day, 2:00:00", 26 * HOUR_US},
        {"1w", 7 * DAY_US},
        {"250ms", 250000},
        {"1e3", 1000 * SECOND_US},
        {"0.0000006", 1},
        {"1700000000.000001", INT64_C(1700000000000001)},
    };

    (void)state;
    for (size_t i = 0; i < LENGTH_OF(CASES); i++) {
        int64_t us = -1;

        assert_true(parse_duration_us(CASES[i].text, &us));
        assert_int_equal(us, CASES[i].us);
    }
}

static void refuses_what_is_no_duration(void **state)
{
    static const char *const TEXTS[] = {
        "",        "-5",     "10:30", "1 day 10:30", "1 hour 1:00:00", "1 day 24:00:00",
        "1:60:00", "30m1h",  "1h30",  "5 foo",       "0x10",           "nan",
        "inf",     "1e9999", "73001d"};
    int64_t us;

    (void)state;
    for (size_t i = 0; i < LENGTH_OF(TEXTS); i++)
        if (parse_duration_us(TEXTS[i], &us))
            fail_msg("read \"%s\"", TEXTS[i]);
}

static void reads_counts_within_their_bounds(void **state)
{
    uint64_t count = 0;

    (void)state;
    assert_true(parse_count("010", 10, &count));
    assert_int_equal(count, 10);
    assert_false(parse_count("11", 10, &count));
    assert_false(parse_count("8x", 10, &count));
    assert_false(parse_count("-1", UINT64_MAX, &count));
    assert_false(parse_count("18446744073709551616", UINT64_MAX, &count));
}

static void reads_numbers_and_switches(void **state)
{
    double number = 0;
    bool on = false;

    (void)state;
    assert_true(parse_number("-1.25e2", &number));
    assert_near(number, -125, 0);
    assert_false(parse_number("1,5", &number));
    assert_false(parse_number("1e999", &number));
    assert_true(parse_switch("Yes", &on) && on);
    assert_true(parse_switch("off", &on) && !on);
    assert_false(parse_switch("o", &on));
}

static void rounds_memory_up_to_whole_mebibytes(void **state)
{
    uint64_t mib = 0;

    (void)state;
    assert_true(parse_memory_mib("512", &mib) && mib == 512);
    assert_true(parse_memory_mib("1.5 TiB", &mib) && mib == 1536 * 1024);
    assert_true(parse_memory_mib("1k", &mib) && mib == 1);
    assert_false(parse_memory_mib("4 cores", &mib));
}

static void formats_for_reading(void **state)
{
    (void)state;
    assert_string_equal(format_count(999).text, "999");
    assert_string_equal(format_count(1234567).text, "1,234,567");
    assert_string_equal(format_duration(0).text, "0 s");
    assert_string_equal(format_duration(210 * MINUTE_US).text, "3.5 h");
    assert_string_equal(format_seconds(100 * SECOND_US).text, "100");
    assert_string_equal(format_seconds(-500000).text, "-0.5");
    assert_string_equal(format_number(0.1).text, "0.1");
}

static void exact_forms_parse_back(void **state)
{
    (void)state;
    for (uint64_t draw = 1; draw <= 5000; draw++) {
        int64_t us = (int64_t)(mix(draw) % TIME_MAX_US >> draw % 50), parsed = -1;
        double number = (double)mix(draw) / (double)(us + 1), parsed_number = 0;

        assert_true(parse_duration_us(format_seconds(us).text, &parsed) && parsed == us);
        assert_true(parse_duration_us(format_exact_duration(us).text, &parsed) && parsed == us);
        assert_true(parse_number(format_number(number).text, &parsed_number));
        assert_near(parsed_number, number, 0);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(reads_durations),
        cmocka_unit_test(refuses_what_is_no_duration),
        cmocka_unit_test(reads_counts_within_their_bounds),
        cmocka_unit_test(reads_numbers_and_switches),
        cmocka_unit_test(rounds_memory_up_to_whole_mebibytes),
        cmocka_unit_test(formats_for_reading),
        cmocka_unit_test(exact_forms_parse_back),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}
