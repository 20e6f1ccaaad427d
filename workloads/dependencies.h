/* Dependencies between jobs, written as for sbatch: "afterok:7:8,afterany:9". */
#ifndef WORKLOADS_DEPENDENCIES_H
#define WORKLOADS_DEPENDENCIES_H

#include "core/railsim.h"
#include "workloads/workload.h"

enum { DEPENDENCY_KINDS = RS_AFTER_FAILURE + 1 };
extern const char *const DEPENDENCY_PREFIXES[DEPENDENCY_KINDS];

/* Starts with `rest` at the text, and all else zero. */
struct dependency_scan {
    const char *rest;
    bool has_kind;
    enum rs_dependency_kind kind;
    const char *id; /* not terminated */
    size_t id_length;
};

/* Moves to the next id. False after the last, or where the text is malformed. */
bool dependency_next(struct dependency_scan *scan);
bool dependency_is_valid(const char *text);
/* Whether one of them is enough. */
bool dependency_takes_any(const char *text);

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
