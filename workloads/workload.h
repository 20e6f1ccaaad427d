/* The jobs to replay, whatever they were read from. Up to ten million, so a job is kept small. */
#ifndef WORKLOADS_WORKLOAD_H
#define WORKLOADS_WORKLOAD_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#include "input/names.h"
#include "input/source.h"
#include "workloads/traffic.h"

struct job {
    int64_t submit_us;   /* from the trace's origin */
    int64_t work_us;     /* its run time when well placed and alone; may be 0 */
    int64_t limit_us;    /* the trace's limit, which ends the job; 0 if it has none */
    int64_t estimate_us; /* what the scheduler is told; set by workload_transform */
    uint32_t id_at;      /* see workload_job_id */

    /* Totals over the job. 0 means that the trace does not say, except for gpus. */
    uint32_t gpus; /* SWF's processors too; on a flat cluster each is a node */
    uint32_t nodes;
    uint32_t cpus;
    uint32_t memory_mib;
    uint32_t segment_nodes; /* each group of this many nodes must share the tightest domain */

    /* A GPU type may be a list of those that will do: "a100|h100". */
    uint32_t gpu_type, user, account, qos; /* numbers in the workload's sets of names */
    uint32_t traffic;                      /* 0 if not stated; else 1 + its index in traffics */
    uint32_t details;                      /* 0 for a plain job; see workload_details */
};

#define NO_TIME INT64_MIN
#define THOUSANDTHS 1000

enum run_time {
    RUN_TIME_KNOWN,
    RUN_TIME_AT_LEAST,  /* it was still running when the trace was taken */
    RUN_TIME_UNKNOWN,   /* it never ran; work_us is a guess, and it is cancelled even if it runs */
    RUN_TIME_REMAINING, /* it is running, on the nodes of its node_list, when the trace begins */
};

/* What few jobs have. Start from PLAIN_DETAILS. Times count from the job's own submit_us, so they
 * move with it. There is no padding, since details are compared as bytes. */
struct job_details {
    int64_t held_us;        /* it is not eligible for so long */
    int64_t cancel_us;      /* it is cancelled then if it still waits; or NO_TIME */
    int64_t switch_wait_us; /* for a place under `switches` leaves; NO_TIME: the site's most */
    int64_t overrun_us;     /* it may run so long past its limit, as the real scheduler let it */

    /* What the real scheduler did, or NO_TIME. The start is the first. No replay looks at these. */
    int64_t recorded_eligible_us, recorded_start_us, recorded_end_us;
    int64_t recorded_preempted_us; /* held in attempts that are no part of work_us */
    int64_t guessed_us; /* the part of work_us that is not on record; see workloads/cut_short.h */
    uint32_t recorded_attempts, recorded_preemptions;
    uint32_t recorded_nodes; /* of the first attempt, as a host list among the texts */

    /* Numbers in the workload's texts, in the syntax of sbatch's options. */
    uint32_t partition, constraint, reservation, node_list, excluded_nodes;
    uint32_t dependency; /* "afterok:7:8,afterany:9", by the ids of jobs or arrays */
    uint32_t array;      /* the id that the tasks of one array share */

    uint32_t array_limit; /* at most so many of its array run at once; 0: no limit */
    uint32_t switches;
    int32_t nice;

    /* A part of a GPU, in all. At most one of these is above 0, and then the job's gpus is 0. */
    uint32_t gpu_thousandths, shards, mps;
    uint32_t unused_millicores; /* by how much its cpus were rounded up */
    uint32_t filler;            /* always 0, in place of padding */

    uint32_t next_component; /* see workload_add_component */
    uint32_t team;           /* see workloads/teams.h */
    uint32_t run_time;       /* enum run_time */
    bool exclusive, no_requeue;
    bool failed; /* by itself, at the end of its run time */
    bool is_head;
};

extern const struct job_details PLAIN_DETAILS;

struct workload {
    struct job *jobs; /* by submit time, then in the file's order */
    size_t job_count, job_capacity;
    char *ids; /* unique, terminated, end to end */
    size_t ids_used, ids_capacity;
    struct names gpu_types, users, accounts, qos;
    struct traffic *traffics;
    size_t traffic_count, traffic_capacity;
    struct job_details *details;
    size_t details_count, details_capacity;
    struct names texts;
    struct job *components; /* of heterogeneous jobs, after the first */
    size_t component_count, component_capacity;

    bool dated;             /* the trace gives dates, so origin_unix_us means something */
    int64_t origin_unix_us; /* the date of time 0 */
    struct fingerprint fingerprint;
};

/* Both fail only when out of memory. Adding copies the job and sets its id_at. */
struct workload *workload_create(void);
bool workload_add(struct workload *workload, const struct job *job, const char *id,
                  size_t id_length);

/* False when out of memory. `id` must not point into the workload. */
bool workload_set_id(struct workload *workload, struct job *job, const char *id, size_t id_length);

/* Replaces the details of a job, which need not have been added yet. False when out of memory. */
bool workload_set_details(struct workload *workload, struct job *job,
                          const struct job_details *details);

/* Appends a copy of `component` to a job that has its own details already. The job's amounts stay
 * those of its first component. Of a later one, only what it asks of nodes counts: its amounts,
 * GPU type, partition, constraint, node lists, `exclusive` and traffic. False when out of memory.
 */
bool workload_add_component(struct workload *workload, struct job *job,
                            const struct job *component);

/* Over all its components, with a fraction. Shards and MPS depend on a cluster, and count as 0. */
double workload_job_gpus(const struct workload *workload, const struct job *job);

/* Stable, and quick on jobs that are in order already. False when out of memory. */
bool workload_sort(struct workload *workload);
void workload_destroy(struct workload *workload);

static inline const char *workload_job_id(const struct workload *workload, const struct job *job)
{
    return workload->ids + job->id_at;
}

/* Valid until details are next set. */
static inline const struct job_details *workload_details(const struct workload *workload,
                                                         const struct job *job)
{
    return job->details ? &workload->details[job->details - 1] : &PLAIN_DETAILS;
}

/* The run time at which its limit ends it; 0 if it has none. */
static inline int64_t workload_cutoff_us(const struct workload *workload, const struct job *job)
{
    return job->limit_us ? job->limit_us + workload_details(workload, job)->overrun_us : 0;
}

/* NULL after the last. */
static inline const struct job *workload_next_component(const struct workload *workload,
                                                        const struct job *job)
{
    uint32_t next = workload_details(workload, job)->next_component;

    return next ? &workload->components[next - 1] : NULL;
}

#endif
