/* For "srtf" and "tiresias": the running jobs in the order in which they would be preempted,
 * kept from pass to pass. Under a backlog most passes search hundreds of them in vain, while a
 * job changes its rank only a few times in its life. */
#ifndef CORE_QUEUE_VICTIM_RANKING_H
#define CORE_QUEUE_VICTIM_RANKING_H

#include "core/queue/victims.h"

/* A job may preempt those of a higher rank than its own: the highest first, and of those the latest
 * to arrive. */
struct standing {
    int64_t rank;
    int64_t until_us; /* if the job runs on, its rank holds at least until then; later than now */
};

typedef struct standing standing_function(const struct rs_core *core,
                                          const struct rs_job_view *job);

/* A zeroed one is ready once it has its function. */
struct victim_ranking {
    standing_function *standing_of;

    /* The jobs that have run for min_run, with the first to be preempted at the end. */
    struct ranked {
        struct tree_key key; /* rank and serial */
        uint32_t slot;
        uint32_t node, node_gpus; /* a node of which it holds only some GPUs, if node_gpus */
        uint32_t other_nodes;
    } * items;
    size_t count, capacity;

    /* The tree of all running jobs that could be preempted, by when to rank them next. The value is
     * the rank under which a job is listed. */
    uint32_t reviews;
    struct tree_entry *entries; /* by slot; a serial of 0 for a job that is not in the tree */
    size_t entry_count, entry_capacity;

    /* The last search that found too few nodes. It answers for larger jobs that ask the same of
     * each node. */
    struct shortfall {
        const struct demand *demand; /* NULL if anything has been freed since */
        int64_t rank;
        uint32_t candidates;
    } shortfall;

    uint8_t *freed_gpus; /* scratch, by node */
};

/* Makes room for a new job. False when out of memory. */
bool ranking_admit(struct victim_ranking *ranking, const struct rs_core *core, uint32_t slot);
void ranking_clear(struct victim_ranking *ranking);

/* As the queue rule's `held` and `released`. */
void ranking_hold(struct victim_ranking *ranking, const struct rs_core *core,
                  const struct job_slot *job);
void ranking_release(struct victim_ranking *ranking, const struct rs_core *core,
                     const struct job_slot *job);

/* Call this in each pass before it asks for victims. False when out of memory. */
bool ranking_review(struct victim_ranking *ranking, const struct rs_core *core);

/* Adds in order the jobs that a waiting one may preempt; or none, if it is plain that they would
 * not make room. False when out of memory. */
bool ranking_list_victims(struct victim_ranking *ranking, const struct rs_core *core,
                          const struct job_slot *waiting, struct victims *victims);

#endif
