#include "core/slurm/cohorts.h"

#include "core/array.h"
#include "core/jobs.h"
#include "core/mix.h"
#include "core/queue/queue.h"
#include "core/slurm/limits.h"
#include "core/slurm/lineup.h"
#include "core/slurm/preempt.h"
#include "core/slurm/priority.h"

/* A site without a table ignores the numbers that would index it. */
static bool read_number(uint32_t *number, uint32_t count)
{
    if (!count)
        *number = 0;
    return *number <= count;
}

static bool read_owner(const struct site *site, struct job_owner *owner)
{
    if (!site->qos_count)
        owner->account = 0;
    if (!site->qos_count && !site->loops.backfill_each_user)
        owner->user = 0;
    return read_number(&owner->partition, site->partition_count) &&
           read_number(&owner->qos, site->qos_count) &&
           read_number(&owner->association, site->association_count) &&
           read_number(&owner->reservation, site->reservation_count);
}

static void count_amounts(struct cohort *cohort)
{
    const struct request *request = &cohort->spec->request;
    const struct shape *shape = &cohort->spec->shape;
    uint64_t *amounts = cohort->amounts;

    amounts[RS_JOBS] = 1;
    for (const struct rs_request *at = request->components;
         at < request->components + request->count; at++) {
        amounts[RS_NODES] += at->nodes;
        amounts[RS_CPUS] += at->cpus;
        amounts[RS_MEMORY_MIB] += at->memory_mib;
        amounts[RS_GPUS] += at->gpus;
        for (uint32_t i = 0; i < at->part_count; i++)
            amounts[RS_SHARES] += (uint64_t)at->parts[i].node_count * at->parts[i].shares;
    }
    if (shape->layout_count)
        amounts[RS_NODES] = shape->layouts->node_count;
    /* Slurm gives every job a CPU on each of its nodes. */
    if (amounts[RS_CPUS] < amounts[RS_NODES])
        amounts[RS_CPUS] = amounts[RS_NODES];
}

static void destroy_cohort(struct cohort *cohort)
{
    free(cohort->caps);
    free(cohort);
}

static struct cohort *add_cohort(struct slurm *slurm, struct jobspec *spec, struct job_owner owner,
                                 int64_t limit_us, uint64_t hash)
{
    size_t count = slurm->cohort_count + 1;

    if (!ARRAY_RESERVE(slurm->cohorts, slurm->cohort_capacity, count) ||
        !ARRAY_RESERVE(slurm->active, slurm->active_capacity, count) ||
        !ARRAY_RESERVE(slurm->cursors, slurm->cursor_capacity, count))
        return NULL;
    struct cohort *cohort = calloc(1, sizeof *cohort);
    if (!cohort)
        return NULL;
    *cohort = (struct cohort){.spec = spec, .owner = owner, .limit_us = limit_us};
    count_amounts(cohort);
    priority_set_up(slurm, cohort);
    cohort->preempts = preempts_any(&slurm->site, &owner);
    if (!limits_set_up(slurm, cohort) || !map_add(&slurm->cohort_by_hash, hash, (uint32_t)count)) {
        destroy_cohort(cohort);
        return NULL;
    }
    slurm->cohorts[slurm->cohort_count++] = cohort;
    return cohort;
}

static struct cohort *cohort_for(struct slurm *slurm, struct jobspec *spec, struct job_owner owner,
                                 int64_t limit_us)
{
    uint64_t hash = mix_in(request_hash(&spec->request), (uint64_t)owner.user << 32 | owner.qos);

    hash = mix_in(hash, (uint64_t)owner.association << 32 | owner.partition);
    hash = mix_in(hash, (uint64_t)owner.account << 32 | (uint32_t)owner.nice);
    for (hash = mix_in(hash, (uint64_t)limit_us + owner.reservation);; hash++) {
        uint32_t number = map_find(&slurm->cohort_by_hash, hash);
        if (!number)
            return add_cohort(slurm, spec, owner, limit_us, hash);
        struct cohort *cohort = slurm->cohorts[number - 1];
        if (cohort->spec == spec && cohort->limit_us == limit_us &&
            memcmp(&cohort->owner, &owner, sizeof owner) == 0)
            return cohort;
    }
}

