/* The availability profile: how many alike nodes are free, as a step function of time.
 *
 * After each end, a thousand reservations ask whether they can move up. A tenth can, and nearly all
 * of those slide back a little. So the steps are a linked list, and a booking holds on to its two
 * ends: looking just before it takes no search, and moving it shifts no memory. */
#ifndef CORE_PLAN_COUNT_PROFILE_H
#define CORE_PLAN_COUNT_PROFILE_H

#include "core/railsim.h"

/* Steps are known by their index. The list begins with this one, at time 0. */
#define FIRST_STEP 1

/* A zeroed one has to be reset before use. */
struct count_profile {
    struct count_profile_step {
        int64_t at_us;
        int32_t free;
        uint32_t previous, next; /* past either end is step 0, at RS_NEVER with nothing free */
        uint32_t holders;
    } * steps;
    size_t made, capacity;
    uint32_t first_unused;
};

/* The steps from one up to another. */
struct stretch {
    uint32_t from, until;
};

/* The fewest and the most nodes that are free in a stretch. */
struct free_range {
    int32_t least, most;
};

/* These two are false when out of memory. The second makes room for two more steps. */
bool count_profile_reset(struct count_profile *profile, int32_t nodes);
bool count_profile_make_room(struct count_profile *profile);
void count_profile_clear(struct count_profile *profile);

/* Finds or makes the step that begins at that time, and keeps it until it is let go. The search
 * begins at the step `near`. */
uint32_t count_profile_hold_time(struct count_profile *profile, uint32_t near, int64_t at_us);
void count_profile_let_go(struct count_profile *profile, uint32_t step);

static inline uint32_t count_profile_hold(struct count_profile *profile, uint32_t step)
{
    profile->steps[step].holders++;
    return step;
}

/* Adds free nodes, or takes them if negative. Returns what is then free. */
struct free_range count_profile_add(struct count_profile *profile, struct stretch stretch,
                                    int32_t nodes);

/* The first step, from the one given, at which so many nodes are free for so long; time before
 * `now_us` does not count. The search gives up at a step that lies after `latest_us`, and returns
 * it. */
uint32_t count_profile_first_gap(const struct count_profile *profile, uint32_t from, int32_t nodes,
                                 int64_t duration_us, int64_t now_us, int64_t latest_us);

/* The earliest step from which so many nodes are free all the way up to this one. */
static inline uint32_t count_profile_free_since(const struct count_profile *profile, uint32_t step,
                                                int32_t nodes)
{
    while (profile->steps[profile->steps[step].previous].free >= nodes)
        step = profile->steps[step].previous;
    return step;
}

#endif
