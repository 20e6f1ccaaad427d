/* One simulation in progress, shared by the files of sim/. */
#ifndef SIM_WORLD_H
#define SIM_WORLD_H

#include "sim/driver/dependency_tracker.h"
#include "sim/progress.h"
#include "sim/sim.h"
#include "workloads/agenda.h"
#include "workloads/job/resolve.h"
#include "workloads/teams.h"

/* Values of runner_of. A job is releasing from its attempt's end until the core hears of it. */
#define NO_RUNNER 0
#define RELEASING UINT32_MAX

/* An attempt while it runs. Runners are reused, so their numbers stay small. */
struct runner {
    uint32_t attempt; /* in the record; in an unused runner, the next unused one */
    bool in_network;
    bool gathering;     /* the rest of its team does not hold nodes yet */
    bool doomed;        /* it is being preempted, and will not be requeued */
    bool troubled;      /* it has been slowed or stopped at some time, and not by the network */
    int64_t stop_us;    /* when preemption ends it; or RS_NEVER */
    double own_drag;    /* see struct attempt_progress, where its team's counts */
    int64_t work_us;    /* what it set out to do */
    int64_t stopped_us; /* since when a fault has stopped it, if one has */
    struct attempt_progress progress;
};

struct setbacks {
    uint32_t faults;
    uint32_t fruitless_preemptions; /* since the job last saved any work */
};

struct world {
    const struct cluster *cluster;
    const struct workload *workload;
    const struct sim_options *options;
    struct run_record *record;
    struct error *error;
    int64_t now_us;

    struct logged_core logged;
    struct rs_core *core; /* the same one, for questions */
    struct resolver *resolver;
    struct dependency_tracker *dependencies;
    int64_t wake_us, release_delay_us;
    uint64_t decide_calls;
    struct agenda releases; /* of jobs */

    size_t arrived, past_wait_target, settled; /* counts of jobs */
    uint32_t *released; /* the jobs that became eligible after they arrived, in that order */
    size_t released_count, released_capacity, released_past_target;
    int64_t last_hold_us;  /* when the last hold ends */
    struct agenda cancels; /* of jobs */
    /* Interrupted attempts, by when their job passes the wait target if it does not start again. */
    struct agenda requeues;

    uint32_t *runner_of;       /* by job: 1 + its runner, NO_RUNNER or RELEASING */
    struct setbacks *setbacks; /* by job; the head's stand for a team's */
    struct runner *runners;
    size_t runner_count, runner_capacity;
    uint32_t first_unused_runner; /* valid while some are unused */
    struct agenda ends;           /* of the runners in use */

    /* These are NULL with the network off. */
    struct network *network;
    struct flows *flows;

    /* These are NULL without failures. */
    struct faults *faults;
    int64_t *interrupted_us; /* by job: when its work stopped, until it is back at work */

    struct health *health;       /* NULL without failures or tenures */
    struct occupancy *occupancy; /* wherever there is health */
    uint64_t roster_changes;     /* how often a node has come or gone, as a spare or altogether */
    struct shortfall *shortfall;
    int64_t next_tenure_us; /* when a node next joins or leaves */
    bool some_have_left;
    size_t known_to_fit;     /* the jobs before this one that wait fit on the nodes that remain */
    const char *interrupter; /* what ended the latest attempt that was cut short */
    enum interrupter_kind interrupter_kind;

    /* The readings at the end of the warm-up and at the last arrival, as far as they have come. */
    struct withheld_time withheld_at_edges[2];
    size_t edges_passed;

    struct probing *probing; /* NULL without a probe */
};

static inline bool is_running(const struct world *world, uint32_t job)
{
    return world->runner_of[job] != NO_RUNNER && world->runner_of[job] != RELEASING;
}

/* Of a job that is running. */
static inline uint32_t runner_of(const struct world *world, uint32_t job)
{
    return world->runner_of[job] - 1;
}

static inline bool is_settled(const struct world *world, uint32_t job)
{
    return world->record->jobs[job].outcome != OUTCOME_UNFINISHED;
}

static inline bool has_succeeded(const struct world *world, uint32_t job)
{
    return world->record->jobs[job].outcome == OUTCOME_COMPLETED &&
           !workload_details(world->workload, &world->workload->jobs[job])->failed;
}

static inline const struct attempt_record *attempt_of(const struct world *world, uint32_t runner)
{
    return &world->record->attempts[world->runners[runner].attempt];
}

static inline const struct span_record *spans_of(const struct world *world,
                                                 const struct attempt_record *attempt)
{
    return world->record->spans + attempt->first_span;
}

static inline struct traffic traffic_of(const struct world *world, const struct job *job)
{
    return job->traffic ? world->workload->traffics[job->traffic - 1]
                        : world->options->default_traffic;
}

#endif
