#include "workloads/job/dependencies.h"

#include "core/array.h"
#include "input/units.h"
#include "workloads/slurm/grammar.h"

#define SEPARATORS ":,?"

const char *const DEPENDENCY_PREFIXES[DEPENDENCY_KINDS] = {[AFTER_START] = "after:",
                                                           [AFTER_ANY] = "afterany:",
                                                           [AFTER_OK] = "afterok:",
                                                           [AFTER_NOT_OK] = "afternotok:",
                                                           [AFTER_CORRESPONDING] = "aftercorr:",
                                                           [SINGLETON] = "singleton"};

static void read_kind(struct dependency_scan *scan)
{
    scan->kind = AFTER_START;
    while (scan->kind < DEPENDENCY_KINDS &&
           !slurm_take_word(&scan->rest, DEPENDENCY_PREFIXES[scan->kind]))
        scan->kind++;
    scan->is_bare = scan->kind == DEPENDENCY_KINDS;
    if (scan->is_bare)
        scan->kind = AFTER_ANY;
}

bool dependency_next(struct dependency_scan *scan)
{
    if (!scan->has_kind)
        read_kind(scan);
    scan->id = scan->rest;
    scan->id_length = strcspn(scan->rest, SEPARATORS);
    scan->rest += scan->id_length;
    scan->has_kind = *scan->rest == ':';
    scan->rest += *scan->rest != '\0';
    return scan->id_length > 0 || scan->kind == SINGLETON;
}

bool dependency_slurm_id(const struct dependency_scan *scan, struct slurm_job_id *id)
{
    const char *at = scan->id, *end = at + scan->id_length;
    uint64_t job = 0, task = 0, minutes = 0;

    *id = (struct slurm_job_id){0};
    if (scan->kind != SINGLETON) {
        if (!slurm_take_number(&at, UINT32_MAX, &job) || !job)
            return false;
        id->names_task = slurm_take_word(&at, "_") && !slurm_take_word(&at, "*");
        if ((id->names_task && !slurm_take_number(&at, SLURM_MAX_ARRAY_INDEX, &task)) ||
            (slurm_take_word(&at, "+") &&
             !slurm_take_number(&at, TIME_MAX_US / MINUTE_US, &minutes)))
            return false;
    }
    id->job = (uint32_t)job;
    id->task = (uint32_t)task;
    id->delay_us = (int64_t)minutes * MINUTE_US;
    return at == end || (*at == '(' && end[-1] == ')');
}

static bool is_traces(const struct dependency_scan *scan)
{
    return !scan->is_bare && scan->kind <= AFTER_NOT_OK;
}

static bool is_slurms(const struct dependency_scan *scan)
{
    struct slurm_job_id id;

    return dependency_slurm_id(scan, &id) &&
           !(scan->has_kind && (scan->is_bare || scan->kind == SINGLETON));
}

static bool is_list_of(const char *text, bool (*accepts)(const struct dependency_scan *))
{
    for (struct dependency_scan scan = {.rest = text}; dependency_next(&scan) && accepts(&scan);)
        if (!scan.id[scan.id_length])
            return !strchr(text, ',') || !dependency_takes_any(text);
    return false;
}

bool dependency_is_valid(const char *text)
{
    return is_list_of(text, is_traces);
}

bool dependency_is_slurms(const char *text)
{
    return !*text || is_list_of(text, is_slurms);
}

enum prospect dependency_judge(enum dependency_kind kind, struct awaited_tally tally)
{
    if ((kind == AFTER_START ? tally.started : tally.ended) < tally.count)
        return PROSPECT_OPEN;
    if (kind == AFTER_NOT_OK)
        return tally.failed || !tally.count ? PROSPECT_MET : PROSPECT_NEVER;
    return tally.failed && (kind == AFTER_OK || kind == AFTER_CORRESPONDING) ? PROSPECT_NEVER
                                                                             : PROSPECT_MET;
}

enum prospect dependencies_judge(const char *text, dependency_tallier *tally, void *context)
{
    bool any = dependency_takes_any(text);
    enum prospect overall = any ? PROSPECT_NEVER : PROSPECT_MET;

    for (struct dependency_scan scan = {.rest = text}; dependency_next(&scan);) {
        enum prospect one = dependency_judge(scan.kind, tally(context, &scan));

        if (any ? one < overall : one > overall)
            overall = one;
    }
    return overall;
}

bool dependency_takes_any(const char *text)
{
    return strchr(text, '?') != NULL;
}

struct dependency_scan dependencies_of(const struct workload *workload, const struct job *job)
{
    return (struct dependency_scan){
        .rest = names_text(&workload->texts, workload_details(workload, job)->dependency)};
}

static bool add_job(struct awaited *awaited, uint32_t id, size_t job)
{
    struct awaited_jobs *list = &awaited->by_id[id];

    if (!id)
        return true;
    if (!ARRAY_RESERVE(list->jobs, list->capacity, list->count + 1))
        return false;
    list->jobs[list->count++] = (uint32_t)job;
    return true;
}

bool awaited_find(struct awaited *awaited, const struct workload *workload)
{
    for (size_t i = 0; workload->texts.count && i < workload->job_count; i++) {
        struct dependency_scan scan = dependencies_of(workload, &workload->jobs[i]);

        for (uint32_t id; dependency_next(&scan);)
            if (!names_add(&awaited->ids, scan.id, scan.id_length, &id))
                return false;
    }
    awaited->by_id = calloc((size_t)awaited->ids.count + 1, sizeof *awaited->by_id);
    for (size_t i = 0; awaited->by_id && awaited->ids.count && i < workload->job_count; i++) {
        const struct job *job = &workload->jobs[i];
        uint32_t array = workload_details(workload, job)->array;
        uint32_t own_id = names_find(&awaited->ids, workload_job_id(workload, job));
        uint32_t array_id = names_find(&awaited->ids, names_text(&workload->texts, array));

        if (!add_job(awaited, own_id, i) || (array_id != own_id && !add_job(awaited, array_id, i)))
            return false;
    }
    return awaited->by_id != NULL;
}

void awaited_clear(struct awaited *awaited)
{
    for (uint32_t id = 1; awaited->by_id && id <= awaited->ids.count; id++)
        free(awaited->by_id[id].jobs);
    free(awaited->by_id);
    names_clear(&awaited->ids);
}

const struct awaited_jobs *awaited_by(const struct awaited *awaited,
                                      const struct dependency_scan *scan)
{
    return &awaited->by_id[names_find_part(&awaited->ids, scan->id, scan->id_length)];
}
