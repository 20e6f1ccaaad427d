/* Distributions of times, drawn as the share that took longer than each time, or no longer. Their
 * size does not depend on how many times they hold. */
#ifndef RESULTS_REPORT_TAIL_H
#define RESULTS_REPORT_TAIL_H

#include "results/report/plot.h"

/* Points run from 10 ns to 10^10 s, evenly on a logarithmic axis. */
enum { TAIL_POINTS_A_DECADE = 20, TAIL_FIRST_DECADE = -8, TAIL_POINTS = 18 * 20 + 1 };

struct tail {
    double count;
    double up_to[TAIL_POINTS]; /* those above the point before, and not above this one */
};

void tail_add(struct tail *tail, double time_s, double count);

struct tails {
    struct tail items[PLOT_SERIES];
    const char *names[PLOT_SERIES];
    size_t count;
    const char *x_label, *y_label;
    double from_s;   /* where the axis begins */
    double target_s; /* marked as the wait target, unless it is 0 */
    bool cumulative; /* the share that took no longer, on a linear axis */
};

/* Leaves out the empty ones. False, with nothing drawn, if no time is above `from_s`. */
bool tails_draw(struct plot *plot, const struct tails *tails);

#endif
