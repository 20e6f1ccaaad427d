/* A source of random faults: every part of one kind suffers them, each on its own clock. */
#ifndef WORKLOADS_FAULTS_SOURCE_H
#define WORKLOADS_FAULTS_SOURCE_H

#include "workloads/faults/distribution.h"
#include "workloads/faults/parts.h"

enum { CAUSE_SIZE = sizeof((struct fault){0}.cause), SOURCE_MAX_CAUSES = 32 };

struct cause_mix {
    struct cause {
        char name[CAUSE_SIZE];
        double weight; /* 0 after the last */
    } causes[SOURCE_MAX_CAUSES];
};

/* Faults that another one brings on. They are part of the source's rate, not added to it. */
struct aftermath {
    double share; /* of all the source's faults */
    int64_t within_us;
};

struct fault_source {
    char name[CAUSE_SIZE]; /* keys its random streams, and is the cause where there is no mix */
    enum part_kind part;
    enum fault_effect effect;
    double factor;
    double rate_a_day;        /* of a part that is up */
    struct distribution gaps; /* only its form: the mean follows from the rate */
    struct distribution repair;
    struct cause_mix mix;
    double proneness_shape;      /* of the gamma multiplier on each part's rate; 0 for none */
    struct aftermath recurrence; /* on the same part, after its return */
    struct aftermath bursts;     /* on another part, after the fault */
};

/* One part under one source. */
struct fault_clock {
    struct random_stream stream;
    const struct fault_source *source;
    double mean_gap_us;
    struct fault_part part;
};

struct fault_clock fault_clock_for(const struct fault_source *source, struct fault_part part,
                                   uint64_t seed);

/* Draws a fault that is not yet aimed at anything. */
struct fault fault_clock_strike(struct fault_clock *clock, int64_t at_us);

/* From the part's return to its next fault; never 0. */
int64_t fault_clock_gap_us(struct fault_clock *clock);

/* Whether a fault spreads; if so, how much later. */
bool fault_clock_spreads(struct fault_clock *clock, int64_t *delay_us);
/* To which of `others` parts, of which there is one at least. */
uint32_t fault_clock_victim(struct fault_clock *clock, uint32_t others);

/* What an arbitrary moment of the long run finds. */
struct clock_state {
    bool out;
    int64_t next_us;    /* until its next fault, if it is not out */
    uint32_t spread;    /* faults that it has brought on, and that are not yet repaired */
    uint32_t spreading; /* and those that are yet to strike */
};

struct clock_state fault_clock_look(struct fault_clock *clock);
/* A fault that struck before such a moment, and is not repaired before it. */
struct fault fault_clock_under_way(struct fault_clock *clock, int64_t now_us);
/* From such a moment until a fault that is spreading strikes. */
int64_t fault_clock_rest_of_delay_us(struct fault_clock *clock);

#endif
