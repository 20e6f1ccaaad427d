/* The core's insides, shared by its files. */
#ifndef CORE_STATE_H
#define CORE_STATE_H

#include "core/base/map.h"
#include "core/base/tree.h"
#include "core/placement/place.h"
#include "core/policy.h"
#include "core/settings.h"
#include "core/site/terms.h"

/* Jobs are known by their slot in rs_core.jobs. */
#define NO_JOB 0

enum job_state {
    JOB_GATED, /* not eligible */
    JOB_WAITING,
    JOB_PLANNED,  /* waiting, but out of the queue and in the queue rule's care */
    JOB_STARTING, /* holds its spans from here on */
    JOB_RUNNING,
    JOB_STOPPING, /* cancelled, so it is forgotten however its attempt ends */
};

/* A job may wait a while for a stricter shape than its usual one: first for few leaves or the
 * tightest domain, and then for its packed shape. */
enum { FOR_TOPOLOGY, FOR_PACKING, PATIENCE_KINDS };

struct patience {
    struct jobspec *spec; /* NULL if it does not wait for this */
    int64_t wait_us;      /* from when it becomes eligible */
};

/* See gates.h. */
struct gate {
    struct jobspec *usual_spec;
    struct patience patience[PATIENCE_KINDS];
    int64_t begin_us;
    uint32_t open_dependencies;
    uint32_t array; /* from 1, in rs_core.arrays */
    bool held, any_dependency, doomed;
    bool has_array_place, waits_in_array;
    bool timed;     /* it is in rs_core.timers */
    bool announced; /* the caller knows that it has been eligible */
};

struct dependent {
    uint64_t serial; /* tells whether the slot still has that job */
    uint32_t slot;
    enum rs_dependency_kind kind;
};

/* The tasks that share a limit. */
struct array {
    uint64_t id;
    uint32_t members, room;
    uint32_t waiting; /* a tree */
    uint32_t next_unused;
};

struct job_slot {
    uint64_t id;
    uint64_t serial; /* its place in the order of arrival */
    struct jobspec *spec;
    enum job_state state;
    uint32_t attempt;
    int64_t limit_us;
    int64_t submit_us;  /* or when it was last requeued */
    int64_t arrived_us; /* when it first became eligible */
    int64_t run_us;     /* in its earlier attempts */
    int64_t eligible_us, start_us, expected_end_us;
    struct job_owner owner;
    const struct terms *terms; /* NULL if the site has nothing to say of it */
    struct shape_queue *usual_queue, *patient_queues[PATIENCE_KINDS]; /* for the gate's jobspecs */
    uint32_t passed_with; /* its size, if the rule "rail" let it pass the head */
    bool no_requeue;
    bool preempted; /* this attempt has been told to stop */
    struct gate gate;
    struct dependent *dependents;
    size_t dependent_count, dependent_capacity;
    struct rs_span *spans;
    size_t span_capacity;
    uint32_t span_count;
    uint32_t gpu_count, exclusive_nodes, full_nodes; /* in the spans; shared GPUs do not count */
    uint32_t next_unused;
};

/* See jobspecs.h. */
struct jobspec {
    struct request request; /* only its shape means anything */
    struct shape shape;
    uint32_t number;                /* from 1 */
    struct shape_queue *last_queue; /* of its last job, and mostly of the next too */
    uint64_t health_seen;           /* fits_up is as of this rs_core.health_changes */
    uint64_t gpu_types;             /* for census_add, which fills it in */
    bool fits_up;
};

struct jobspecs {
    struct jobspec **items;
    size_t count, capacity;
    struct map by_hash;
};

/* Waiting jobs that differ in nothing that decides whether they can start but their time limits. */
struct shape_queue {
    struct jobspec *spec;
    const struct terms *terms;
    uint32_t account;     /* 0 unless the queue rule has queues by account */
    uint32_t tree, first; /* in queue order, valued by time limit */
    uint32_t active_at;   /* in queues.active, while it has jobs */
};

/* See queue/queue.h. */
struct queues {
    struct shape_queue **all, **active;
    struct backfill_candidate *candidates; /* room for one a queue */
    size_t count, active_count, capacity, active_capacity, candidate_capacity;
    struct map by_hash;
    uint32_t known_head; /* NO_JOB unless it surely is queue_head's answer */
};

struct pending_decision {
    struct rs_decision decision;
    size_t first_span;
};

/* The nodes that are part of the cluster, failed or not: those that are neither absent nor away. */
struct roster {
    struct space space;  /* as if nothing ran or had failed */
    struct rs_node most; /* the most GPUs, shares of one and CPUs that any has; nothing else */
    bool uniform;        /* all have the same resources */
    uint64_t changes;
    uint32_t last_changed; /* a node */
    bool unsettled;        /* only the space is up to date: see roster_settle */
};

struct rs_core {
    struct machine machine;
    struct space live;    /* now */
    struct space up;      /* as if nothing ran */
    struct space healthy; /* as if nothing ran, had failed or was away */
    struct roster roster;
    uint64_t health_changes;
    int64_t now_us;
    int64_t last_change_us; /* when an event last came, or a job became eligible */

    struct site_config site;
    struct terms_table terms;
    uint64_t *denied_now; /* what site_excluded_now returns */

    const struct queue_rule *queue_rule;
    void *queue_state;
    const struct placement_rule *placement_rule;
    void *placement_state;
    struct policy queue_policy, placement_policy;
    double settings[SETTING_COUNT];
    uint64_t seed;
    int64_t requeue_delay_us;
    struct request request; /* the one being read */
    struct search search;
    struct proposal proposal;

    struct job_slot *jobs;
    struct tree_entry *entries; /* by slot too */
    size_t slot_count, job_capacity, entry_capacity;
    uint32_t first_unused;
    uint64_t last_serial;
    struct map slot_by_id;
    uint32_t running; /* the tree of jobs that hold spans, by expected end */
    int64_t no_overrun_before_us;

    struct tree_entry *timer_entries; /* by slot */
    size_t timer_capacity;
    uint32_t timers; /* the tree of jobs to look at again, by when */
    struct array *arrays;
    size_t array_count, array_capacity;
    uint32_t first_unused_array;
    struct map array_by_id;

    struct jobspecs specs;
    struct queues queues;

    struct pending_decision *decisions;
    size_t decision_count, decisions_taken, decision_capacity;
    struct rs_span *decided_spans;
    size_t decided_span_count, decided_span_capacity;
    struct rs_decision taken;

    struct rs_stats stats;
};

#endif
