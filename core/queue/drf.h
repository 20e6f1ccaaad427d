/* The state of the rule "drf". drf.c says how it works. */
#ifndef CORE_QUEUE_DRF_H
#define CORE_QUEUE_DRF_H

#include "core/queue/preemptors.h"

enum { GPUS, CPUS, MEMORY, RESOURCES };

struct account {
    double held[RESOURCES]; /* whole numbers, so that sums are exact */
    uint32_t running;
    uint32_t head;         /* its first waiting job, until it has had its turn in this pass */
    uint64_t claim_serial; /* of the waiting job for which it has reclaimed room, or 0 */
    bool done;
};

struct drf {
    struct account *accounts;
    size_t count, capacity;
    struct map index_by_account; /* from 1 */
    double total[RESOURCES];
    uint64_t health_seen;
    bool counted; /* the accounts know of every running job */
    struct victims victims;
    struct preemptors preemptors;
};

#endif
