#include "core/queue/victim_ranking.h"

#include "core/array.h"
#include "core/base/bisect.h"

#define UNLISTED (-1)

bool ranking_admit(struct victim_ranking *ranking, const struct rs_core *core, uint32_t slot)
{
    if (!ranking->freed_gpus && !(ranking->freed_gpus = malloc(core->machine.node_count)))
        return false;
    if (!ARRAY_RESERVE(ranking->entries, ranking->entry_capacity, (size_t)slot + 1))
        return false;
    while (ranking->entry_count <= slot)
        ranking->entries[ranking->entry_count++] = (struct tree_entry){0};
    return true;
}

void ranking_clear(struct victim_ranking *ranking)
{
    free(ranking->items);
    free(ranking->entries);
    free(ranking->freed_gpus);
}

/* The first listed job whose key is not before this one. */
static struct ranked *place_of(const struct victim_ranking *ranking, struct tree_key key)
{
    size_t at;

    BISECT(at, ranking->count, tree_key_before(ranking->items[at].key, key));
    return ranking->items + at;
}

static size_t bytes_from(const struct victim_ranking *ranking, const struct ranked *item)
{
    return (size_t)(ranking->items + ranking->count - item) * sizeof *item;
}

static void list(struct victim_ranking *ranking, const struct rs_core *core, uint32_t slot,
                 int64_t rank)
{
    const struct job_slot *job = &core->jobs[slot];
    struct tree_key key = {rank, job->serial};
    struct ranked *item = place_of(ranking, key);

    memmove(item + 1, item, bytes_from(ranking, item));
    ranking->count++;
    *item = (struct ranked){.key = key, .slot = slot};
    for (const struct rs_span *span = job->spans; span < job->spans + job->span_count; span++) {
        uint32_t gpus = span->shares || span->exclusive ? 0 : bits_count(span->gpu_mask);
        item->other_nodes += span->node_count;
        if (gpus && gpus < core->machine.most.gpus && !item->node_gpus) {
            item->node = span->first_node;
            item->node_gpus = gpus;
            item->other_nodes--;
        }
    }
}

static void forget(struct victim_ranking *ranking, uint32_t slot)
{
    struct tree_entry *entry = &ranking->entries[slot];

    if (entry->value != UNLISTED) {
        struct ranked *item = place_of(ranking, (struct tree_key){entry->value, entry->key.serial});
        assert(item->slot == slot);
        memmove(item, item + 1, bytes_from(ranking, item + 1));
        ranking->count--;
    }
    tree_remove(ranking->entries, &ranking->reviews, slot);
    entry->key.serial = 0;
}

void ranking_hold(struct victim_ranking *ranking, const struct rs_core *core,
                  const struct job_slot *job)
{
    if (job->state < JOB_STARTING || job->preempted || job->no_requeue)
        return;
    tree_insert(ranking->entries, &ranking->reviews, (uint32_t)(job - core->jobs),
                (struct tree_key){safe_until_us(core, job), job->serial}, UNLISTED);
}

void ranking_release(struct victim_ranking *ranking, const struct rs_core *core,
                     const struct job_slot *job)
{
    uint32_t slot = (uint32_t)(job - core->jobs);

    ranking->shortfall.demand = NULL;
    if (ranking->entries[slot].key.serial)
        forget(ranking, slot);
}

static struct standing standing_of(const struct victim_ranking *ranking, const struct rs_core *core,
                                   const struct job_slot *job)
{
    struct rs_job_view view = policy_view(core, job);

    return ranking->standing_of(core, &view);
}

bool ranking_review(struct victim_ranking *ranking, const struct rs_core *core)
{
    ranking->shortfall.demand = NULL;
    if (!ARRAY_RESERVE(ranking->items, ranking->capacity, core->stats.running))
        return false;
    for (uint32_t slot;
         (slot = tree_last_up_to(ranking->entries, ranking->reviews, core->now_us));) {
        struct standing standing = standing_of(ranking, core, &core->jobs[slot]);
        forget(ranking, slot);
        list(ranking, core, slot, standing.rank);
        tree_insert(ranking->entries, &ranking->reviews, slot,
                    (struct tree_key){standing.until_us, core->jobs[slot].serial}, standing.rank);
    }
    return true;
}

/* Whether the part could have enough candidates without the jobs above that rank. This errs towards
 * yes: it looks at GPUs alone, and takes a job's other nodes to be left empty. */
static bool may_have_room(struct victim_ranking *ranking, const struct space *live,
                          const struct part *part, int64_t rank)
{
    const struct demand *demand = &part->demand;
    uint32_t candidates = demand->exclusive ? live->empty_count : 0;

    for (uint32_t gpus = demand->gpus; !demand->exclusive && gpus <= live->machine->most.gpus;
         gpus++)
        candidates += live->count_by_free[gpus];
    memset(ranking->freed_gpus, 0, live->machine->node_count);
    for (size_t i = ranking->count; i-- && ranking->items[i].key.major > rank;) {
        const struct ranked *item = &ranking->items[i];
        uint32_t were_free = live->nodes[item->node].free_gpus + ranking->freed_gpus[item->node];
        bool is_enough = were_free < demand->gpus && were_free + item->node_gpus >= demand->gpus;
        ranking->freed_gpus[item->node] += (uint8_t)item->node_gpus;
        candidates += item->other_nodes + (demand->exclusive ? item->node_gpus > 0 : is_enough);
        if (candidates >= part->candidates_needed)
            return true;
    }
    ranking->shortfall = (struct shortfall){demand, rank, candidates};
    return false;
}

static bool is_known_to_fall_short(const struct shortfall *known, const struct part *part,
                                   int64_t rank)
{
    return known->demand && known->demand->gpus == part->demand.gpus &&
           known->demand->exclusive == part->demand.exclusive && known->rank <= rank &&
           known->candidates < part->candidates_needed;
}

static bool may_fit(struct victim_ranking *ranking, const struct space *live,
                    const struct shape *shape, int64_t rank)
{
    for (uint32_t i = 0; i < shape->layout_count; i++)
        if (!is_known_to_fall_short(&ranking->shortfall, shape->layouts[i].parts, rank) &&
            may_have_room(ranking, live, shape->layouts[i].parts, rank))
            return true;
    return false;
}

bool ranking_list_victims(struct victim_ranking *ranking, const struct rs_core *core,
                          const struct job_slot *waiting, struct victims *victims)
{
    int64_t rank = standing_of(ranking, core, waiting).rank;

    if (!may_fit(ranking, &core->live, &waiting->spec->shape, rank))
        return true;
    for (size_t i = ranking->count; i-- && ranking->items[i].key.major > rank;) {
        uint32_t slot = ranking->items[i].slot;
        if (is_preemptible(core, &core->jobs[slot]) && !victims_add(victims, core, slot, 0))
            return false;
    }
    return true;
}
