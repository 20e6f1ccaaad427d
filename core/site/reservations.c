#include "core/site/reservations.h"

#include "core/base/time.h"

int64_t reservation_occurrence_us(const struct rs_reservation *reservation, int64_t time_us)
{
    if (reservation->end_us == reservation->start_us)
        return RS_NEVER;
    if (time_us < reservation->end_us)
        return reservation->start_us;
    if (!reservation->repeat_us)
        return RS_NEVER;
    return reservation->start_us +
           ((time_us - reservation->end_us) / reservation->repeat_us + 1) * reservation->repeat_us;
}

void reservations_deny(const struct site_config *site, uint32_t own, int64_t start_us,
                       int64_t end_us, uint64_t *denied)
{
    if (own) {
        bitmap_copy(denied, site_partition_nodes(site, 0), site->words);
        if (reservation_occurrence_us(&site->reservations[own], start_us) <= start_us)
            bitmap_subtract(denied, site_reservation_nodes(site, own), site->words);
        return;
    }
    bitmap_clear(denied, site->words);
    for (uint32_t i = 1; i <= site->reservation_count; i++)
        if (reservation_occurrence_us(&site->reservations[i], start_us) < end_us)
            bitmap_unite(denied, site_reservation_nodes(site, i), site->words);
}

int64_t reservations_last_start_us(const struct site_config *site, int64_t now_us, int64_t end_us)
{
    int64_t last_us = now_us;

    for (uint32_t i = 1; i <= site->reservation_count; i++) {
        int64_t at_us = reservation_occurrence_us(&site->reservations[i], now_us);
        last_us = at_us < end_us ? later_of(last_us, at_us) : last_us;
    }
    return last_us;
}

int64_t reservations_next_start_us(const struct site_config *site, int64_t now_us, int64_t end_us)
{
    int64_t next_us = RS_NEVER;

    for (uint32_t i = 1; i <= site->reservation_count; i++) {
        int64_t at_us = reservation_occurrence_us(&site->reservations[i], now_us);
        next_us = at_us >= end_us ? earlier_of(next_us, at_us) : next_us;
    }
    return next_us;
}

int64_t reservations_next_change_us(const struct site_config *site, int64_t after_us)
{
    int64_t next_us = RS_NEVER;

    for (uint32_t i = 1; i <= site->reservation_count; i++) {
        const struct rs_reservation *reservation = &site->reservations[i];
        int64_t at_us = reservation_occurrence_us(reservation, after_us);
        if (at_us <= after_us)
            at_us += reservation->end_us - reservation->start_us;
        next_us = earlier_of(next_us, at_us);
    }
    return next_us;
}

int64_t reservations_exhausted_us(const struct site_config *site, int64_t from_us)
{
    int64_t repeat_us = 0;

    for (uint32_t i = 1; i <= site->reservation_count; i++) {
        const struct rs_reservation *reservation = &site->reservations[i];
        from_us = later_of(from_us, reservation->end_us < FAR_FUTURE_US ? reservation->end_us
                                                                        : reservation->start_us);
        repeat_us = later_of(repeat_us, reservation->repeat_us);
    }
    /* Slurm's periods of an hour, a day and a week divide each other. */
    return from_us + 2 * repeat_us;
}
