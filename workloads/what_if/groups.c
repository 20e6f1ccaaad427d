#include "workloads/what_if/groups.h"

#include <inttypes.h>
#include <stdio.h>

#include "core/array.h"
#include "workloads/job/dependencies.h"

static uint32_t root_of(uint32_t *parents, uint32_t job)
{
    while (parents[job] != job)
        job = parents[job] = parents[parents[job]];
    return job;
}

/* The root of a group is its first job. */
static void unite(uint32_t *parents, uint32_t one, uint32_t other)
{
    one = root_of(parents, one);
    other = root_of(parents, other);
    parents[one > other ? one : other] = one > other ? other : one;
}

static bool unite_relatives(const struct workload *workload, uint32_t *parents)
{
    struct awaited awaited = {0};
    uint32_t *first_tasks = calloc((size_t)workload->texts.count + 1, sizeof *first_tasks);
    bool ok = first_tasks && awaited_find(&awaited, workload);

    for (uint32_t i = 0; i < workload->job_count; i++)
        parents[i] = i;
    for (uint32_t i = 0; ok && i < workload->job_count; i++) {
        uint32_t array = workload_details(workload, &workload->jobs[i])->array;
        struct dependency_scan scan = dependencies_of(workload, &workload->jobs[i]);

        if (array && !first_tasks[array])
            first_tasks[array] = i + 1;
        if (array)
            unite(parents, i, first_tasks[array] - 1);
        while (dependency_next(&scan)) {
            const struct awaited_jobs *list = awaited_by(&awaited, &scan);

            if (list->count) {
                unite(parents, i, list->jobs[0]);
                unite(parents, i, list->jobs[list->count - 1]);
            }
        }
    }
    awaited_clear(&awaited);
    free(first_tasks);
    return ok;
}

/* A parent precedes its children, so its entry can be replaced by its group's index on the way. */
static void gather(struct groups *groups, uint32_t *parents)
{
    const struct workload *workload = groups->workload;

    for (uint32_t i = 0; i < workload->job_count; i++) {
        const struct job *job = &workload->jobs[i];

        if (parents[i] == i) {
            parents[i] = (uint32_t)groups->count;
            groups->items[groups->count++] = (struct group){i, i, 0};
        } else {
            parents[i] = parents[parents[i]];
        }

        struct group *group = &groups->items[parents[i]];

        groups->next_job[group->last_job] = i;
        groups->next_job[i] = END_OF_GROUP;
        group->last_job = i;
        group->gpu_us += workload_job_gpus(workload, job) * (double)job->work_us;
    }
}

static bool is_in_an_id(const struct workload *workload, const char *mark)
{
    for (size_t i = 0; i < workload->job_count; i++)
        if (strstr(workload_job_id(workload, &workload->jobs[i]), mark))
            return true;
    return false;
}

bool groups_find(struct groups *groups, struct workload *workload, char letter, struct error *error)
{
    uint32_t *parents = calloc(workload->job_count + 1, sizeof *parents);

    *groups = (struct groups){.workload = workload,
                              .items = calloc(workload->job_count + 1, sizeof *groups->items),
                              .next_job = calloc(workload->job_count + 1, sizeof(uint32_t)),
                              .mark = {'~', letter}};

    bool ok = parents && groups->items && groups->next_job && unite_relatives(workload, parents);

    if (ok)
        gather(groups, parents);
    free(parents);
    for (size_t length = 2; ok && is_in_an_id(workload, groups->mark); length++) {
        if (length == sizeof groups->mark - 1)
            return error_set(error, ERROR_INPUT,
                             "a job's id holds \"%s\", which marks copies; rename it",
                             groups->mark);
        groups->mark[length] = letter;
    }
    return ok || error_no_memory(error);
}

void groups_clear(struct groups *groups)
{
    free(groups->items);
    free(groups->next_job);
    free(groups->text);
}

/* Adds a piece that ends with an id to the scratch text, as the id of that copy. */
static bool append_copied_id(struct groups *groups, size_t *used, const char *piece, size_t length,
                             uint32_t number)
{
    size_t room = length + sizeof groups->mark + sizeof "4294967295";

    if (!ARRAY_RESERVE(groups->text, groups->text_capacity, *used + room))
        return false;
    *used += (size_t)snprintf(groups->text + *used, room, "%.*s%s%" PRIu32, (int)length, piece,
                              groups->mark, number);
    return true;
}

static bool rename_array(struct groups *groups, uint32_t *array, uint32_t number)
{
    const char *id = names_text(&groups->workload->texts, *array);
    size_t used = 0;

    return append_copied_id(groups, &used, id, strlen(id), number) &&
           names_add(&groups->workload->texts, groups->text, used, array);
}

static bool rename_awaited(struct groups *groups, uint32_t *dependency, uint32_t number)
{
    const char *from = names_text(&groups->workload->texts, *dependency);
    size_t used = 0;

    for (struct dependency_scan scan = {.rest = from}; dependency_next(&scan);) {
        const char *end = scan.id + scan.id_length;

        if (!append_copied_id(groups, &used, from, (size_t)(end - from), number))
            return false;
        from = end;
    }
    return names_add(&groups->workload->texts, groups->text, used, dependency);
}

/* Later components hold no ids or times, so copies share them. */
static bool copy_job(struct groups *groups, struct job job, uint32_t number)
{
    struct workload *workload = groups->workload;
    struct job_details details = *workload_details(workload, &job);
    const char *id = workload_job_id(workload, &job);
    size_t used = 0;

    job.details = 0;
    details.recorded_eligible_us = details.recorded_start_us = details.recorded_end_us = NO_TIME;
    details.recorded_preempted_us = 0;
    details.recorded_attempts = details.recorded_preemptions = details.recorded_nodes = 0;
    return (!details.array || rename_array(groups, &details.array, number)) &&
           (!details.dependency || rename_awaited(groups, &details.dependency, number)) &&
           workload_set_details(workload, &job, &details) &&
           append_copied_id(groups, &used, id, strlen(id), number) &&
           workload_add(workload, &job, groups->text, used);
}

bool group_copy(struct groups *groups, const struct group *group, uint32_t number, int64_t shift_us,
                struct error *error)
{
    for (uint32_t i = group->first_job; i != END_OF_GROUP; i = groups->next_job[i]) {
        struct job job = groups->workload->jobs[i];

        job.submit_us += shift_us;
        if (!copy_job(groups, job, number))
            return error_no_memory(error);
    }
    return true;
}
