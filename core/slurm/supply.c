#include "core/slurm/supply.h"

#include "core/array.h"
#include "core/base/time.h"
#include "core/slurm/preempt.h"

/* Bounds their memory, and the search for one, where jobs differ in CPUs and memory. */
#define MOST_KEPT 32

bool supplies_init(struct supplies *supplies, const struct machine *machine)
{
    supplies->last_vacancy = calloc(machine->node_count, sizeof *supplies->last_vacancy);
    return supplies->last_vacancy != NULL;
}

static void destroy_supply(struct supply *supply)
{
    free(supply->lacking);
    free(supply->gains);
    free(supply);
}

void supplies_clear(struct supplies *supplies)
{
    for (size_t i = 0; i < supplies->made_count; i++)
        destroy_supply(supplies->kept[i]);
    free(supplies->kept);
    free(supplies->of_part);
    free(supplies->vacancies);
    free(supplies->last_vacancy);
}

void supplies_forget(struct slurm *slurm)
{
    slurm->supplies.vacancy_count = slurm->supplies.kept_count = 0;
    slurm->supplies.preemptor = NULL;
    slurm->supplies.next_to_end = tree_first(slurm->ends, slurm->ending);
}

static void add_vacancy(struct slurm *slurm, const struct rs_span *span, uint32_t node,
                        int64_t at_us)
{
    struct supplies *supplies = &slurm->supplies;
    struct node_state now = space_node(&slurm->core->live, node);
    uint32_t last = supplies->last_vacancy[node];
    struct vacancy vacancy = {.nodes = UINT64_C(1) << (node % 64),
                              .word = node / 64,
                              .gpus = bits_count(now.usable_gpus & ~now.held_gpus),
                              .cpus = now.free_cpus,
                              .memory_mib = now.free_memory_mib,
                              .holders = now.holders};

    if (last < supplies->vacancy_count && supplies->vacancies[last].word == vacancy.word &&
        supplies->vacancies[last].nodes == vacancy.nodes)
        vacancy = supplies->vacancies[last];
    vacancy.at_us = at_us;
    vacancy.gpus += span->shares ? 0 : bits_count(span->gpu_mask & now.usable_gpus);
    vacancy.shares += span->shares;
    vacancy.cpus += span->cpus;
    vacancy.memory_mib += span->memory_mib;
    vacancy.holders--;
    supplies->last_vacancy[node] = (uint32_t)supplies->vacancy_count;
    supplies->vacancies[supplies->vacancy_count++] = vacancy;
}

static void add_emptied(struct supplies *supplies, uint32_t word, uint64_t nodes, int64_t at_us)
{
    supplies->vacancies[supplies->vacancy_count++] =
        (struct vacancy){.at_us = at_us, .nodes = nodes, .word = word};
}

static void list_span(struct slurm *slurm, const struct rs_span *span, int64_t at_us)
{
    uint32_t end = span->first_node + span->node_count;

    for (uint32_t first = span->first_node; first < end; first += 64 - first % 64) {
        uint32_t word = first / 64;
        uint64_t nodes = bits_below(end - first) << (first % 64);
        uint64_t shared = span->exclusive ? 0 : nodes & ~slurm->core->live.whole[word];
        if (nodes != shared)
            add_emptied(&slurm->supplies, word, nodes ^ shared, at_us);
        for (; shared; shared &= shared - 1)
            add_vacancy(slurm, span, word * 64 + bits_lowest(shared), at_us);
    }
}

static bool list_job(struct slurm *slurm, uint32_t slot, int64_t at_us)
{
    struct supplies *supplies = &slurm->supplies;
    const struct job_slot *job = &slurm->core->jobs[slot];

    for (const struct rs_span *span = job->spans; span < job->spans + job->span_count; span++) {
        if (!ARRAY_RESERVE(supplies->vacancies, supplies->vacancy_capacity,
                           supplies->vacancy_count + span->node_count)) {
            slurm->forecast.broken = true;
            return false;
        }
        list_span(slurm, span, at_us);
    }
    return true;
}

