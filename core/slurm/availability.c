#include "core/slurm/availability.h"

#include "core/array.h"
#include "core/base/bisect.h"
#include "core/base/time.h"
#include "core/slurm/preempt.h"

/* The cache starts afresh beyond so many timelines. That bounds its memory, and the search for
 * one, where jobs differ in CPUs and memory. */
#define MOST_KEPT 32

bool availability_cache_init(struct availability_cache *cache, const struct machine *machine)
{
    cache->last_release = calloc(machine->node_count, sizeof *cache->last_release);
    return cache->last_release != NULL;
}

static void destroy_timeline(struct availability *timeline)
{
    free(timeline->lacking);
    free(timeline->freed);
    free(timeline);
}

void availability_cache_clear(struct availability_cache *cache)
{
    for (size_t i = 0; i < cache->made_count; i++)
        destroy_timeline(cache->kept[i]);
    free(cache->kept);
    free(cache->of_part);
    free(cache->releases);
    free(cache->last_release);
}

void availability_cache_forget(struct slurm *slurm)
{
    slurm->availability.release_count = slurm->availability.kept_count = 0;
    slurm->availability.preemptor = NULL;
    slurm->availability.next_to_end = tree_first(slurm->ends, slurm->ending);
}

static void add_release(struct slurm *slurm, const struct rs_span *span, uint32_t node,
                        int64_t at_us)
{
    struct availability_cache *cache = &slurm->availability;
    struct node_state now = space_node(&slurm->core->live, node);
    uint32_t last = cache->last_release[node];
    struct release release = {.nodes = UINT64_C(1) << (node % 64),
                              .word = node / 64,
                              .gpus = bits_count(now.usable_gpus & ~now.held_gpus),
                              .cpus = now.free_cpus,
                              .memory_mib = now.free_memory_mib,
                              .holders = now.holders};

    if (last < cache->release_count && cache->releases[last].word == release.word &&
        cache->releases[last].nodes == release.nodes)
        release = cache->releases[last];
    release.at_us = at_us;
    release.gpus += span->shares ? 0 : bits_count(span->gpu_mask & now.usable_gpus);
    release.shares += span->shares;
    release.cpus += span->cpus;
    release.memory_mib += span->memory_mib;
    release.holders--;
    cache->last_release[node] = (uint32_t)cache->release_count;
    cache->releases[cache->release_count++] = release;
}

static void add_emptied(struct availability_cache *cache, uint32_t word, uint64_t nodes,
                        int64_t at_us)
{
    cache->releases[cache->release_count++] =
        (struct release){.at_us = at_us, .nodes = nodes, .word = word};
}

static void list_span(struct slurm *slurm, const struct rs_span *span, int64_t at_us)
{
    uint32_t end = span->first_node + span->node_count;

    for (uint32_t first = span->first_node; first < end; first += 64 - first % 64) {
        uint32_t word = first / 64;
        uint64_t nodes = bits_below(end - first) << (first % 64);
        uint64_t shared = span->exclusive ? 0 : nodes & ~slurm->core->live.whole[word];
        if (nodes != shared)
            add_emptied(&slurm->availability, word, nodes ^ shared, at_us);
        for (; shared; shared &= shared - 1)
            add_release(slurm, span, word * 64 + bits_lowest(shared), at_us);
    }
}

static bool list_job(struct slurm *slurm, uint32_t slot, int64_t at_us)
{
    struct availability_cache *cache = &slurm->availability;
    const struct job_slot *job = &slurm->core->jobs[slot];

    for (const struct rs_span *span = job->spans; span < job->spans + job->span_count; span++) {
        if (!ARRAY_RESERVE(cache->releases, cache->release_capacity,
                           cache->release_count + span->node_count)) {
            slurm->plan.broken = true;
            return false;
        }
        list_span(slurm, span, at_us);
    }
    return true;
}

/* Lists the releases of the next running job to end; false if there is none. A job that has
 * outlived its limit may end at any moment. */
static bool list_next_job(struct slurm *slurm)
{
    struct availability_cache *cache = &slurm->availability;
    uint32_t slot = cache->next_to_end;

    while (slot && cache->preemptor && preempt_could_stop(slurm, cache->preemptor, slot))
        slot = tree_next(slurm->ends, slot);
    cache->next_to_end = slot ? tree_next(slurm->ends, slot) : NO_JOB;
    return slot && !slurm->plan.broken &&
           list_job(slurm, slot, later_of(slurm->ends[slot].key.major, slurm->core->now_us + 1));
}

static int64_t release_us(struct slurm *slurm, size_t index)
{
    return index < slurm->availability.release_count || list_next_job(slurm)
               ? slurm->availability.releases[index].at_us
               : RS_NEVER;
}

/* Whether the demand fits after that release, on a node that would do if it were idle. */
static bool has_room(const struct release *release, const struct demand *demand)
{
    return !release->holders ||
           (!demand->exclusive && release->gpus >= demand->gpus && release->cpus >= demand->cpus &&
            release->memory_mib >= demand->memory_mib &&
            (release->shares >= demand->shares || release->gpus));
}

