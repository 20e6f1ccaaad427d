/* Dependencies between jobs, written as for sbatch: "afterok:7:8,afterany:9". This is their one
 * parser, and the one judge of whether they are met. */
#ifndef WORKLOADS_JOB_DEPENDENCIES_H
#define WORKLOADS_JOB_DEPENDENCIES_H

#include "core/railsim.h"
#include "workloads/workload.h"

/* The first four are the core's too. */
enum dependency_kind {
    AFTER_START = RS_AFTER_START,
    AFTER_ANY = RS_AFTER_END,
    AFTER_OK = RS_AFTER_SUCCESS,
    AFTER_NOT_OK = RS_AFTER_FAILURE,
    AFTER_CORRESPONDING, /* the task of that array with the job's own index has succeeded */
    SINGLETON,           /* the user's earlier jobs of the same name have ended */
    DEPENDENCY_KINDS
};

extern const char *const DEPENDENCY_PREFIXES[DEPENDENCY_KINDS];

/* Starts with `rest` at the text, and all else zero. */
struct dependency_scan {
    const char *rest;
    bool has_kind;
    bool is_bare; /* the id has no kind before it, which sbatch takes as afterany */
    enum dependency_kind kind;
    const char *id; /* not terminated */
    size_t id_length;
};

/* Moves to the next id. False after the last, or where an id is empty. */
bool dependency_next(struct dependency_scan *scan);
/* Whether a trace may have it: the core's kinds, with any ids. */
bool dependency_is_valid(const char *text);
/* Whether one of them is enough. */
bool dependency_takes_any(const char *text);

/* An id as Slurm numbers jobs: 7, 7_2, 7_* or 7+MINUTES, and then any remark of squeue's. */
struct slurm_job_id {
    uint32_t job;    /* 0 for a singleton */
    bool names_task; /* without it, an array's id means all its tasks */
    uint32_t task;
    int64_t delay_us;
};

bool dependency_slurm_id(const struct dependency_scan *scan, struct slurm_job_id *id);
/* Whether sbatch takes the text. */
bool dependency_is_slurms(const char *text);

/* What has become of the jobs that one id names. One that ends without running counts as started.
 */
struct awaited_tally {
    size_t count, started, ended, failed;
};

enum prospect { PROSPECT_MET, PROSPECT_OPEN, PROSPECT_NEVER };

/* As in Slurm, an array is judged only when all its tasks have started or ended. A dependency on no
 * jobs is met. */
enum prospect dependency_judge(enum dependency_kind kind, struct awaited_tally tally);

/* Of all the dependencies in a text. The caller knows the jobs, and tallies those of each id. */
typedef struct awaited_tally dependency_tallier(void *context, const struct dependency_scan *scan);
enum prospect dependencies_judge(const char *text, dependency_tallier *tally, void *context);

/* The jobs that each awaited id stands for: one, or the tasks of an array. */
struct awaited {
    struct names ids;
    struct awaited_jobs {
        uint32_t *jobs; /* rising */
        size_t count, capacity;
    } * by_id;
};

/* `awaited` starts zeroed, and holds until the jobs are reordered. False when out of memory. */
bool awaited_find(struct awaited *awaited, const struct workload *workload);
void awaited_clear(struct awaited *awaited);

struct dependency_scan dependencies_of(const struct workload *workload, const struct job *job);
const struct awaited_jobs *awaited_by(const struct awaited *awaited,
                                      const struct dependency_scan *scan);

#endif
