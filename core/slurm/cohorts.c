#include "core/slurm/cohorts.h"

#include "core/array.h"
#include "core/jobs.h"
#include "core/mix.h"
#include "core/queue/queue.h"
#include "core/slurm/lineup.h"
#include "core/slurm/preempt.h"
#include "core/slurm/priority.h"

/* With 0 for whatever makes no difference to the job's priority, its limits or the loops. */
static struct job_owner owner_that_matters(const struct site *site, struct job_owner owner)
{
    terms_check_owner(site, &owner);
    if (!site->qos_count)
        owner.account = 0;
    if (!site->qos_count && !site->loops.backfill_each_user)
        owner.user = 0;
    return owner;
}

enum tally_scope { PARTITION, USER, ASSOCIATION };

/* 0 when out of memory. */
static uint32_t tally_for(struct slurm *slurm, enum tally_scope scope, uint32_t number)
{
    uint64_t key = (uint64_t)scope << 32 | number;
    uint32_t tally = map_find(&slurm->tally_by_key, key);

    if (tally)
        return tally;
    tally = (uint32_t)slurm->tally_count + 1;
    if (!ARRAY_RESERVE(slurm->tallies, slurm->tally_capacity, (size_t)tally + 1) ||
        !map_add(&slurm->tally_by_key, key, tally))
        return 0;
    slurm->tallies[tally] = (struct tally){0};
    slurm->tally_count++;
    return tally;
}

uint32_t *cohort_tried(struct slurm *slurm, uint32_t tally)
{
    struct tally *of = &slurm->tallies[tally];

    if (of->walk != slurm->walks)
        *of = (struct tally){.walk = slurm->walks};
    return &of->tried;
}

static struct cohort *add_cohort(struct slurm *slurm, const struct cohort *wanted, uint64_t hash)
{
    size_t count = slurm->cohort_count + 1;

    if (!ARRAY_RESERVE(slurm->cohorts, slurm->cohort_capacity, count) ||
        !ARRAY_RESERVE(slurm->active, slurm->active_capacity, count) ||
        !ARRAY_RESERVE(slurm->cursors, slurm->cursor_capacity, count))
        return NULL;
    struct cohort *cohort = calloc(1, sizeof *cohort);
    if (!cohort)
        return NULL;
    *cohort = *wanted;
    jobspec_amounts(cohort->spec, cohort->amounts);
    priority_set_up(slurm, cohort);
    cohort->preempts = preempts_any(slurm->site, &cohort->owner);
    cohort->partition_tally = tally_for(slurm, PARTITION, cohort->owner.partition);
    cohort->user_tally = tally_for(slurm, USER, cohort->owner.user);
    cohort->association_tally = tally_for(slurm, ASSOCIATION, cohort->owner.association);
    if (!cohort->partition_tally || !cohort->user_tally || !cohort->association_tally ||
        !map_add(&slurm->cohort_by_hash, hash, (uint32_t)count)) {
        free(cohort);
        return NULL;
    }
    slurm->cohorts[slurm->cohort_count++] = cohort;
    return cohort;
}

static struct cohort *cohort_for(struct slurm *slurm, const struct job_slot *job,
                                 struct jobspec *spec)
{
    struct job_owner owner = owner_that_matters(slurm->site, job->owner);
    int64_t limit_us = slurm->site->priority.size_relative_to_time ? job->limit_us : 0;
    uint64_t hash = mix_in(spec->number, (uint64_t)owner.user << 32 | owner.qos);

    hash = mix_in(hash, (uint64_t)owner.association << 32 | owner.partition);
    hash = mix_in(hash, (uint64_t)owner.account << 32 | (uint32_t)owner.nice);
    for (hash = mix_in(hash, (uint64_t)limit_us + owner.reservation);; hash++) {
        uint32_t number = map_find(&slurm->cohort_by_hash, hash);
        if (!number)
            return add_cohort(
                slurm,
                &(struct cohort){
                    .spec = spec, .terms = job->terms, .owner = owner, .limit_us = limit_us},
                hash);
        struct cohort *cohort = slurm->cohorts[number - 1];
        if (cohort->spec == spec && cohort->terms == job->terms && cohort->limit_us == limit_us &&
            memcmp(&cohort->owner, &owner, sizeof owner) == 0)
            return cohort;
    }
}

bool cohorts_admit(struct slurm *slurm, uint32_t slot)
{
    const struct job_slot *job = &slurm->core->jobs[slot];
    size_t slots = slurm->core->slot_count;

    if (!ARRAY_RESERVE(slurm->tickets, slurm->ticket_capacity, slots) ||
        !ARRAY_RESERVE(slurm->ends, slurm->end_capacity, slots) ||
        !ARRAY_RESERVE(slurm->unplanned, slurm->unplanned_capacity, slots) ||
        !ARRAY_RESERVE(slurm->victims.items, slurm->victims.capacity, slots) ||
        !lineup_reserve(slurm))
        return false;

    struct ticket *ticket = &slurm->tickets[slot];
    ticket->may_preempt_us = 0;
    ticket->usual = ticket->patient = cohort_for(slurm, job, job->gate.usual_spec);
    if (job->gate.patient_spec)
        ticket->patient = cohort_for(slurm, job, job->gate.patient_spec);
    return ticket->usual && ticket->patient;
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
        free(slurm->cohorts[i]);
    free(slurm->cohorts);
    free(slurm->active);
    free(slurm->cursors);
    free(slurm->tickets);
    free(slurm->ends);
    free(slurm->unplanned);
    free(slurm->lineup.jobs);
    free(slurm->victims.items);
    free(slurm->tallies);
    map_clear(&slurm->tally_by_key);
    map_clear(&slurm->cohort_by_hash);
}

void cohort_add(struct slurm *slurm, uint32_t slot)
{
    struct rs_core *core = slurm->core;
    struct job_slot *job = &core->jobs[slot];
    struct cohort *cohort = cohort_of(slurm, slot);
    struct tree_key key = {slurm->site->priority.age ? job->eligible_us
                                                     : priority_tie_us(slurm->site, job),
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
    return site_allows(slurm->core, cohort->terms) && jobspec_fits_up(slurm->core, cohort->spec);
}

bool cohort_has_a_chance(struct slurm *slurm, const struct cohort *cohort)
{
    struct rs_core *core = slurm->core;

    return ((cohort->preempts && slurm->ending) ||
            shape_fits(&core->search, &core->live, &cohort->spec->shape)) &&
           cohort_is_runnable(slurm, cohort);
}
