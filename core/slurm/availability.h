/* The nodes that running jobs will leave, at their limits. A cycle asks this for hundreds of jobs
 * but for few different demands, so each demand's answer is kept until a job starts or stops. */
#ifndef CORE_SLURM_AVAILABILITY_H
#define CORE_SLURM_AVAILABILITY_H

#include "core/state.h"

struct slurm;

/* What is free on some nodes of one word once a running job, and all that end before it, have left.
 * They are several only if the job had them to itself, and then the amounts are left at 0. */
struct release {
    int64_t at_us;
    uint64_t nodes, memory_mib;
    uint32_t word, gpus, shares, cpus, holders;
};

/* Nodes of one word of a set that come to have room at the same time. */
struct freed_nodes {
    int64_t at_us;
    uint64_t nodes;
    uint32_t word;
    uint32_t total; /* of nodes with room, these included */
};

/* The nodes of a supply that have room at one time: those that have now, and the first gains. */
struct available_set {
    uint64_t *nodes;
    size_t freed;
};

/* A plan looks at two times, and the next plan mostly at the same two. */
enum moment { AT_START, AT_GROUP_END, MOMENTS };

/* The nodes that have room for one demand, as time goes on. */
struct availability {
    const struct part *part; /* one that has the demand */
    uint64_t serial;         /* new whenever it is worked out afresh */
    struct available_set available[MOMENTS];
    uint64_t *lacking; /* those that would do if idle, and have no gain yet */
    uint32_t count_now;
    struct freed_nodes *freed; /* in order of time; a node is in one at most */
    size_t freed_count;
    size_t releases_seen;
};

struct availability_cache {
    /* In order of time, and listed only as far as anybody has looked. */
    struct release *releases;
    size_t release_count, release_capacity;
    uint32_t next_to_end;
    const struct job_owner *preemptor; /* whose victims are listed as leaving now; or NULL */
    uint32_t *last_release;            /* by node; it counts only if that entry is about the node */

    struct availability **kept; /* those from kept_count on are spare */
    size_t kept_count, made_count, kept_capacity;
    uint64_t last_serial;
    struct availability **of_part; /* for the layout at hand */
    size_t part_capacity;
};

/* On failure, they still have to be cleared. Later, want of memory sets forecast.broken. */
bool availability_cache_init(struct availability_cache *cache, const struct machine *machine);
void availability_cache_clear(struct availability_cache *cache);

/* For when what runs, or the time, has changed. */
void availability_cache_forget(struct slurm *slurm);

/* Fills in of_part, as if all that `preemptor` may stop had gone already; it may be NULL. False
 * when out of memory. */
bool availability_cache_gather(struct slurm *slurm, const struct layout *layout,
                               const struct job_owner *preemptor);

/* Does a running job leave at that very time? A supply has been moved there. */
bool availability_cache_change_at(const struct availability_cache *cache, int64_t at_us);

/* The slow half of the next. */
int64_t availability_look_ahead(struct slurm *slurm, struct availability *timeline, size_t index,
                                int64_t by_us);

/* When that gain comes, if it does by `by_us`; else a time after that before which it does not. */
static inline int64_t availability_freed_us(struct slurm *slurm, struct availability *timeline,
                                            size_t index, int64_t by_us)
{
    return index < timeline->freed_count ? timeline->freed[index].at_us
                                         : availability_look_ahead(slurm, timeline, index, by_us);
}

/* Likewise for when it first has so many nodes. */
int64_t availability_enough_us(struct slurm *slurm, struct availability *timeline, uint32_t count,
                               int64_t by_us);

/* Makes a stock that of the time, which may lie before its last one. */
static inline void availability_move_to(struct slurm *slurm, struct availability *timeline,
                                        enum moment moment, int64_t at_us)
{
    const struct freed_nodes *freed = timeline->freed;
    uint64_t *nodes = timeline->available[moment].nodes;
    size_t taken = timeline->available[moment].freed;

    for (; taken && freed[taken - 1].at_us > at_us; taken--)
        nodes[freed[taken - 1].word] ^= freed[taken - 1].nodes;
    for (; availability_freed_us(slurm, timeline, taken, at_us) <= at_us; taken++)
        nodes[freed[taken].word] ^= freed[taken].nodes;
    timeline->available[moment].freed = taken;
}

/* How many nodes there are with so many of the gains. */
static inline uint32_t availability_count(const struct availability *timeline, size_t freed)
{
    return freed ? timeline->freed[freed - 1].total : timeline->count_now;
}

#endif
