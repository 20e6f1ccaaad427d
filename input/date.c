#include "input/date.h"

#include <glib.h>
#include <strings.h>
#include <time.h>

#include "core/array.h"
#include "input/decimal.h"

#define DIGITS "0123456789"
#define SEPARATORS " .,-/"

enum { FIRST_YEAR = 1970, LAST_YEAR = 2169, TM_YEAR_ZERO = 1900 };

/* Each take_ function returns where its part of the text ends, or NULL if that part is not there.
 * Given NULL, it returns NULL. */

/* strptime stops inside a number that grows too large, and would read the day 45 as 4. */
static const char *take(const char *at, const char *format, struct tm *parts)
{
    const char *end = at ? strptime(at, format, parts) : NULL;

    return end && is_digit(*end) && is_digit(end[-1]) && (end == at + 1 || !is_digit(end[-2]))
               ? NULL
               : end;
}

static const char *skip(const char *at, const char *characters)
{
    return at ? at + strspn(at, characters) : NULL;
}

/* `fields` are strptime's letters, and any separators may lie between them. */
static const char *take_fields(const char *at, const char *fields, struct tm *parts)
{
    for (const char *field = fields; at && *field; field++) {
        at = take(at, (char[]){'%', *field, 0}, parts);
        if (at && is_digit(*at) && (field[0] == 'm' || field[1] == 'm'))
            return NULL; /* only a separator shows where the number of a month ends */
        if (field[1])
            at = skip(at, SEPARATORS);
    }
    return at && parts->tm_year >= FIRST_YEAR - TM_YEAR_ZERO ? at : NULL;
}

static const char *take_fraction(const char *at, int64_t *fraction_us)
{
    struct decimal fraction;

    if (*at != '.' && *at != ',')
        return at;
    at = decimal_scan(at, *at, &fraction);
    return at && decimal_scale(fraction, SECOND_US, SECOND_US, fraction_us) ? at : NULL;
}

static const char *take_clock(const char *at, int64_t *clock_us)
{
    size_t digits = strspn(at, DIGITS);
    struct tm clock = {0};
    const char *end = take(at, digits == 6 ? "%H%M%S" : "%H:%M:%S", &clock);

    end = end ? take_fraction(end, clock_us) : take(at, digits == 4 ? "%H%M" : "%H:%M", &clock);
    if (!end || (!is_digit(end[-2]) && end[-2] != '.' && end[-2] != ','))
        return NULL; /* 14:3 is a time that was cut short */
    if (g_str_has_prefix(end, "\xe2\x80\xaf"))
        end += 3; /* the narrow space that newer systems put before AM */
    end = skip(end, " ");
    if (*end && take(end, "%p", &(struct tm){0})) {
        if (clock.tm_hour < 1 || clock.tm_hour > 12)
            return NULL;
        clock.tm_hour = clock.tm_hour % 12 + (g_ascii_tolower(*end) == 'p' ? 12 : 0);
        end = skip(end + 2, " ");
    }
    *clock_us += clock.tm_hour * HOUR_US + clock.tm_min * MINUTE_US + clock.tm_sec * SECOND_US;
    return clock.tm_sec <= 60 ? end : NULL;
}

/* 01/03/2024, or 01.03.2024, which always has its day first. */
static const char *take_day_and_month(const char *at, enum date_order *order, struct tm *day)
{
    struct tm month_first = {0};
    const char *day_end = take_fields(at, "dmY", day);
    const char *month_end = take_fields(at, "mdY", &month_first);

    if (*order == DATE_ORDER_UNKNOWN && (day_end || month_end)) {
        if (!month_end || *skip(at, DIGITS) == '.')
            *order = DATE_DAY_FIRST;
        else if (!day_end)
            *order = DATE_MONTH_FIRST;
    }
    if (*order != DATE_MONTH_FIRST)
        return day_end;
    *day = month_first;
    return month_end;
}

/* The spellings that leave no doubt about which number is the day. */
static const char *take_day(const char *at, struct tm *day, int64_t *clock_us)
{
    static const char *const FIELDS[] = {"Ymd", "Ybd", "dbY", "bdY"};
    const char *end;

    if (strspn(at, DIGITS) >= 8)
        return (end = strptime(at, "%Y%m%d", day)) == at + 8 ? end : NULL;
    for (size_t i = 0; i < LENGTH_OF(FIELDS); i++)
        if ((end = take_fields(at, FIELDS[i], day)))
            return end;
    /* ctime has the clock before the year. */
    end = skip(take(skip(take(at, "%b", day), SEPARATORS), "%d", day), SEPARATORS);
    return end ? take_fields(take_clock(end, clock_us), "Y", day) : NULL;
}

enum date_verdict date_parse(const char *text, enum date_order *order, struct date *date)
{
    struct tm day = {0};
    int64_t clock_us = 0, offset_s = 0;
    bool ambiguous = false;
    const char *after_weekday = is_digit(*text) ? NULL : skip(take(text, "%a", &day), " ,");
    const char *start = after_weekday ? after_weekday : text;
    const char *at = take_day(start, &day, &clock_us);

    if (!at) {
        at = take_day_and_month(start, order, &day);
        ambiguous = *order == DATE_ORDER_UNKNOWN && day.tm_mday != day.tm_mon + 1;
    }

    int year = day.tm_year + TM_YEAR_ZERO;

    if (!at || year < FIRST_YEAR || year > LAST_YEAR ||
        !g_date_valid_dmy((GDateDay)day.tm_mday, (GDateMonth)(day.tm_mon + 1), (GDateYear)year))
        return DATE_INVALID;
    at = skip(at, " ,Tt_");
    if (is_digit(*at))
        at = clock_us > 0 ? NULL : take_clock(at, &clock_us);
    if (!at || (*at && !date_parse_offset(at, &offset_s)))
        return DATE_INVALID;
    date->zoned = *at != '\0';
    date->unix_us =
        date_days(year, day.tm_mon + 1, day.tm_mday) * DAY_US + clock_us - offset_s * SECOND_US;
    return ambiguous ? DATE_AMBIGUOUS : DATE_VALID;
}

bool date_parse_offset(const char *text, int64_t *offset_s)
{
    const char *sign = text + (g_ascii_tolower(*text) == 'z');
    struct tm span = {0};

    if (strncasecmp(text, "utc", 3) == 0 || strncasecmp(text, "gmt", 3) == 0)
        sign = text + 3;

    const char *end = sign > text ? sign : NULL;

    if (*sign == '+' || *sign == '-') {
        size_t length = strlen(sign + 1);

        end = take(sign + 1, strchr(sign, ':') ? "%H:%M" : length == 4 ? "%H%M" : "%H", &span);
    }
    *offset_s = (*sign == '-' ? -60 : 60) * (span.tm_hour * 60 + span.tm_min);
    return end && !*end && span.tm_hour <= 14 && (end < text + 2 || end[-2] != ':');
}

int64_t date_days(int year, int month, int day)
{
    enum { JULIAN_DAY_OF_1970 = 719163 }; /* GLib counts from 1 January of the year 1 */
    GDate date = {0};

    g_date_set_dmy(&date, (GDateDay)day, (GDateMonth)month, (GDateYear)year);
    return (int64_t)g_date_get_julian(&date) - JULIAN_DAY_OF_1970;
}

struct short_text format_date(int64_t unix_us)
{
    time_t seconds = (time_t)(unix_us / SECOND_US);
    struct short_text out = {""};
    struct tm parts;

    if (gmtime_r(&seconds, &parts))
        strftime(out.text, sizeof out.text, "%Y-%m-%d %H:%M:%S UTC", &parts);
    return out;
}
