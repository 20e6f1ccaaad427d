/* The nodes that running jobs will leave, at their limits. A cycle asks this for hundreds of jobs
 * but for few different demands, so each demand's answer is kept until a job starts or stops. */
#ifndef CORE_SLURM_SUPPLY_H
#define CORE_SLURM_SUPPLY_H

#include "core/state.h"

struct slurm;

/* What is free on some nodes of one word once a running job, and all that end before it, have left.
 * They are several only if the job had them to itself, and then the amounts are left at 0. */
struct vacancy {
    int64_t at_us;
    uint64_t nodes, memory_mib;
    uint32_t word, gpus, shares, cpus, holders;
};

/* Nodes of one word of a set that come to have room at the same time. */
struct gain {
    int64_t at_us;
    uint64_t nodes;
    uint32_t word;
    uint32_t total; /* of nodes with room, these included */
};

/* The nodes of a supply that have room at one time: those that have now, and the first gains. */
struct stock {
    uint64_t *nodes;
    size_t gains;
};

/* A plan looks at two times, and the next plan mostly at the same two. */
enum moment { AT_START, AT_GROUP_END, MOMENTS };

/* The nodes that have room for one demand, as time goes on. */
struct supply {
    const struct part *part; /* one that has the demand */
    uint64_t serial;         /* new whenever it is worked out afresh */
    struct stock stocks[MOMENTS];
    uint64_t *lacking; /* those that would do if idle, and have no gain yet */
    uint32_t count_now;
    struct gain *gains; /* in order of time; a node is in one at most */
    size_t gain_count;
    size_t vacancies_seen;
};

struct supplies {
    /* In order of time, and listed only as far as anybody has looked. */
    struct vacancy *vacancies;
    size_t vacancy_count, vacancy_capacity;
    uint32_t next_to_end;
    const struct job_owner *preemptor; /* whose victims are listed as leaving now; or NULL */
    uint32_t *last_vacancy;            /* by node; it counts only if that entry is about the node */

    struct supply **kept; /* those from kept_count on are spare */
    size_t kept_count, made_count, kept_capacity;
    uint64_t last_serial;
    struct supply **of_part; /* for the layout at hand */
    size_t part_capacity;
};

/* On failure, they still have to be cleared. Later, want of memory sets forecast.broken. */
bool supplies_init(struct supplies *supplies, const struct machine *machine);
void supplies_clear(struct supplies *supplies);

/* For when what runs, or the time, has changed. */
void supplies_forget(struct slurm *slurm);

/* Fills in of_part, as if all that `preemptor` may stop had gone already; it may be NULL. False
 * when out of memory. */
bool supplies_gather(struct slurm *slurm, const struct layout *layout,
                     const struct job_owner *preemptor);

/* Does a running job leave at that very time? A supply has been moved there. */
bool supplies_change_at(const struct supplies *supplies, int64_t at_us);

/* The slow half of the next. */
int64_t supply_look_for_gain(struct slurm *slurm, struct supply *supply, size_t index,
                             int64_t by_us);

/* When that gain comes, if it does by `by_us`; else a time after that before which it does not. */
static inline int64_t supply_gain_us(struct slurm *slurm, struct supply *supply, size_t index,
                                     int64_t by_us)
{
    return index < supply->gain_count ? supply->gains[index].at_us
                                      : supply_look_for_gain(slurm, supply, index, by_us);
}

/* Likewise for when it first has so many nodes. */
int64_t supply_enough_us(struct slurm *slurm, struct supply *supply, uint32_t count, int64_t by_us);

/* Makes a stock that of the time, which may lie before its last one. */
static inline void supply_move_to(struct slurm *slurm, struct supply *supply, enum moment moment,
                                  int64_t at_us)
{
    const struct gain *gains = supply->gains;
    uint64_t *nodes = supply->stocks[moment].nodes;
    size_t taken = supply->stocks[moment].gains;

    for (; taken && gains[taken - 1].at_us > at_us; taken--)
        nodes[gains[taken - 1].word] ^= gains[taken - 1].nodes;
    for (; supply_gain_us(slurm, supply, taken, at_us) <= at_us; taken++)
        nodes[gains[taken].word] ^= gains[taken].nodes;
    supply->stocks[moment].gains = taken;
}

/* How many nodes there are with so many of the gains. */
static inline uint32_t supply_count(const struct supply *supply, size_t gains)
{
    return gains ? supply->gains[gains - 1].total : supply->count_now;
}

#endif
