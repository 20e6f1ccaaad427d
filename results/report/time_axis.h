/* The horizontal axis of a run's timelines. It counts from the first arrival, and is labelled with
 * dates if the trace has them. */
#ifndef RESULTS_REPORT_TIME_AXIS_H
#define RESULTS_REPORT_TIME_AXIS_H

#include "results/report/timeline.h"

/* Where a time of the run lies on the axis. */
double time_axis_position(const struct timeline *timeline, double time_s);

/* The margins are the same in each figure, so that their times line up. False, with the reason in
 * the caption, if there is no time to draw. */
bool time_axis_begin(struct plot *plot, const struct timeline *timeline, int height_px);

/* For the panels that follow. Only the lowest of a figure is labelled. */
void time_axis_set_tics(struct plot *plot, const struct timeline *timeline, bool labelled);

#endif
