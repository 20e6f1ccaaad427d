/* When Slurm's main loop and backfill run: batch_sched_delay, sched_interval and bf_interval. A
 * run is left out if it would find what the last one found. */
#ifndef CORE_SLURM_TIMERS_H
#define CORE_SLURM_TIMERS_H

#include "core/slurm/state.h"

void timers_init(struct timers *timers);

/* An event calls for the main loop soon, and for backfill at its next cycle. */
void timers_note_event(struct slurm *slurm);
/* The room that a victim leaves is offered at once, however lately the main loop ran. */
void timers_note_victim_gone(struct slurm *slurm);
/* What one loop has done may let either do more at its next interval. */
void timers_note_decision(struct slurm *slurm);

/* Runs the loops that are due. False when out of memory, and then they remain so. */
bool timers_run(struct slurm *slurm, int64_t *wake_us);

/* Does a loop have yet to see the last change? */
bool timers_is_behind(const struct slurm *slurm, bool backfill);

#endif
