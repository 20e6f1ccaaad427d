/* The table of queue rules. */
#include "core/array.h"
#include "core/queue/rule.h"

static const struct queue_rule *const RULES[] = {
    &EASY_RULE, &FCFS_RULE,     &CONSERVATIVE_RULE, &GREEDY_RULE, &SJF_RULE,  &SJBF_RULE,
    &SRTF_RULE, &TIRESIAS_RULE, &DRF_RULE,          &SLURM_RULE,  &RAIL_RULE,
};

const char *rs_queue_rule_name(size_t index)
{
    return index < LENGTH_OF(RULES) ? RULES[index]->name : NULL;
}

const char *rs_queue_rule_summary(size_t index)
{
    return index < LENGTH_OF(RULES) ? RULES[index]->summary : NULL;
}

const struct queue_rule *queue_rule_named(const char *name)
{
    for (size_t i = 0; i < LENGTH_OF(RULES); i++)
        if (!name || strcmp(name, RULES[i]->name) == 0)
            return RULES[i];
    return NULL;
}

const struct rs_queue_traits *rs_queue_traits(const char *rule)
{
    static const struct rs_queue_traits NONE = {0};
    const struct queue_rule *found = queue_rule_named(rule);

    return found ? &found->traits : &NONE;
}
