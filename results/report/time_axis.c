#include "results/report/time_axis.h"

#include <math.h>
#include <time.h>

#include "core/array.h"
#include "input/date.h"

#define DAY_S 86400.0
#define MONTH_S (DAY_S * 365.25 / 12)
#define MOST_DATES 7
#define LAST_DATE_UNIX_S 253402300799.0 /* of the year 9999 */

struct time_unit {
    const char *name;
    double seconds;
};

static struct time_unit unit_of(const struct timeline *timeline)
{
    static const struct time_unit UNITS[] = {
        {"days", DAY_S}, {"hours", 3600}, {"minutes", 60}, {"seconds", 1}};
    const struct time_unit *unit = UNITS;

    while (unit->seconds > 1 && timeline->end_s - timeline->begin_s < 3 * unit->seconds)
        unit++;
    return *unit;
}

double time_axis_position(const struct timeline *timeline, double time_s)
{
    return (time_s - timeline->begin_s) / unit_of(timeline).seconds;
}

bool time_axis_begin(struct plot *plot, const struct timeline *timeline, int height_px)
{
    if (!(timeline->end_s > timeline->begin_s)) {
        text_add(&plot->caption, "No time passed in this run.");
        return false;
    }
    plot->height_px = height_px;
    text_add(&plot->header, "%s", unit_of(timeline).name);
    text_add(&plot->commands,
             "set lmargin at screen 0.125\nset rmargin at screen 0.97\nset xrange [0:%.8g]\n",
             time_axis_position(timeline, timeline->end_s));
    return true;
}

static bool shows_dates(const struct timeline *timeline)
{
    return timeline->dated && timeline->origin_unix_s + timeline->begin_s >= 0 &&
           timeline->origin_unix_s + timeline->end_s <= LAST_DATE_UNIX_S;
}

static double date_step_s(const struct timeline *timeline)
{
    static const double STEPS_S[] = {1,           10,          60,         300,        900,
                                     3600,        3 * 3600,    6 * 3600,   12 * 3600,  DAY_S,
                                     2 * DAY_S,   4 * DAY_S,   7 * DAY_S,  14 * DAY_S, MONTH_S,
                                     2 * MONTH_S, 3 * MONTH_S, 6 * MONTH_S};
    double least_s = (timeline->end_s - timeline->begin_s) / MOST_DATES;

    for (size_t i = 0; i < LENGTH_OF(STEPS_S); i++)
        if (STEPS_S[i] >= least_s)
            return STEPS_S[i];
    return ceil(least_s / (12 * MONTH_S)) * 12 * MONTH_S;
}

/* The tic of that number since 1970. Those that are months apart fall on a month's first day. */
static double tic_unix_s(double step_s, int64_t number)
{
    int64_t month = llround(step_s / MONTH_S) * number;

    return step_s < MONTH_S
               ? step_s * (double)number
               : DAY_S * (double)date_days((int)(1970 + month / 12), (int)(month % 12) + 1, 1);
}

static void set_dates(struct plot *plot, const struct timeline *timeline, bool labelled)
{
    double step_s = date_step_s(timeline), origin_s = timeline->origin_unix_s;
    const char *gap = "";

    text_add(&plot->commands, "set xtics (");
    for (int64_t number = (int64_t)((origin_s + timeline->begin_s) / step_s);
         tic_unix_s(step_s, number) <= origin_s + timeline->end_s; number++, gap = ", ") {
        time_t unix_s = (time_t)tic_unix_s(step_s, number);
        char label[32] = "";
        struct tm date;

        if (labelled && gmtime_r(&unix_s, &date))
            (void)(step_s >= DAY_S ? strftime(label, sizeof label, "%Y-%m-%d", &date)
                   : step_s >= 60  ? strftime(label, sizeof label, "%m-%d %H:%M", &date)
                                   : strftime(label, sizeof label, "%H:%M:%S", &date));
        text_add(&plot->commands, "%s'%s' %.8g", gap, label,
                 time_axis_position(timeline, (double)unix_s - origin_s));
    }
    text_add(&plot->commands, ")\n");
}

void time_axis_set_tics(struct plot *plot, const struct timeline *timeline, bool labelled)
{
    if (shows_dates(timeline))
        set_dates(plot, timeline, labelled);
    else
        text_add(&plot->commands, "set format x '%s'\n", labelled ? "%g" : "");
    if (labelled && shows_dates(timeline))
        text_add(
            &plot->commands, "set xlabel 'Date, from the first arrival at %s'\n",
            format_date(llround(timeline->origin_unix_s + timeline->begin_s) * SECOND_US).text);
    else if (labelled)
        text_add(&plot->commands, "set xlabel 'Time since the first arrival (%s)'\n",
                 unit_of(timeline).name);
}
