#include "core/slurm/timetable.h"

#include "core/base/time.h"
#include "core/slurm/cohorts.h"
#include "core/slurm/grid.h"
#include "core/slurm/loops.h"
#include "core/slurm/preempt.h"
#include "core/slurm/priority.h"

void timetable_init(struct timetable *timetable)
{
    *timetable = (struct timetable){.on_event_us = RS_NEVER,
                                    .in_full_us = RS_NEVER,
                                    .backfill_us = RS_NEVER,
                                    .last_main_us = -FAR_FUTURE_US,
                                    .last_backfill_us = -1};
}

/* Brings `due_us` forward to the first cycle from that time on. */
static void call_for(const struct slurm *slurm, int64_t *due_us, int64_t interval_us,
                     int64_t from_us)
{
    if (from_us >= *due_us || from_us > RS_TIME_MAX_US)
        return;
    *due_us = earlier_of(*due_us, grid_ceiling(from_us, later_of(interval_us, 1),
                                               slurm->site->loops.running_for_us));
}

static void call_for_main(struct slurm *slurm, int64_t from_us)
{
    const struct rs_loops *loops = &slurm->site->loops;

    call_for(slurm, &slurm->timetable.in_full_us, loops->immediate ? 0 : loops->main_interval_us,
             from_us);
}

static void call_for_backfill(struct slurm *slurm, int64_t from_us)
{
    if (slurm->site->loops.backfill)
        call_for(slurm, &slurm->timetable.backfill_us, slurm->site->loops.backfill_interval_us,
                 later_of(from_us, slurm->timetable.last_backfill_us + 1));
}

/* A pass that was left out still delays the next. */
static void pass_idly(struct timetable *timetable, int64_t now_us)
{
    if (timetable->idle && timetable->on_event_us < now_us) {
        timetable->last_main_us = timetable->on_event_us;
        timetable->on_event_us = RS_NEVER;
    }
}

void timetable_note_event(struct slurm *slurm)
{
    struct timetable *timetable = &slurm->timetable;
    int64_t now_us = slurm->core->now_us;

    pass_idly(timetable, now_us);
    timetable->idle = false;
    timetable->last_change_us = now_us;
    timetable->on_event_us =
        earlier_of(timetable->on_event_us,
                   later_of(now_us, timetable->last_main_us + slurm->site->loops.submit_delay_us));
    call_for_backfill(slurm, now_us);
}

void timetable_note_victim_gone(struct slurm *slurm)
{
    slurm->timetable.in_full_us = earlier_of(slurm->timetable.in_full_us, slurm->core->now_us);
}

void timetable_note_decision(struct slurm *slurm)
{
    slurm->timetable.last_change_us = slurm->core->now_us;
    call_for_backfill(slurm, slurm->core->now_us);
    if (slurm->site->loops.main_interval_us && !slurm->site->loops.immediate)
        call_for_main(slurm, slurm->core->now_us + 1);
}

static bool run_main_loop(struct slurm *slurm)
{
    struct timetable *timetable = &slurm->timetable;
    const struct rs_loops *loops = &slurm->site->loops;
    int64_t now_us = slurm->core->now_us;
    bool on_event = loops->immediate || timetable->on_event_us <= now_us;
    bool in_full = loops->immediate || timetable->in_full_us <= now_us, cut_short = false;

    if (!main_loop(slurm, in_full ? 0 : loops->main_depth, &cut_short))
        return false;
    timetable->in_full_us = RS_NEVER;
    if (on_event) {
        timetable->on_event_us = RS_NEVER;
        timetable->last_main_us = now_us;
    }
    if (loops->main_interval_us && !loops->immediate && cut_short)
        call_for_main(slurm, now_us + 1);
    return true;
}

/* On an idle cluster, time changes nothing once the reservations have nothing new to show. */
static int64_t if_of_use(const struct slurm *slurm, int64_t time_us)
{
    return slurm->ending || time_us <= reservations_exhausted_us(slurm->site,
                                                                 slurm->timetable.last_change_us)
               ? time_us
               : RS_NEVER;
}

static bool run_backfill(struct slurm *slurm)
{
    struct timetable *timetable = &slurm->timetable;
    int64_t now_us = slurm->core->now_us;

    timetable->backfill_us = RS_NEVER;
    timetable->last_backfill_us = now_us;
    if (!backfill_cycle(slurm)) {
        timetable->backfill_us = now_us;
        return false;
    }
    call_for_backfill(slurm, if_of_use(slurm, slurm->forecast.holds_until_us));
    return true;
}

static bool any_has_a_chance(struct slurm *slurm)
{
    for (size_t i = 0; i < slurm->active_count; i++)
        if (cohort_has_a_chance(slurm, slurm->active[i]))
            return true;
    return false;
}

/* When the mere passing of time next changes what a loop would find. */
static int64_t next_change_us(const struct slurm *slurm)
{
    int64_t at_us = earlier_of(priority_next_change_us(slurm), preempt_next_change_us(slurm));

    return if_of_use(
        slurm, earlier_of(at_us, reservations_next_change_us(slurm->site, slurm->core->now_us)));
}

static bool run_due_loops(struct slurm *slurm)
{
    const struct timetable *timetable = &slurm->timetable;
    const struct rs_loops *loops = &slurm->site->loops;
    int64_t now_us = slurm->core->now_us;
    bool main_is_due =
        loops->immediate || earlier_of(timetable->on_event_us, timetable->in_full_us) <= now_us;

    slurm->preempt_again_us = RS_NEVER;
    if (main_is_due && !run_main_loop(slurm))
        return false;
    bool backfill_is_due = loops->immediate ? loops->backfill : timetable->backfill_us <= now_us;
    if (backfill_is_due && !run_backfill(slurm))
        return false;
    if (main_is_due || backfill_is_due) {
        int64_t change_us = next_change_us(slurm);
        call_for_main(slurm, change_us);
        call_for_backfill(slurm, change_us);
    }
    return true;
}

bool timetable_run(struct slurm *slurm, int64_t *wake_us)
{
    struct timetable *timetable = &slurm->timetable;

    *wake_us = RS_NEVER;
    pass_idly(timetable, slurm->core->now_us);
    if (!run_due_loops(slurm))
        return false;
    timetable->idle = !any_has_a_chance(slurm);
    if (timetable->idle) {
        timetable->in_full_us = timetable->backfill_us = RS_NEVER;
        return true;
    }
    int64_t next_us = earlier_of(timetable->on_event_us,
                                 earlier_of(timetable->in_full_us, timetable->backfill_us));
    *wake_us = is_time(next_us) ? next_us : RS_NEVER;
    return true;
}

bool timetable_is_behind(const struct slurm *slurm, bool backfill)
{
    const struct timetable *timetable = &slurm->timetable;

    if (backfill && slurm->site->loops.backfill)
        return timetable->last_backfill_us < timetable->last_change_us;
    return timetable->on_event_us != RS_NEVER;
}
