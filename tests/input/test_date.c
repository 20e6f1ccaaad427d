#include "tests/support/harness.h"

#include <stdlib.h>

#include "core/array.h"
#include "input/date.h"
#include "input/zone.h"

#define MARCH_13_2024_1430_US INT64_C(1710340200000000)

static int64_t date_us(const char *text, enum date_order order)
{
    struct date date = {0};

    if (date_parse(text, &order, &date) != DATE_VALID)
        fail_msg("did not read \"%s\"", text);
    return date.unix_us;
}

static void reads_one_instant_in_many_spellings(void **state)
{
    static const char *const TEXTS[] = {
        "2024-03-13 14:30:00",
        "2024-03-13T14:30:00.000Z",
        "2024-03-13 22:30:00+08:00",
        "2024-03-13 09:30 -0500",
        "20240313T143000",
        "2024/3/13 2:30 PM",
        "13.03.2024 14:30",
        "13/03/2024 14:30:00",
        "3/13/2024 14:30",
        "13-Mar-2024 14:30",
        "March 13, 2024 2:30 pm",
        "Wed Mar 13 14:30:00 2024",
        "Wed, 13 Mar 2024 14:30:00 GMT",
    };

    (void)state;
    for (size_t i = 0; i < LENGTH_OF(TEXTS); i++)
        assert_int_equal(date_us(TEXTS[i], DATE_ORDER_UNKNOWN), MARCH_13_2024_1430_US);
    assert_string_equal(format_date(MARCH_13_2024_1430_US).text, "2024-03-13 14:30:00 UTC");
}

static void refuses_what_no_calendar_has(void **state)
{
    static const char *const TEXTS[] = {
        "",
        "2023-02-29",
        "2024-13-01",
        "2024-04-31",
        "1969-12-31",
        "14:30:00",
        "2024-03-13 24:30",
        "2024-03-13 14:30 CST",
        "13/03/24",
        "2024-12-32",
        "2024-03-13 13:00 PM",
        "2024-03-45 10:00",
        "2024-03-13 14:3",
        "202431",
        "2024.512",
        "1709285400",
    };

    (void)state;
    for (size_t i = 0; i < LENGTH_OF(TEXTS); i++) {
        enum date_order order = DATE_ORDER_UNKNOWN;
        struct date date;

        if (date_parse(TEXTS[i], &order, &date) != DATE_INVALID)
            fail_msg("read \"%s\"", TEXTS[i]);
    }
}

static void never_guesses_between_day_and_month(void **state)
{
    enum date_order order = DATE_ORDER_UNKNOWN;
    struct date date;

    (void)state;
    assert_int_equal(date_parse("01/03/2024", &order, &date), DATE_AMBIGUOUS);
    assert_int_equal(date_us("01/03/2024", DATE_DAY_FIRST), date_days(2024, 3, 1) * DAY_US);
    assert_int_equal(date_us("01/03/2024", DATE_MONTH_FIRST), date_days(2024, 1, 3) * DAY_US);
    assert_int_equal(date_parse("13/03/2024", &order, &date), DATE_VALID);
    assert_int_equal(date_parse("03/14/2024", &order, &date), DATE_INVALID);
}

static void agrees_with_the_c_library_on_every_day(void **state)
{
    (void)state;
    for (int64_t us = 0; us < date_days(2170, 1, 1) * DAY_US; us += DAY_US - SECOND_US)
        assert_int_equal(date_us(format_date(us).text, DATE_ORDER_UNKNOWN), us);
}

static void a_zone_is_an_offset_or_a_known_name(void **state)
{
    struct error error;
    struct zone zone;
    bool doubtful = false;

    (void)state;
    assert_true(zone_open(&zone, "+05:30", &error));
    assert_int_equal(zone_to_utc_us(&zone, DAY_US, &doubtful), DAY_US - 330 * MINUTE_US);
    assert_false(zone_open(&zone, "CST+8", &error));
    assert_false(zone_open(&zone, "Europe/Olso", &error));
    assert_contains(error.message, "\"Europe/Olso\" is not a known zone");
}

static void follows_clock_changes_and_flags_the_doubtful_hours(void **state)
{
    static const struct {
        const char *local;
        int offset_h;
        bool doubtful;
    } CASES[] = {{"2024-03-31 01:59", 1, false},
                 {"2024-03-31 02:30", 1, true},
                 {"2024-03-31 03:00", 2, false},
                 {"2024-10-27 02:30", 2, true},
                 {"2024-10-27 03:00", 1, false}};
    struct error error;
    struct zone zone;

    (void)state;
    setenv("TZ", "JST-9", 1);
    if (!zone_open(&zone, "Europe/Oslo", &error))
        skip(); /* tzdata is not installed */
    for (size_t i = 0; i < LENGTH_OF(CASES); i++) {
        int64_t local_us = date_us(CASES[i].local, DATE_ORDER_UNKNOWN);
        bool doubtful = false;

        assert_int_equal(zone_to_utc_us(&zone, local_us, &doubtful),
                         local_us - CASES[i].offset_h * HOUR_US);
        assert_int_equal(doubtful, CASES[i].doubtful);
    }
    zone_close(&zone);
    assert_string_equal(getenv("TZ"), "JST-9");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(reads_one_instant_in_many_spellings),
        cmocka_unit_test(refuses_what_no_calendar_has),
        cmocka_unit_test(never_guesses_between_day_and_month),
        cmocka_unit_test(agrees_with_the_c_library_on_every_day),
        cmocka_unit_test(a_zone_is_an_offset_or_a_known_name),
        cmocka_unit_test(follows_clock_changes_and_flags_the_doubtful_hours),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}
