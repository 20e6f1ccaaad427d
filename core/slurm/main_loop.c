#include "core/jobs.h"
#include "core/slurm/cohorts.h"
#include "core/slurm/loops.h"
#include "core/slurm/preempt.h"
#include "core/slurm/walk.h"

/* Later jobs get none of the nodes that this one waits for: its partition's, unless it has named
 * some or has a reservation. */
static void block_nodes(struct slurm *slurm, const struct cohort *cohort)
{
    const struct site *site = slurm->site;
    const struct layout *layout = cohort->spec->shape.layouts;
    const uint64_t *nodes = site_partition_nodes(site, cohort->owner.partition);

    if (layout->required)
        nodes = layout->required;
    else if (cohort->owner.reservation)
        nodes = site_reservation_nodes(site, cohort->owner.reservation);
    bitmap_unite(slurm->blocked, nodes, site->words);
}

static bool is_blocked(const struct slurm *slurm, uint32_t partition)
{
    const uint64_t *nodes = site_partition_nodes(slurm->site, partition);

    for (size_t i = 0; i < slurm->site->words; i++)
        if (nodes[i] & ~slurm->blocked[i])
            return false;
    return true;
}

static bool is_passed_over(struct slurm *slurm, const struct cohort *cohort)
{
    const struct rs_loops *loops = &slurm->site->loops;
    uint32_t *tried = cohort_tried(slurm, cohort->partition_tally);

    return (cohort->spec->request.count > 1 && loops->backfill) ||
           is_blocked(slurm, cohort->owner.partition) || !site_allows(slurm->core, cohort->terms) ||
           (loops->partition_depth && ++*tried > loops->partition_depth);
}

static bool try_job(struct slurm *slurm, const struct cohort *cohort, uint32_t slot)
{
    struct rs_core *core = slurm->core;

    /* A job that reservations keep out, however idle the cluster, holds up nobody. */
    if (site_keeps_out(core, &core->jobs[slot]))
        return true;
    bitmap_copy(slurm->excluded, slurm->blocked, slurm->site->words);
    if (shape_fits(&core->search, &core->live, &cohort->spec->shape) &&
        job_propose(core, slot, slurm->excluded))
        return cohort_start_as_proposed(slurm, slot);
    block_nodes(slurm, cohort);
    return !preempt_find_victims(slurm, slot, slurm->excluded) || preempt_victims(slurm, slot);
}

bool main_loop(struct slurm *slurm, uint32_t depth, bool *cut_short)
{
    uint32_t tried = 0;

    *cut_short = false;
    bitmap_clear(slurm->blocked, slurm->site->words);
    walk_begin(slurm);
    while (walk_peek(slurm) && !is_blocked(slurm, 0)) {
        struct cursor next = *walk_peek(slurm);
        if (is_passed_over(slurm, next.cohort)) {
            walk_skip_cohort(slurm);
            continue;
        }
        if (depth && tried++ == depth) {
            *cut_short = true;
            break;
        }
        walk_step(slurm);
        if (!try_job(slurm, next.cohort, next.slot))
            return false;
    }
    return true;
}
