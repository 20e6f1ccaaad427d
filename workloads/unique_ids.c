#include "workloads/unique_ids.h"

#include <inttypes.h>

#include "core/array.h"
#include "input/hash.h"

struct id_index {
    struct intake *intake;
    struct id_slot {
        uint32_t job; /* the first with the id, counted from 1; 0 in an empty slot */
        uint32_t last_suffix;
    } * slots;
    size_t mask;
    struct names rows_seen; /* of the ids that repeat */
};

static const char *id_of(const struct workload *workload, size_t job)
{
    return workload_job_id(workload, &workload->jobs[job]);
}

/* Most traces number their jobs in order, which shows that none repeats without an index. */
static bool ids_ascend(const struct workload *workload)
{
    size_t last_length = 0;

    for (size_t job = 0; job < workload->job_count; job++) {
        size_t length = strlen(id_of(workload, job));

        if (length < last_length ||
            (length == last_length && strcmp(id_of(workload, job - 1), id_of(workload, job)) >= 0))
            return false;
        last_length = length;
    }
    return true;
}

static struct id_slot *slot_for(const struct id_index *index, const char *id)
{
    for (uint64_t at = hash_text(id, strlen(id));; at++) {
        struct id_slot *slot = &index->slots[at & index->mask];

        if (slot->job == 0 || strcmp(id_of(index->intake->workload, slot->job - 1), id) == 0)
            return slot;
    }
}

/* Returns whether any id repeats. */
static bool index_ids(struct id_index *index)
{
    const struct workload *workload = index->intake->workload;
    bool repeats = false;

    for (size_t job = 0; job < workload->job_count; job++) {
        struct id_slot *slot = slot_for(index, id_of(workload, job));

        if (is_withdrawn(&workload->jobs[job]))
            continue;
        if (slot->job) {
            slot->last_suffix = 1;
            repeats = true;
        } else {
            slot->job = (uint32_t)job + 1;
        }
    }
    return repeats;
}

static bool rename_job(struct id_index *index, struct id_slot *slot, size_t job)
{
    struct workload *workload = index->intake->workload;
    char id[INTAKE_NAME_MAX + sizeof "~4294967295"];

    do
        snprintf(id, sizeof id, "%s~%" PRIu32, id_of(workload, job), ++slot->last_suffix);
    while (slot_for(index, id)->job);
    account_remark(index->intake->account, REMARK_RENAMED, index->intake->origins[job].line);
    return workload_set_id(workload, &workload->jobs[job], id, strlen(id));
}

static bool settle_repeat(struct id_index *index, struct id_slot *slot, size_t job)
{
    const struct workload *workload = index->intake->workload;
    struct {
        struct job job;
        struct job_details details;
        uint64_t unread_hash;
    } row = {workload->jobs[job], *workload_details(workload, &workload->jobs[job]),
             index->intake->origins[job].unread_hash};
    uint32_t seen_before = index->rows_seen.count, number;

    _Static_assert(sizeof row == sizeof row.job + sizeof row.details + sizeof row.unread_hash,
                   "rows are compared as bytes, so they must have no padding");
    row.job.id_at = slot->job;
    row.job.details = row.details.next_component = 0;
    if (!names_add(&index->rows_seen, (const char *)&row, sizeof row, &number))
        return false;
    if (number <= seen_before) {
        intake_withdraw(index->intake, job, REMARK_DUPLICATE);
        return true;
    }
    return slot->job == job + 1 || rename_job(index, slot, job);
}

static bool settle_repeats(struct id_index *index)
{
    const struct workload *workload = index->intake->workload;

    for (size_t job = 0; job < workload->job_count; job++) {
        struct id_slot *slot = slot_for(index, id_of(workload, job));

        if (slot->last_suffix && !is_withdrawn(&workload->jobs[job]) &&
            !settle_repeat(index, slot, job))
            return false;
    }
    return true;
}

bool make_ids_unique(struct intake *intake)
{
    struct id_index index = {.intake = intake, .mask = 1};
    bool done;

    if (ids_ascend(intake->workload))
        return true;
    while (index.mask < 2 * intake->workload->job_count)
        index.mask = 2 * index.mask + 1;
    index.slots = calloc(index.mask + 1, sizeof *index.slots);
    done = index.slots && (!index_ids(&index) || settle_repeats(&index));
    free(index.slots);
    names_clear(&index.rows_seen);
    return done;
}
