#include "workloads/dependencies.h"

#include "core/array.h"

#define SEPARATORS ":,?"

const char *const DEPENDENCY_PREFIXES[DEPENDENCY_KINDS] = {[RS_AFTER_START] = "after:",
                                                           [RS_AFTER_END] = "afterany:",
                                                           [RS_AFTER_SUCCESS] = "afterok:",
                                                           [RS_AFTER_FAILURE] = "afternotok:"};

static bool read_kind(struct dependency_scan *scan)
{
    for (size_t kind = 0; kind < DEPENDENCY_KINDS; kind++) {
        size_t length = strlen(DEPENDENCY_PREFIXES[kind]);

        if (strncmp(scan->rest, DEPENDENCY_PREFIXES[kind], length) == 0) {
            scan->rest += length;
            scan->kind = (enum rs_dependency_kind)kind;
            return true;
        }
    }
    return false;
}

bool dependency_next(struct dependency_scan *scan)
{
    if (!scan->has_kind && !read_kind(scan))
        return false;
    scan->id = scan->rest;
    scan->id_length = strcspn(scan->rest, SEPARATORS);
    scan->rest += scan->id_length;
    scan->has_kind = *scan->rest == ':';
    scan->rest += *scan->rest != '\0';
    return scan->id_length > 0;
}

bool dependency_is_valid(const char *text)
{
    struct dependency_scan scan = {.rest = text};

    while (dependency_next(&scan))
        if (!scan.id[scan.id_length])
            return !strchr(text, ',') || !dependency_takes_any(text);
    return false;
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
