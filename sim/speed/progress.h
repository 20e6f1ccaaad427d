/* How far one attempt has got. It restarts, then works, and stalls for a checkpoint after each
 * stretch of work but the last. Checkpoints are arithmetic, not events. */
#ifndef SIM_SPEED_PROGRESS_H
#define SIM_SPEED_PROGRESS_H

#include <stdint.h>

struct attempt_progress {
    int64_t since_us; /* everything below is as of this time */
    int64_t work_left_us, unsaved_us;
    int64_t restart_left_us, stall_left_us;

    int64_t checkpoint_every_us; /* of work; 0 for never */
    int64_t checkpoint_stall_us;

    /* Factors on the time that work takes. Under an infinite slowdown nothing moves at all. */
    double network, fault_slowdown;

    int64_t in_restart_us, in_checkpoints_us;
    double in_network_us;
};

/* `now_us` is no later than the end. */
void progress_advance(struct attempt_progress *progress, int64_t now_us);

/* Begins a checkpoint, unless one is under way, and returns how long it will take. */
int64_t progress_save(struct attempt_progress *progress);

/* If nothing changes: RS_NEVER under an infinite slowdown, else at most RS_TIME_MAX_US + 1. */
int64_t progress_end_us(const struct attempt_progress *progress);

/* The work between checkpoints that finishes soonest, by Daly's refinement of Young's rule. */
int64_t optimal_checkpoint_interval_us(double between_faults_us, int64_t stall_us);

#endif
