#include "sim/speed/progress.h"

#include <math.h>

#include "core/base/time.h"
#include "core/railsim.h"

#define TOO_LONG_US (RS_TIME_MAX_US + 1)

static int64_t time_for(const struct attempt_progress *progress, int64_t work_us)
{
    double factor = progress->network * progress->fault_slowdown;

    if (factor == 1)
        return work_us;
    return (int64_t)fmin(ceil((double)work_us * factor), (double)TOO_LONG_US);
}

/* Takes what it can of `wanted_us` from the time that has passed, and returns that. */
static int64_t spend(int64_t *elapsed_us, int64_t *wanted_us)
{
    int64_t spent_us = earlier_of(*elapsed_us, *wanted_us);

    *elapsed_us -= spent_us;
    *wanted_us -= spent_us;
    return spent_us;
}

static void go_on_saving(struct attempt_progress *progress, int64_t *elapsed_us)
{
    progress->in_checkpoints_us += spend(elapsed_us, &progress->stall_left_us);
    if (!progress->stall_left_us)
        progress->unsaved_us = 0;
}

static void do_work(struct attempt_progress *progress, int64_t work_us)
{
    progress->work_left_us -= work_us;
    progress->unsaved_us += work_us;
    progress->in_network_us += (double)work_us * (progress->network - 1);
}

/* The work until the next checkpoint or the end. */
static int64_t stretch_us(const struct attempt_progress *progress)
{
    int64_t unsaved_us = progress->stall_left_us ? 0 : progress->unsaved_us;

    if (!progress->checkpoint_every_us)
        return progress->work_left_us;
    return earlier_of(progress->work_left_us, progress->checkpoint_every_us - unsaved_us);
}

static void pass_checkpoints(struct attempt_progress *progress, int64_t *elapsed_us)
{
    int64_t first_us = stretch_us(progress), every_us = progress->checkpoint_every_us;

    if (first_us == progress->work_left_us || *elapsed_us < time_for(progress, first_us))
        return;
    *elapsed_us -= time_for(progress, first_us);
    do_work(progress, first_us);

    int64_t cycle_us = progress->checkpoint_stall_us + time_for(progress, every_us);
    int64_t cycles = earlier_of(*elapsed_us / cycle_us, (progress->work_left_us - 1) / every_us);
    *elapsed_us -= cycles * cycle_us;
    do_work(progress, cycles * every_us);
    progress->in_checkpoints_us += cycles * progress->checkpoint_stall_us;
    progress->unsaved_us = every_us;
    progress->stall_left_us = progress->checkpoint_stall_us;
    go_on_saving(progress, elapsed_us);
}

void progress_advance(struct attempt_progress *progress, int64_t now_us)
{
    int64_t elapsed_us = now_us - progress->since_us;

    progress->since_us = now_us;
    if (isinf(progress->fault_slowdown))
        return;
    progress->in_restart_us += spend(&elapsed_us, &progress->restart_left_us);
    if (progress->stall_left_us)
        go_on_saving(progress, &elapsed_us);
    if (!elapsed_us)
        return;
    pass_checkpoints(progress, &elapsed_us);

    int64_t most_us = stretch_us(progress);
    if (elapsed_us < time_for(progress, most_us))
        most_us = earlier_of(most_us, (int64_t)((double)elapsed_us /
                                                (progress->network * progress->fault_slowdown)));
    do_work(progress, most_us);
}

int64_t progress_save(struct attempt_progress *progress)
{
    if (!progress->stall_left_us)
        progress->stall_left_us = progress->checkpoint_stall_us;
    if (!progress->stall_left_us)
        progress->unsaved_us = 0;
    return progress->stall_left_us;
}

int64_t progress_end_us(const struct attempt_progress *progress)
{
    if (isinf(progress->fault_slowdown))
        return RS_NEVER;
    int64_t first_us = stretch_us(progress), rest_us = progress->work_left_us - first_us;
    int64_t end_us = progress->since_us + progress->restart_left_us + progress->stall_left_us +
                     time_for(progress, first_us);

    if (rest_us) {
        int64_t every_us = progress->checkpoint_every_us, cycles = (rest_us - 1) / every_us;
        int64_t cycle_us = progress->checkpoint_stall_us + time_for(progress, every_us);
        if (cycles > TOO_LONG_US / cycle_us)
            return TOO_LONG_US;
        end_us += cycles * cycle_us + progress->checkpoint_stall_us +
                  time_for(progress, rest_us - cycles * every_us);
    }
    return earlier_of(end_us, TOO_LONG_US);
}

int64_t optimal_checkpoint_interval_us(double between_faults_us, int64_t stall_us)
{
    double stall = (double)stall_us, ratio = stall / (2 * between_faults_us);
    double interval_us =
        ratio < 1 ? sqrt(2 * stall * between_faults_us) * (1 + sqrt(ratio) / 3 + ratio / 9) - stall
                  : between_faults_us;

    return (int64_t)fmin(fmax(interval_us, 1), (double)TOO_LONG_US);
}