/* False if there is none. A job that has outlived its limit may end at any moment. */
static bool list_next_job(struct slurm *slurm)
{
    struct supplies *supplies = &slurm->supplies;
    uint32_t slot = supplies->next_to_end;

    while (slot && supplies->preemptor && preempt_could_stop(slurm, supplies->preemptor, slot))
        slot = tree_next(slurm->ends, slot);
    supplies->next_to_end = slot ? tree_next(slurm->ends, slot) : NO_JOB;
    return slot && !slurm->forecast.broken &&
           list_job(slurm, slot, later_of(slurm->ends[slot].key.major, slurm->core->now_us + 1));
}

static int64_t vacancy_us(struct slurm *slurm, size_t index)
{
    return index < slurm->supplies.vacancy_count || list_next_job(slurm)
               ? slurm->supplies.vacancies[index].at_us
               : RS_NEVER;
}

/* For a node that would do if it were idle. */
static bool has_room(const struct vacancy *vacancy, const struct demand *demand)
{
    return !vacancy->holders ||
           (!demand->exclusive && vacancy->gpus >= demand->gpus && vacancy->cpus >= demand->cpus &&
            vacancy->memory_mib >= demand->memory_mib &&
            (vacancy->shares >= demand->shares || vacancy->gpus));
}

static void add_gain(struct supply *supply, int64_t at_us, uint32_t word, uint64_t nodes)
{
    struct gain *end = supply->gains + supply->gain_count;

    if (!supply->gain_count || end[-1].at_us != at_us || end[-1].word != word) {
        *end++ = (struct gain){at_us, 0, word, supply_count(supply, supply->gain_count)};
        supply->gain_count++;
    }
    end[-1].nodes |= nodes;
    end[-1].total += bits_count(nodes);
    supply->lacking[word] ^= nodes;
}

/* All of one time at once, so that no gain grows after it has been taken. */
static void see_vacancies(struct slurm *slurm, struct supply *supply, int64_t at_us)
{
    while (vacancy_us(slurm, supply->vacancies_seen) == at_us) {
        const struct vacancy *vacancy = &slurm->supplies.vacancies[supply->vacancies_seen++];
        uint64_t nodes = vacancy->nodes & supply->lacking[vacancy->word];
        if (nodes && has_room(vacancy, &supply->part->demand))
            add_gain(supply, at_us, vacancy->word, nodes);
    }
}

int64_t supply_look_for_gain(struct slurm *slurm, struct supply *supply, size_t index,
                             int64_t by_us)
{
    while (supply->gain_count <= index) {
        int64_t at_us = vacancy_us(slurm, supply->vacancies_seen);
        if (at_us > by_us)
            return at_us;
        see_vacancies(slurm, supply, at_us);
    }
    return supply->gains[index].at_us;
}

int64_t supply_enough_us(struct slurm *slurm, struct supply *supply, uint32_t count, int64_t by_us)
{
    size_t short_with = 0;

    if (count <= supply->count_now)
        return slurm->core->now_us;
    while (supply_count(supply, supply->gain_count) < count) {
        int64_t at_us = supply_look_for_gain(slurm, supply, supply->gain_count, by_us);
        if (at_us > by_us)
            return at_us;
    }
    for (size_t left = supply->gain_count; left > 1; left -= left / 2)
        short_with += supply->gains[short_with + left / 2 - 1].total < count ? left / 2 : 0;
    return supply->gains[short_with].at_us;
}

bool supplies_change_at(const struct supplies *supplies, int64_t at_us)
{
    size_t first = 0;

    for (size_t end = supplies->vacancy_count; first < end;) {
        size_t middle = (first + end) / 2;
        if (supplies->vacancies[middle].at_us < at_us)
            first = middle + 1;
        else
            end = middle;
    }
    return first < supplies->vacancy_count && supplies->vacancies[first].at_us == at_us;
}

