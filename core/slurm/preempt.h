/* Slurm's preempt/qos and preempt/partition_prio: who may preempt whom, the choice of victims,
 * and their grace time. */
#ifndef CORE_SLURM_PREEMPT_H
#define CORE_SLURM_PREEMPT_H

#include "core/slurm/state.h"

static inline const struct rs_preemption *preemption_of(const struct site_config *site,
                                                        const struct job_owner *victim)
{
    return site->preempt_type == RS_PREEMPT_BY_QOS
               ? &site->qos[victim->qos].preemption
               : &site->partitions[victim->partition].preemption;
}

static inline bool may_preempt(const struct site_config *site, const struct job_owner *owner,
                               const struct job_owner *victim)
{
    bool outranks = site->preempt_type == RS_PREEMPT_BY_QOS
                        ? bitmap_has(site_qos_victims(site, owner->qos), victim->qos)
                        : site->preempt_type == RS_PREEMPT_BY_PARTITION &&
                              site->partitions[owner->partition].priority_tier >
                                  site->partitions[victim->partition].priority_tier;

    return outranks && preemption_of(site, victim)->mode != RS_PREEMPT_OFF;
}

bool preempts_any(const struct site_config *site, const struct job_owner *owner);

/* May it preempt that running job now? */
bool preempt_could_stop(const struct slurm *slurm, const struct job_owner *preemptor,
                        uint32_t slot);

/* For a job that does not fit now: running jobs whose leaving would make room, none of them
 * needless. They are ones that it may preempt or that are stopping. NULL if there are none; else
 * valid until the next call. */
struct victims *preempt_find_victims(struct slurm *slurm, uint32_t slot, const uint64_t *excluded);

/* Tells those victims to stop, unless the job has lately preempted. False when out of memory. */
bool preempt_victims(struct slurm *slurm, uint32_t preemptor, const struct victims *victims);

/* When the next running job loses its exemption, or a waiting one may preempt again; or RS_NEVER.
 */
int64_t preempt_next_change_us(const struct slurm *slurm);

/* Whether the present walk has found the job victims, so that it tries no further partition. */
static inline bool preempt_in_progress(const struct slurm *slurm, uint32_t slot)
{
    return slurm->job_states[slurm->core->jobs[slot].first_choice].preempted_in == slurm->walks;
}

#endif
