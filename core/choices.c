#include "core/choices.h"

#include "core/jobs.h"
#include "core/queue/queue.h"

uint32_t choice_of_job(const struct rs_core *core, uint64_t id)
{
    uint32_t slot = map_find(&core->slots.by_id, id);

    while (slot && core->jobs[slot].state == JOB_STANDING_BY)
        slot = core->jobs[slot].next_choice;
    return slot;
}

uint32_t choice_that_fits(struct rs_core *core, uint32_t slot)
{
    if (!slot || !has_other_choices(core, slot))
        return slot;
    for_each_choice(choice, core, slot)
        if (core->jobs[choice].state == JOB_WAITING &&
            site_allows(core, core->jobs[choice].terms) && job_fits_now(core, choice))
            return choice;
    return slot;
}

void choices_stand_by(struct rs_core *core, uint32_t slot)
{
    for_each_choice(choice, core, slot) {
        if (choice == slot || core->jobs[choice].state != JOB_WAITING)
            continue;
        queue_remove(core, choice);
        core->jobs[choice].state = JOB_STANDING_BY;
    }
}

void choices_reopen(struct rs_core *core, uint32_t slot)
{
    for_each_choice(choice, core, slot) {
        if (core->jobs[choice].state != JOB_STANDING_BY)
            continue;
        core->jobs[choice].state = JOB_WAITING;
        queue_put_back(core, choice);
    }
}
