#include "results/report/tail.h"

#include <math.h>
#include <string.h>

#define NO_CURVE " (none)"

static const char TIME_TICS[] =
    "set xtics ('10 ns' 1e-8, '100 ns' 1e-7, '1 µs' 1e-6, '10 µs' 1e-5, '100 µs' 1e-4,"
    " '1 ms' 1e-3, '10 ms' 1e-2, '100 ms' 0.1, '1 s' 1, '10 s' 10, '1 min' 60, '10 min' 600,"
    " '1 h' 3600, '6 h' 21600, '1 d' 86400, '7 d' 604800, '30 d' 2592000, '1 y' 31536000)\n";

static int point_of(double time_s)
{
    double point = ceil((log10(fmax(time_s, 1e-9)) - TAIL_FIRST_DECADE) * TAIL_POINTS_A_DECADE);

    return (int)fmin(fmax(point, 0), TAIL_POINTS - 1);
}

static double time_s_at(int point)
{
    return pow(10, (double)point / TAIL_POINTS_A_DECADE + TAIL_FIRST_DECADE);
}

void tail_add(struct tail *tail, double time_s, double count)
{
    tail->up_to[time_s > 0 ? point_of(time_s) : 0] += count;
    tail->count += count;
}

static double percent_above(const struct tail *tail, int point)
{
    double above = 0;

    while (++point < TAIL_POINTS)
        above += tail->up_to[point];
    return 100 * above / tail->count;
}

/* Returns the last point, at which all have ended, and finds the least share above none. */
static int add_rows(struct plot *plot, const struct tails *tails, double *least_percent)
{
    for (int point = point_of(tails->from_s);; point++) {
        bool ended = true;

        text_add(&plot->rows, "%.4g", time_s_at(point));
        for (size_t i = 0; i < tails->count; i++) {
            double percent = percent_above(&tails->items[i], point);

            text_add(&plot->rows, ",%.6g", tails->cumulative ? 100 - percent : percent);
            ended &= percent == 0;
            *least_percent = percent > 0 ? fmin(*least_percent, percent) : *least_percent;
        }
        text_add(&plot->rows, "\n");
        if (ended)
            return point;
    }
}

static void set_axes(struct plot *plot, const struct tails *tails, double until_s,
                     double least_percent)
{
    text_add(&plot->commands,
             "set logscale %s\nset grid xtics\n%sset format y '%%g%%%%'\nset ytics 10\n"
             "set xrange [%g:%g]\nset yrange [%g:100]\nset xlabel '%s'\nset ylabel '%s'\n"
             "set tmargin 1.5\nset rmargin 4\n",
             tails->cumulative ? "x" : "xy", TIME_TICS, tails->from_s, until_s,
             tails->cumulative ? 0 : least_percent, tails->x_label, tails->y_label);
    if (tails->target_s >= tails->from_s)
        text_add(&plot->commands,
                 "set arrow from %g, graph 0 to %g, graph 1 nohead linecolor " GREY "\n"
                 "set label 'wait target' at %g, graph 1 center offset 0,0.6 textcolor " GREY "\n",
                 tails->target_s, tails->target_s, tails->target_s);
}

static bool has_curve(const struct tails *tails, size_t index)
{
    return percent_above(&tails->items[index], point_of(tails->from_s)) > 0;
}

static void draw_filled(struct plot *plot, const struct tails *tails, const size_t *styles)
{
    double least_percent = 10;
    int last = add_rows(plot, tails, &least_percent);
    bool all_have_curves = true;

    if (least_percent == 10 && last == point_of(tails->from_s))
        return;
    least_percent = fmax(pow(10, ceil(log10(least_percent)) - 1), 0.001);
    plot->height_px = 350;
    for (size_t i = 0; i < tails->count; i++)
        all_have_curves &= has_curve(tails, i);
    plot_place_key(plot, tails->names, tails->count, all_have_curves ? 0 : strlen(NO_CURVE));
    set_axes(plot, tails, 1.5 * fmax(time_s_at(last), tails->target_s), least_percent);
    text_add(&plot->header, "time_s");
    for (size_t i = 0; i < tails->count; i++) {
        plot_add_column(plot, tails->names[i],
                        tails->cumulative ? ": percent within" : ": percent above");
        /* A logarithmic axis has no 0, so a line ends by leaving through the floor. */
        text_add(&plot->commands,
                 "%s $data using 1:($%zu > 0 ? $%zu : 1e-12) with lines ls %zu title ",
                 i ? ", \\\n    " : "plot", i + 2, i + 2, styles[i]);
        text_add_gnuplot(&plot->commands, tails->names[i], PLOT_NAME_CHARACTERS);
        if (!has_curve(tails, i))
            text_add(&plot->commands, ".'" NO_CURVE "'");
    }
    text_add(&plot->commands, "\n");
}

bool tails_draw(struct plot *plot, const struct tails *tails)
{
    struct tails filled = *tails;
    size_t styles[PLOT_SERIES] = {0};

    filled.count = 0;
    for (size_t i = 0; i < tails->count; i++)
        if (tails->items[i].count > 0) {
            styles[filled.count] = i + 1;
            filled.names[filled.count] = tails->names[i];
            filled.items[filled.count++] = tails->items[i];
        }
    draw_filled(plot, &filled, styles);
    return plot->commands.length > 0;
}