enum rs_status cohorts_admit(struct slurm *slurm, uint32_t slot)
{
    const struct job_slot *job = &slurm->core->jobs[slot];
    size_t slots = slurm->core->slot_count;
    struct job_owner owner = job->owner;
    int64_t limit_us = slurm->site.priority.size_relative_to_time ? job->limit_us : 0;

    if (!read_owner(&slurm->site, &owner))
        return RS_INVALID;
    if (!ARRAY_RESERVE(slurm->tickets, slurm->ticket_capacity, slots) ||
        !ARRAY_RESERVE(slurm->ends, slurm->end_capacity, slots) ||
        !ARRAY_RESERVE(slurm->unplanned, slurm->unplanned_capacity, slots) ||
        !ARRAY_RESERVE(slurm->victims.items, slurm->victims.capacity, slots) ||
        !lineup_reserve(slurm))
        return RS_NO_MEMORY;

    struct ticket *ticket = &slurm->tickets[slot];
    ticket->may_preempt_us = 0;
    ticket->usual = ticket->patient = cohort_for(slurm, job->gate.usual_spec, owner, limit_us);
    if (job->gate.patient_spec)
        ticket->patient = cohort_for(slurm, job->gate.patient_spec, owner, limit_us);
    return ticket->usual && ticket->patient ? RS_OK : RS_NO_MEMORY;
}

void cohorts_follow_roster(struct slurm *slurm)
{
    if (slurm->roster_seen == slurm->core->roster.changes)
        return;
    slurm->roster_seen = slurm->core->roster.changes;
    lineup_forget(slurm);
    for (size_t i = 0; i < slurm->cohort_count; i++)
        priority_set_up(slurm, slurm->cohorts[i]);
}

void cohorts_clear(struct slurm *slurm)
{
    for (size_t i = 0; i < slurm->cohort_count; i++)
        destroy_cohort(slurm->cohorts[i]);
    free(slurm->cohorts);
    free(slurm->active);
    free(slurm->cursors);
    free(slurm->tickets);
    free(slurm->ends);
    free(slurm->unplanned);
    free(slurm->lineup.jobs);
    free(slurm->victims.items);
    map_clear(&slurm->cohort_by_hash);
}

void cohort_add(struct slurm *slurm, uint32_t slot)
{
    struct rs_core *core = slurm->core;
    struct job_slot *job = &core->jobs[slot];
    struct cohort *cohort = cohort_of(slurm, slot);
    struct tree_key key = {slurm->site.priority.age ? job->eligible_us
                                                    : priority_tie_us(&slurm->site, job),
                           job->serial};

    if (!cohort->first) {
        cohort->active_at = (uint32_t)slurm->active_count;
        slurm->active[slurm->active_count++] = cohort;
    }
    if (!cohort->first || tree_key_before(key, core->entries[cohort->first].key))
        cohort->first = slot;
    tree_insert(core->entries, &cohort->tree, slot, key, job->limit_us);
    lineup_note_added(slurm, slot);
    job->state = JOB_PLANNED;
}

void cohort_remove(struct slurm *slurm, uint32_t slot)
{
    struct cohort *cohort = cohort_of(slurm, slot);

    lineup_note_leaving(slurm, slot);
    if (cohort->first == slot)
        cohort->first = tree_next(slurm->core->entries, slot);
    tree_remove(slurm->core->entries, &cohort->tree, slot);
    if (!cohort->first) {
        struct cohort *last = slurm->active[--slurm->active_count];
        last->active_at = cohort->active_at;
        slurm->active[cohort->active_at] = last;
    }
}

bool cohort_start_as_proposed(struct slurm *slurm, uint32_t slot)
{
    cohort_remove(slurm, slot);
    if (job_start_as_proposed(slurm->core, slot))
        return true;
    cohort_add(slurm, slot);
    return false;
}

bool cohort_is_runnable(struct slurm *slurm, const struct cohort *cohort)
{
    return !slurm->site.partitions[cohort->owner.partition].down && limits_allow(slurm, cohort) &&
           jobspec_fits_up(slurm->core, cohort->spec);
}

bool cohort_has_a_chance(struct slurm *slurm, const struct cohort *cohort)
{
    struct rs_core *core = slurm->core;

    return ((cohort->preempts && slurm->ending) ||
            shape_fits(&core->search, &core->live, &cohort->spec->shape)) &&
           cohort_is_runnable(slurm, cohort);
}
