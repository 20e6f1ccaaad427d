#include "results/stats/doubts.h"

#include "core/array.h"
#include "results/pressure.h"

typedef bool group_test(const struct groups *groups, const struct group *group);

bool group_is_overloaded(const struct groups *groups, const struct group *group)
{
    return is_overloaded(group_mean(groups, group, "offered_load").mean,
                         group_mean(groups, group, "backlog_left").mean,
                         group_mean(groups, group, "backlog_growth").mean);
}

static bool left_jobs(const struct groups *groups, const struct group *group)
{
    return group_mean(groups, group, "missed_unfinished").mean > 0;
}

static size_t pairs_of(const struct group *group)
{
    size_t pairs = 0;

    for (size_t i = 0; i < group->count; i++)
        pairs += group_member(group->baseline, group->members[i].seed) != NULL;
    return pairs;
}

static bool unpaired(const struct groups *groups, const struct group *group)
{
    (void)groups;
    return group->baseline &&
           (pairs_of(group) < group->count || pairs_of(group) < group->baseline->count);
}

static bool one_seed(const struct groups *groups, const struct group *group)
{
    return group->baseline ? pairs_of(group) == 1 : groups->count == 1 && group->count == 1;
}

static bool seeds_alike(const struct groups *groups, const struct group *group)
{
    for (size_t i = 1; i < group->count; i++)
        if (!comparison_agree(groups->comparison, SHEET_IDENTITY, "digest", group->members[0].run,
                              group->members[i].run))
            return false;
    return group->count > 1;
}

static bool differs(const struct groups *groups, const struct group *group, enum sheet_kind kind,
                    const char *key)
{
    for (size_t i = 0; group->baseline && i < group->count; i++) {
        const struct member *partner = group_member(group->baseline, group->members[i].seed);

        if (partner &&
            !comparison_agree(groups->comparison, kind, key, group->members[i].run, partner->run))
            return true;
    }
    return false;
}

static bool other_trace(const struct groups *groups, const struct group *group)
{
    return differs(groups, group, SHEET_INPUTS, "trace");
}

static bool other_version(const struct groups *groups, const struct group *group)
{
    return differs(groups, group, SHEET_IDENTITY, "version");
}

static bool other_yardstick(const struct groups *groups, const struct group *group)
{
    return differs(groups, group, SHEET_SETTINGS, "wait_target") ||
           differs(groups, group, SHEET_SETTINGS, "warmup");
}

static bool edited(const struct groups *groups, const struct group *group, const char *role)
{
    return differs(groups, group, SHEET_INPUTS, role) &&
           !differs(groups, group, SHEET_SETTINGS, role);
}

static bool edited_file(const struct groups *groups, const struct group *group)
{
    return edited(groups, group, "cluster") || edited(groups, group, "failures");
}

static const struct doubt {
    group_test *holds;
    const char *text;
} DOUBTS[] = {
    {other_trace, "the baseline did not have the same trace"},
    {edited_file, "the baseline read another edition of the cluster's or the failures' file"},
    {other_version, "the baseline comes from another version of railsim"},
    {other_yardstick, "the baseline has another wait target or warm-up, so it counts otherwise"},
    {unpaired, "some seeds have no partner, and are left out of the differences"},
    {one_seed, "one seed gives no interval; run more seeds before trusting a difference"},
    {seeds_alike, "every seed gave the same schedule, so there is no spread; add --jitter"},
    {group_is_overloaded, "the cluster is overloaded, so waits grow with the length of the trace"},
    {left_jobs, "some jobs never finished; they are misses, and missed_unfinished counts them"},
};

static bool add_doubt(const struct groups *groups, const struct doubt *doubt, struct names *doubts)
{
    const char *first = NULL;
    char sentence[512], others[48] = "";
    size_t count = 0;
    uint32_t number;

    for (size_t i = 0; i < groups->count; i++)
        if (doubt->holds(groups, &groups->items[i]) && count++ == 0)
            first = groups->items[i].label;
    if (!first)
        return true;
    if (count > 1)
        snprintf(others, sizeof others, " and %zu more", count - 1);
    snprintf(sentence, sizeof sentence, "%.300s%s: %s", first, others, doubt->text);
    return names_add(doubts, sentence, strlen(sentence), &number);
}

bool doubts_find(const struct groups *groups, struct names *doubts)
{
    static const char REPEATS[] = "runs with the same settings, seed and digest count once";
    uint32_t number;

    for (size_t i = 0; i < LENGTH_OF(DOUBTS); i++)
        if (!add_doubt(groups, &DOUBTS[i], doubts))
            return false;
    return groups->repeats == 0 || names_add(doubts, REPEATS, strlen(REPEATS), &number);
}