static void add_freed(struct availability *timeline, int64_t at_us, uint32_t word, uint64_t nodes)
{
    struct freed_nodes *end = timeline->freed + timeline->freed_count;

    if (!timeline->freed_count || end[-1].at_us != at_us || end[-1].word != word) {
        *end++ = (struct freed_nodes){at_us, 0, word,
                                      availability_count(timeline, timeline->freed_count)};
        timeline->freed_count++;
    }
    end[-1].nodes |= nodes;
    end[-1].total += bits_count(nodes);
    timeline->lacking[word] ^= nodes;
}

/* Reads all the releases of one time together, so that no entry grows after it has been used. */
static void see_releases(struct slurm *slurm, struct availability *timeline, int64_t at_us)
{
    while (release_us(slurm, timeline->releases_seen) == at_us) {
        const struct release *release = &slurm->availability.releases[timeline->releases_seen++];
        uint64_t nodes = release->nodes & timeline->lacking[release->word];
        if (nodes && has_room(release, &timeline->part->demand))
            add_freed(timeline, at_us, release->word, nodes);
    }
}

int64_t availability_look_ahead(struct slurm *slurm, struct availability *timeline, size_t index,
                                int64_t by_us)
{
    while (timeline->freed_count <= index) {
        int64_t at_us = release_us(slurm, timeline->releases_seen);
        if (at_us > by_us)
            return at_us;
        see_releases(slurm, timeline, at_us);
    }
    return timeline->freed[index].at_us;
}

int64_t availability_enough_us(struct slurm *slurm, struct availability *timeline, uint32_t count,
                               int64_t by_us)
{
    size_t at;

    if (count <= timeline->count_now)
        return slurm->core->now_us;
    while (availability_count(timeline, timeline->freed_count) < count) {
        int64_t at_us = availability_look_ahead(slurm, timeline, timeline->freed_count, by_us);
        if (at_us > by_us)
            return at_us;
    }
    BISECT(at, timeline->freed_count, timeline->freed[at].total < count);
    return timeline->freed[at].at_us;
}

bool availability_cache_change_at(const struct availability_cache *cache, int64_t at_us)
{
    size_t first;

    BISECT(first, cache->release_count, cache->releases[first].at_us < at_us);
    return first < cache->release_count && cache->releases[first].at_us == at_us;
}

static bool add_spare(struct availability_cache *cache, const struct machine *machine)
{
    if (!ARRAY_RESERVE(cache->kept, cache->kept_capacity, cache->made_count + 1))
        return false;
    struct availability *timeline = calloc(1, sizeof *timeline);
    if (!timeline)
        return false;
    timeline->lacking = calloc((1 + MOMENTS) * machine->words, sizeof *timeline->lacking);
    timeline->freed = calloc(machine->node_count, sizeof *timeline->freed);
    if (!timeline->lacking || !timeline->freed) {
        destroy_timeline(timeline);
        return false;
    }
    for (size_t i = 0; i < MOMENTS; i++)
        timeline->available[i].nodes = timeline->lacking + (1 + i) * machine->words;
    cache->kept[cache->made_count++] = timeline;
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
static struct availability *availability_for(struct slurm *slurm, const struct part *part)
{
    struct availability_cache *cache = &slurm->availability;
    const struct machine *machine = &slurm->core->machine;

    for (size_t i = 0; i < cache->kept_count; i++)
        if (want_same_nodes(cache->kept[i]->part, part, machine->words))
            return cache->kept[i];
    if (cache->kept_count == cache->made_count && !add_spare(cache, machine))
        return NULL;

    struct availability *timeline = cache->kept[cache->kept_count++];
    uint64_t *now = timeline->available[AT_START].nodes;
    space_candidates(&slurm->core->live, &part->demand, part->eligible, now);
    space_candidates(&slurm->core->up, &part->demand, part->eligible, timeline->lacking);
    bitmap_subtract(timeline->lacking, now, machine->words);
    bitmap_copy(timeline->available[AT_GROUP_END].nodes, now, machine->words);
    timeline->part = part;
    timeline->serial = ++cache->last_serial;
    timeline->count_now = bitmap_count(now, 0, machine->node_count);
    timeline->available[AT_START].freed = timeline->available[AT_GROUP_END].freed = 0;
    timeline->freed_count = timeline->releases_seen = 0;
    return timeline;
}

static bool stop_same_jobs(const struct job_owner *a, const struct job_owner *b)
{
    return a && b ? a->qos == b->qos && a->partition == b->partition : a == b;
}

static void list_victims_of(struct slurm *slurm, const struct job_owner *preemptor)
{
    availability_cache_forget(slurm);
    slurm->availability.preemptor = preemptor;
    if (!preemptor)
        return;
    for_each_running(slot, slurm)
        if (preempt_could_stop(slurm, preemptor, slot))
            list_job(slurm, slot, slurm->core->now_us);
}

bool availability_cache_gather(struct slurm *slurm, const struct layout *layout,
                               const struct job_owner *preemptor)
{
    struct availability_cache *cache = &slurm->availability;
    bool has_memory = ARRAY_RESERVE(cache->of_part, cache->part_capacity, layout->part_count);

    if (!stop_same_jobs(preemptor, cache->preemptor))
        list_victims_of(slurm, preemptor);
    if (cache->kept_count > MOST_KEPT)
        cache->kept_count = 0;
    for (uint32_t i = 0; has_memory && i < layout->part_count; i++) {
        cache->of_part[i] = availability_for(slurm, &layout->parts[i]);
        has_memory = cache->of_part[i] != NULL;
    }
    slurm->plan.broken |= !has_memory;
    return has_memory;
}
