#include "workloads/workload.h"

#include "core/array.h"

const struct job_details PLAIN_DETAILS = {.cancel_us = NO_TIME,
                                          .switch_wait_us = NO_TIME,
                                          .recorded_eligible_us = NO_TIME,
                                          .recorded_start_us = NO_TIME,
                                          .recorded_end_us = NO_TIME};

struct workload *workload_create(void)
{
    return calloc(1, sizeof(struct workload));
}

bool workload_set_id(struct workload *workload, struct job *job, const char *id, size_t id_length)
{
    size_t id_at = workload->ids_used;

    if (id_at > UINT32_MAX ||
        !ARRAY_RESERVE(workload->ids, workload->ids_capacity, id_at + id_length + 1))
        return false;
    memcpy(workload->ids + id_at, id, id_length);
    workload->ids[id_at + id_length] = '\0';
    workload->ids_used += id_length + 1;
    job->id_at = (uint32_t)id_at;
    return true;
}

bool workload_add(struct workload *workload, const struct job *job, const char *id,
                  size_t id_length)
{
    if (!ARRAY_RESERVE(workload->jobs, workload->job_capacity, workload->job_count + 1))
        return false;
    workload->jobs[workload->job_count] = *job;
    if (!workload_set_id(workload, &workload->jobs[workload->job_count], id, id_length))
        return false;
    workload->job_count++;
    return true;
}

bool workload_set_details(struct workload *workload, struct job *job,
                          const struct job_details *details)
{
    struct job_details copy = *details;

    if (!job->details) {
        if (memcmp(&copy, &PLAIN_DETAILS, sizeof copy) == 0)
            return true;
        if (!ARRAY_RESERVE(workload->details, workload->details_capacity,
                           workload->details_count + 1))
            return false;
        job->details = (uint32_t)++workload->details_count;
    }
    workload->details[job->details - 1] = copy;
    return true;
}

struct job_geometry workload_geometry(const struct workload *workload, const struct job *job)
{
    uint32_t number = workload_details(workload, job)->geometry;
    struct job_geometry geometry = {0};

    if (number)
        memcpy(&geometry, names_text(&workload->geometries, number), sizeof geometry);
    return geometry;
}

struct job_description workload_describe(const struct workload *workload, const struct job *job)
{
    return (struct job_description){*job, *workload_details(workload, job),
                                    workload_geometry(workload, job)};
}

bool workload_store(struct workload *workload, struct job_description *description)
{
    static const struct job_geometry NONE;
    size_t size = memcmp(&description->geometry, &NONE, sizeof NONE) == 0 ? 0 : sizeof NONE;

    return names_add(&workload->geometries, (const char *)&description->geometry, size,
                     &description->details.geometry) &&
           workload_set_details(workload, &description->job, &description->details);
}

bool workload_add_component(struct workload *workload, struct job *job, const struct job *component)
{
    if (!ARRAY_RESERVE(workload->components, workload->component_capacity,
                       workload->component_count + 1))
        return false;
    for (uint32_t next; (next = workload_details(workload, job)->next_component);)
        job = &workload->components[next - 1];

    struct job_details details = *workload_details(workload, job);

    workload->components[workload->component_count++] = *component;
    details.next_component = (uint32_t)workload->component_count;
    return workload_set_details(workload, job, &details);
}

double workload_job_gpus(const struct workload *workload, const struct job *job)
{
    double gpus = 0;

    for (; job; job = workload_next_component(workload, job))
        gpus += job->gpus + (double)workload_details(workload, job)->gpu_thousandths / THOUSANDTHS;
    return gpus;
}

/* Jobs are large, so their keys are sorted and each job is then moved once. */
struct arrival {
    int64_t submit_us;
    size_t position;
};

static int compare_arrivals(const void *left, const void *right)
{
    const struct arrival *a = left, *b = right;

    if (a->submit_us != b->submit_us)
        return a->submit_us < b->submit_us ? -1 : 1;
    return (a->position > b->position) - (a->position < b->position);
}

/* Follows each cycle of the permutation, and marks a place as done by pointing it at itself. */
static void rearrange(struct job *jobs, struct arrival *order, size_t count)
{
    for (size_t first = 0; first < count; first++) {
        struct job displaced = jobs[first];
        size_t to = first;

        while (order[to].position != to) {
            size_t from = order[to].position;

            jobs[to] = from == first ? displaced : jobs[from];
            order[to].position = to;
            to = from;
        }
    }
}

bool workload_sort(struct workload *workload)
{
    struct job *jobs = workload->jobs;
    size_t count = workload->job_count, sorted = 1;
    struct arrival *order;

    while (sorted < count && jobs[sorted - 1].submit_us <= jobs[sorted].submit_us)
        sorted++;
    if (sorted >= count)
        return true;
    order = calloc(count, sizeof *order);
    if (!order)
        return false;
    for (size_t i = 0; i < count; i++)
        order[i] = (struct arrival){jobs[i].submit_us, i};
    qsort(order, count, sizeof *order, compare_arrivals);
    rearrange(jobs, order, count);
    free(order);
    return true;
}

void workload_destroy(struct workload *workload)
{
    if (!workload)
        return;
    free(workload->jobs);
    free(workload->ids);
    free(workload->traffics);
    free(workload->details);
    free(workload->components);
    names_clear(&workload->texts);
    names_clear(&workload->geometries);
    names_clear(&workload->gpu_types);
    names_clear(&workload->users);
    names_clear(&workload->accounts);
    names_clear(&workload->qos);
    free(workload);
}