static bool add_spare(struct supplies *supplies, const struct machine *machine)
{
    if (!ARRAY_RESERVE(supplies->kept, supplies->kept_capacity, supplies->made_count + 1))
        return false;
    struct supply *supply = calloc(1, sizeof *supply);
    if (!supply)
        return false;
    supply->lacking = calloc((1 + MOMENTS) * machine->words, sizeof *supply->lacking);
    supply->gains = calloc(machine->node_count, sizeof *supply->gains);
    if (!supply->lacking || !supply->gains) {
        destroy_supply(supply);
        return false;
    }
    for (size_t i = 0; i < MOMENTS; i++)
        supply->stocks[i].nodes = supply->lacking + (1 + i) * machine->words;
    supplies->kept[supplies->made_count++] = supply;
    return true;
}

static bool want_same_nodes(const struct part *a, const struct part *b, size_t words)
{
    return a->demand.gpus == b->demand.gpus && a->demand.cpus == b->demand.cpus &&
           a->demand.memory_mib == b->demand.memory_mib && a->demand.shares == b->demand.shares &&
           a->demand.exclusive == b->demand.exclusive &&
           (a->eligible == b->eligible ||
            (a->eligible && b->eligible &&
             memcmp(a->eligible, b->eligible, words * sizeof *a->eligible) == 0));
}

/* NULL when out of memory. */
static struct supply *supply_for(struct slurm *slurm, const struct part *part)
{
    struct supplies *supplies = &slurm->supplies;
    const struct machine *machine = &slurm->core->machine;

    for (size_t i = 0; i < supplies->kept_count; i++)
        if (want_same_nodes(supplies->kept[i]->part, part, machine->words))
            return supplies->kept[i];
    if (supplies->kept_count == supplies->made_count && !add_spare(supplies, machine))
        return NULL;

    struct supply *supply = supplies->kept[supplies->kept_count++];
    uint64_t *now = supply->stocks[AT_START].nodes;
    space_candidates(&slurm->core->live, &part->demand, part->eligible, now);
    space_candidates(&slurm->core->up, &part->demand, part->eligible, supply->lacking);
    bitmap_subtract(supply->lacking, now, machine->words);
    bitmap_copy(supply->stocks[AT_GROUP_END].nodes, now, machine->words);
    supply->part = part;
    supply->serial = ++supplies->last_serial;
    supply->count_now = bitmap_count(now, 0, machine->node_count);
    supply->stocks[AT_START].gains = supply->stocks[AT_GROUP_END].gains = 0;
    supply->gain_count = supply->vacancies_seen = 0;
    return supply;
}

static bool stop_same_jobs(const struct job_owner *a, const struct job_owner *b)
{
    return a && b ? a->qos == b->qos && a->partition == b->partition : a == b;
}

static void list_victims_of(struct slurm *slurm, const struct job_owner *preemptor)
{
    supplies_forget(slurm);
    slurm->supplies.preemptor = preemptor;
    if (!preemptor)
        return;
    for_each_running(slot, slurm)
        if (preempt_could_stop(slurm, preemptor, slot))
            list_job(slurm, slot, slurm->core->now_us);
}

bool supplies_gather(struct slurm *slurm, const struct layout *layout,
                     const struct job_owner *preemptor)
{
    struct supplies *supplies = &slurm->supplies;
    bool has_memory = ARRAY_RESERVE(supplies->of_part, supplies->part_capacity, layout->part_count);

    if (!stop_same_jobs(preemptor, supplies->preemptor))
        list_victims_of(slurm, preemptor);
    if (supplies->kept_count > MOST_KEPT)
        supplies->kept_count = 0;
    for (uint32_t i = 0; has_memory && i < layout->part_count; i++) {
        supplies->of_part[i] = supply_for(slurm, &layout->parts[i]);
        has_memory = supplies->of_part[i] != NULL;
    }
    slurm->forecast.broken |= !has_memory;
    return has_memory;
}
