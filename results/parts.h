/* The parts into which a run's jobs are split for their metrics: by size, account and month. */
#ifndef RESULTS_PARTS_H
#define RESULTS_PARTS_H

#include "results/catalogue.h"
#include "results/metrics.h"

enum {
    SIZE_PARTS = SIZE_CLASS_COUNT - 1, /* the last class spans two of them */
    MOST_MONTHS = 240,
};

/* Each way of splitting numbers its parts from 0. Account 0 is that of jobs with none. */
struct parts {
    const struct run *run;
    size_t first_job; /* after the warm-up */
    size_t counts[SPLIT_COUNT];
    uint8_t *sizes, *months; /* by job */
    /* Of the months in which jobs arrived. The last part is all that come after MOST_MONTHS. */
    struct month_name {
        char text[24];
    } month_names[MOST_MONTHS + 1];
};

/* The caller clears the parts, whether or not this succeeds. */
bool parts_find(struct parts *parts, const struct run *run, struct error *error);
void parts_clear(struct parts *parts);

static inline size_t part_of(const struct parts *parts, enum split split, size_t job)
{
    if (split == BY_JOB_ACCOUNT)
        return parts->run->workload->jobs[job].account;
    return split == BY_JOB_SIZE ? parts->sizes[job] : parts->months[job];
}

/* What follows a metric's name: "@account=vision". It is empty for a part that has no name. */
struct part_suffix {
    char text[116];
};

/* By size, `part` may be any of SIZE_CLASSES. */
struct part_suffix part_suffix(const struct parts *parts, enum split split, size_t part);

#endif
