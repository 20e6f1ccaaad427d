/* The time zone in which to read dates that name none. */
#ifndef INPUT_ZONE_H
#define INPUT_ZONE_H

#include "input/error.h"

/* Zeroed, it is UTC. */
struct zone {
    int64_t offset_s;
    void *rules; /* a GTimeZone, or NULL for a fixed offset */
};

/* `name` is an IANA name or an offset; NULL or "" is UTC. */
bool zone_open(struct zone *zone, const char *name, struct error *error);

/* A time that the clocks showed twice, or skipped, is read by the offset before the change, and
 * sets `doubtful`. */
int64_t zone_to_utc_us(const struct zone *zone, int64_t local_us, bool *doubtful);
void zone_close(struct zone *zone);

#endif
