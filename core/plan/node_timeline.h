/* What is free on one node from now on, as a step function of time. It is part of a plan by
 * node. */
#ifndef CORE_PLAN_NODE_TIMELINE_H
#define CORE_PLAN_NODE_TIMELINE_H

#include "core/railsim.h"

struct amounts {
    uint64_t memory_mib;
    uint32_t cpus;
    int32_t gpus;  /* each job's shares count as whole GPUs, so this can fall below 0 */
    int32_t seats; /* a job takes one, or all if it is exclusive */
};

/* A zeroed one has to be reset before use. */
struct node_timeline {
    struct step {
        int64_t at_us;
        struct amounts free;
    } * steps;
    size_t count, capacity;
};

struct period {
    int64_t from_us, until_us;
};

/* A run of times at which a job could start. Both are RS_NEVER if there is none. */
struct gap {
    int64_t first_us, last_us;
};

struct gap_query {
    struct amounts need;
    int64_t duration_us;
    int64_t earliest_us, latest_us; /* of the gap's first start */
    int64_t own_from_us;            /* from here on the job has its room already; or RS_NEVER */
};

enum booking { TAKE, GIVE_BACK };

/* These three are false when out of memory. Booking also forgets what lies before `now_us`. */
bool timeline_reset(struct node_timeline *timeline, struct amounts free);
bool timeline_copy(struct node_timeline *to, const struct node_timeline *from);
bool timeline_book(struct node_timeline *timeline, int64_t now_us, enum booking booking,
                   struct amounts amounts, struct period period);
void timeline_clear(struct node_timeline *timeline);

/* Two that differ only in the past may be taken to differ. */
bool timelines_agree(const struct node_timeline *a, const struct node_timeline *b);

struct gap timeline_first_gap(const struct node_timeline *timeline, const struct gap_query *query);
uint32_t timeline_free_gpus_at(const struct node_timeline *timeline, int64_t at_us);

#endif
