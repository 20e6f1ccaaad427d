#include "workloads/slurm/options.h"

#include <stdio.h>
#include <stdlib.h>

#include "core/array.h"
#include "input/spelling.h"
#include "topologies/slurm/version.h"
#include "workloads/slurm/grammar.h"

static const struct sbatch_option OPTIONS[] = {
    {"account", 'A', VALUE_TEXT, SBATCH_ACCOUNT, 0},
    {"acctg-freq", 0, VALUE_TEXT, OPTION_HARMLESS, 0},
    {"array", 'a', VALUE_TEXT, SBATCH_ARRAY, 0},
    {"batch", 0, VALUE_TEXT, OPTION_NOT_MODELLED, 0},
    {"bb", 0, VALUE_TEXT, OPTION_NOT_MODELLED, 0},
    {"bbf", 0, VALUE_TEXT, OPTION_NOT_MODELLED, 0},
    {"begin", 'b', VALUE_MOMENT, SBATCH_BEGIN, 0},
    {"chdir", 'D', VALUE_TEXT, OPTION_HARMLESS, 0},
    {"cluster", 0, VALUE_TEXT, OPTION_NOT_MODELLED, 0},
    {"cluster-constraint", 0, VALUE_TEXT, OPTION_NOT_MODELLED, 0},
    {"clusters", 'M', VALUE_TEXT, OPTION_NOT_MODELLED, 0},
    {"comment", 0, VALUE_TEXT, OPTION_HARMLESS, 0},
    {"consolidate-segments", 0, VALUE_NONE, SBATCH_CONSOLIDATE_SEGMENTS, SLURM_VERSION(25, 11)},
    {"constraint", 'C', VALUE_TEXT, SBATCH_CONSTRAINT, 0},
    {"container", 0, VALUE_TEXT, OPTION_HARMLESS, 0},
    {"container-id", 0, VALUE_TEXT, OPTION_HARMLESS, 0},
    {"container-type", 0, VALUE_TEXT, OPTION_HARMLESS, SLURM_VERSION(26, 5)},
    {"context", 0, VALUE_TEXT, OPTION_HARMLESS, 0},
    {"contiguous", 0, VALUE_NONE, OPTION_NOT_MODELLED, 0},
    {"core-spec", 'S', VALUE_TEXT, OPTION_NOT_MODELLED, 0},
    {"cores-per-socket", 0, VALUE_COUNT, SBATCH_CORES_PER_SOCKET, 0},
    {"cpu-freq", 0, VALUE_TEXT, OPTION_HARMLESS, 0},
    {"cpus-per-gpu", 0, VALUE_COUNT, SBATCH_CPUS_PER_GPU, 0},
    {"cpus-per-task", 'c', VALUE_COUNT, SBATCH_CPUS_PER_TASK, 0},
    {"deadline", 0, VALUE_MOMENT, OPTION_NOT_MODELLED, 0},
    {"delay-boot", 0, VALUE_TEXT, OPTION_NOT_MODELLED, 0},
    {"dependency", 'd', VALUE_TEXT, SBATCH_DEPENDENCY, 0},
    {"distribution", 'm', VALUE_TEXT, OPTION_NOT_MODELLED, 0},
    {"error", 'e', VALUE_TEXT, OPTION_HARMLESS, 0},
    {"exclude", 'x', VALUE_TEXT, SBATCH_EXCLUDE, 0},
    {"exclusive", 0, VALUE_SHARING, SBATCH_EXCLUSIVE, 0},
    {"export", 0, VALUE_TEXT, OPTION_HARMLESS, 0},
    {"export-file", 0, VALUE_TEXT, OPTION_HARMLESS, 0},
    {"external", 0, VALUE_NONE, OPTION_NOT_MODELLED, SLURM_VERSION(25, 5)},
    {"extra", 0, VALUE_TEXT, OPTION_NOT_MODELLED, 0},
    {"extra-node-info", 'B', VALUE_TEXT, OPTION_NOT_MODELLED, 0},
    {"get-user-env", 0, VALUE_OPTIONAL, OPTION_HARMLESS, 0},
    {"gid", 0, VALUE_TEXT, OPTION_HARMLESS, 0},
    {"gpu-bind", 0, VALUE_TEXT, OPTION_HARMLESS, 0},
    {"gpu-freq", 0, VALUE_TEXT, OPTION_HARMLESS, 0},
    {"gpus", 'G', VALUE_TEXT, SBATCH_GPUS, 0},
    {"gpus-per-node", 0, VALUE_TEXT, SBATCH_GPUS_PER_NODE, 0},
    {"gpus-per-socket", 0, VALUE_TEXT, SBATCH_GPUS_PER_SOCKET, 0},
    {"gpus-per-task", 0, VALUE_TEXT, SBATCH_GPUS_PER_TASK, 0},
    {"gres", 0, VALUE_TEXT, SBATCH_GRES, 0},
    {"gres-flags", 0, VALUE_TEXT, OPTION_NOT_MODELLED, 0},
    {"help", 'h', VALUE_NONE, OPTION_NOT_MODELLED, 0},
    {"hint", 0, VALUE_HINT, SBATCH_HINT, 0},
    {"hold", 'H', VALUE_NONE, SBATCH_HOLD, 0},
    {"ignore-pbs", 0, VALUE_NONE, OPTION_HARMLESS, 0},
    {"input", 'i', VALUE_TEXT, OPTION_HARMLESS, 0},
    {"job-name", 'J', VALUE_TEXT, SBATCH_JOB_NAME, 0},
    {"kill-on-invalid-dep", 0, VALUE_TEXT, OPTION_NOT_MODELLED, 0},
    {"licenses", 'L', VALUE_TEXT, SBATCH_LICENSES, 0},
    {"mail-type", 0, VALUE_TEXT, OPTION_HARMLESS, 0},
    {"mail-user", 0, VALUE_TEXT, OPTION_HARMLESS, 0},
    {"mcs-label", 0, VALUE_TEXT, OPTION_NOT_MODELLED, 0},
    {"mem", 0, VALUE_MEMORY, SBATCH_MEM, 0},
    {"mem-bind", 0, VALUE_TEXT, OPTION_HARMLESS, 0},
    {"mem-per-cpu", 0, VALUE_MEMORY, SBATCH_MEM_PER_CPU, 0},
    {"mem-per-gpu", 0, VALUE_MEMORY, SBATCH_MEM_PER_GPU, 0},
    {"mem-update", 0, VALUE_TEXT, OPTION_NOT_MODELLED, SLURM_VERSION(26, 5)},
    {"mincpus", 0, VALUE_COUNT, SBATCH_MINCPUS, 0},
    {"network", 0, VALUE_TEXT, OPTION_HARMLESS, 0},
    {"nice", 0, VALUE_OPTIONAL, SBATCH_NICE, 0},
    {"no-kill", 'k', VALUE_OPTIONAL, OPTION_NOT_MODELLED, 0},
    {"no-requeue", 0, VALUE_NONE, SBATCH_NO_REQUEUE, 0},
    {"nodefile", 'F', VALUE_TEXT, SBATCH_NODELIST, 0},
    {"nodelist", 'w', VALUE_TEXT, SBATCH_NODELIST, 0},
    {"nodes", 'N', VALUE_NODE_COUNTS, SBATCH_NODES, 0},
    {"ntasks", 'n', VALUE_COUNT, SBATCH_NTASKS, 0},
    {"ntasks-per-core", 0, VALUE_COUNT, SBATCH_NTASKS_PER_CORE, 0},
    {"ntasks-per-gpu", 0, VALUE_COUNT, SBATCH_NTASKS_PER_GPU, 0},
    {"ntasks-per-node", 0, VALUE_COUNT, SBATCH_NTASKS_PER_NODE, 0},
    {"ntasks-per-socket", 0, VALUE_COUNT, SBATCH_NTASKS_PER_SOCKET, 0},
    {"ntasks-per-tres", 0, VALUE_COUNT, SBATCH_NTASKS_PER_GPU, 0},
    {"oom-kill-step", 0, VALUE_OPTIONAL, OPTION_HARMLESS, 0},
    {"open-mode", 0, VALUE_TEXT, OPTION_HARMLESS, 0},
    {"output", 'o', VALUE_TEXT, OPTION_HARMLESS, 0},
    {"overcommit", 'O', VALUE_NONE, SBATCH_OVERCOMMIT, 0},
    {"oversubscribe", 's', VALUE_NONE, OPTION_NOT_MODELLED, 0},
    {"parsable", 0, VALUE_NONE, SBATCH_PARSABLE, 0},
    {"partition", 'p', VALUE_TEXT, SBATCH_PARTITION, 0},
    {"prefer", 0, VALUE_TEXT, OPTION_NOT_MODELLED, 0},
    {"priority", 0, VALUE_TEXT, OPTION_NOT_MODELLED, 0},
    {"profile", 0, VALUE_TEXT, OPTION_HARMLESS, 0},
    {"propagate", 0, VALUE_OPTIONAL, OPTION_HARMLESS, 0},
    {"qos", 'q', VALUE_TEXT, SBATCH_QOS, 0},
    {"quiet", 'Q', VALUE_NONE, OPTION_HARMLESS, 0},
    {"reboot", 0, VALUE_NONE, OPTION_NOT_MODELLED, 0},
    {"requeue", 0, VALUE_OPTIONAL, SBATCH_REQUEUE, 0},
    {"reservation", 0, VALUE_TEXT, SBATCH_RESERVATION, 0},
    {"resources", 0, VALUE_TEXT, OPTION_NOT_MODELLED, SLURM_VERSION(25, 5)},
    {"resv-ports", 0, VALUE_OPTIONAL, OPTION_HARMLESS, 0},
    {"segment", 0, VALUE_SEGMENT, SBATCH_SEGMENT, 0},
    {"signal", 0, VALUE_TEXT, OPTION_HARMLESS, 0},
    {"sockets-per-node", 0, VALUE_COUNT, SBATCH_SOCKETS_PER_NODE, 0},
    {"spread-job", 0, VALUE_NONE, SBATCH_SPREAD_JOB, 0},
    {"spread-segments", 0, VALUE_NONE, SBATCH_SPREAD_SEGMENTS, SLURM_VERSION(25, 11)},
    {"stepmgr", 0, VALUE_NONE, OPTION_HARMLESS, 0},
    {"switches", 0, VALUE_SWITCHES, SBATCH_SWITCHES, 0},
    {"tasks-per-node", 0, VALUE_COUNT, SBATCH_NTASKS_PER_NODE, 0},
    {"test-only", 0, VALUE_NONE, SBATCH_TEST_ONLY, 0},
    {"thread-spec", 0, VALUE_TEXT, OPTION_NOT_MODELLED, 0},
    {"threads-per-core", 0, VALUE_COUNT, SBATCH_THREADS_PER_CORE, 0},
    {"time", 't', VALUE_TIME, SBATCH_TIME, 0},
    {"time-min", 0, VALUE_TIME, SBATCH_TIME_MIN, 0},
    {"tmp", 0, VALUE_MEMORY, OPTION_NOT_MODELLED, 0},
    {"tres-bind", 0, VALUE_TEXT, OPTION_HARMLESS, 0},
    {"tres-per-task", 0, VALUE_TEXT, SBATCH_TRES_PER_TASK, 0},
    {"uid", 0, VALUE_TEXT, SBATCH_UID, 0},
    {"usage", 0, VALUE_NONE, OPTION_NOT_MODELLED, 0},
    {"use-min-nodes", 0, VALUE_NONE, SBATCH_USE_MIN_NODES, 0},
    {"verbose", 'v', VALUE_NONE, OPTION_HARMLESS, 0},
    {"version", 'V', VALUE_NONE, OPTION_NOT_MODELLED, 0},
    {"wait", 'W', VALUE_NONE, OPTION_HARMLESS, 0},
    {"wait-all-nodes", 0, VALUE_TEXT, OPTION_HARMLESS, 0},
    {"wckey", 0, VALUE_TEXT, OPTION_HARMLESS, 0},
    {"wrap", 0, VALUE_TEXT, SBATCH_WRAP, 0},
};

static void advise_on_name(const char *name, size_t length, struct slurm_answer *answer)
{
    const char *names[LENGTH_OF(OPTIONS)];
    char given[64];

    (void)snprintf(given, sizeof given, "%.*s", (int)length, name);
    for (size_t i = 0; i < LENGTH_OF(OPTIONS); i++) {
        names[i] = OPTIONS[i].name;
        if (strcmp(names[i], given) == 0) {
            answer_advise(answer, "--%s came with Slurm %s; leave it out", given,
                          slurm_version_text(OPTIONS[i].since).text);
            return;
        }
    }
    answer_advise(answer, "sbatch has no --%s; %s", given,
                  spelling_advice(given, names, LENGTH_OF(names)).text);
}

const struct sbatch_option *option_named(const char *word, uint32_t version,
                                         struct slurm_answer *answer)
{
    const char *name = word + 2;
    size_t length = strcspn(name, "="), count = 0;
    const struct sbatch_option *found = NULL;
    char choices[400] = "";

    for (const struct sbatch_option *at = OPTIONS; at < OPTIONS + LENGTH_OF(OPTIONS); at++) {
        size_t used = strlen(choices);

        if (at->since > version || strncmp(at->name, name, length) != 0)
            continue;
        if (!at->name[length])
            return at;
        (void)snprintf(choices + used, sizeof choices - used, " '--%s'", at->name);
        found = at;
        count++;
    }
    if (count == 1)
        return found;
    if (count) {
        answer_refuse(answer, "option '%.80s' is ambiguous; possibilities:%s", word, choices);
        answer_advise(answer, "write the option's whole name");
    } else {
        answer_refuse(answer, "unrecognized option '%.80s'", word);
        advise_on_name(name, length, answer);
    }
    return NULL;
}

const struct sbatch_option *option_lettered(char letter, struct slurm_answer *answer)
{
    for (size_t i = 0; i < LENGTH_OF(OPTIONS); i++)
        if (OPTIONS[i].letter == letter)
            return &OPTIONS[i];
    answer_refuse(answer, "invalid option -- '%c'", letter > 0 && letter < '\x7f' ? letter : '?');
    answer_advise(answer, "a long option begins with two dashes");
    return NULL;
}

int32_t option_nice(const char *text)
{
    enum { WITHOUT_VALUE = 100 };
    long long amount = text && *text ? strtoll(text, NULL, 10) : WITHOUT_VALUE;

    return (int32_t)(amount > INT32_MAX ? INT32_MAX : (amount < -INT32_MAX ? -INT32_MAX : amount));
}

bool option_parse_switches(const char *text, uint32_t *count, int64_t *wait_us)
{
    *wait_us = SLURM_NO_TIME_LIMIT;
    if (!slurm_take_count(&text, count) || !*count)
        return false;
    return slurm_take_word(&text, "@") ? parse_slurm_span_us(text, wait_us) : !*text;
}

static bool is_one_of(const char *value, const char *const *words)
{
    while (*words && strcmp(*words, value) != 0)
        words++;
    return *words != NULL;
}

/* NULL if the value is good, and otherwise what is wanted. */
static const char *wanted_instead(enum option_value kind, const char *value)
{
    static const char *const SHARING[] = {"", "exclusive", "user", "mcs", "topo", NULL};
    static const char *const HINTS[] = {"compute_bound", "memory_bound", "multithread",
                                        "nomultithread", NULL};
    uint64_t amount;
    uint32_t count;
    int64_t time_us;

    switch (kind) {
    case VALUE_SHARING:
        return is_one_of(value, SHARING) ? NULL : "no value, or user, mcs or topo";
    case VALUE_HINT:
        return is_one_of(value, HINTS)
                   ? NULL
                   : "compute_bound, memory_bound, multithread or nomultithread";
    case VALUE_COUNT:
        return slurm_take_count(&value, &count) && count && !*value ? NULL
                                                                    : "a whole number above 0";
    case VALUE_SEGMENT:
        return slurm_take_number(&value, UINT16_MAX, &amount) && !*value ? NULL
                                                                         : "a number of nodes";
    case VALUE_SWITCHES:
        return option_parse_switches(value, &count, &time_us) ? NULL : "COUNT or COUNT@TIME";
    case VALUE_MEMORY:
        return slurm_parse_memory_mib(value, &amount)
                   ? NULL
                   : "a whole number with K, M, G or T, such as 1536M for 1.5G";
    case VALUE_TIME:
        return slurm_parse_limit_us(value, &time_us)
                   ? NULL
                   : "minutes, M:S, H:M:S, D-H, D-H:M or D-H:M:S, such as 1:00:00 for an hour";
    case VALUE_MOMENT:
        return slurm_parse_moment_us(value, 0, &time_us)
                   ? NULL
                   : "a time such as now+2hours, 16:00 or 2026-03-01T09:30";
    default:
        return NULL;
    }
}

static bool check_node_counts(const char *value, struct slurm_answer *answer)
{
    struct slurm_node_counts counts;

    if (!slurm_parse_node_counts(value, UINT32_MAX, &counts))
        answer_refuse(answer, "error: \"%.80s\" is not a valid node count", value);
    else if (counts.most < counts.least)
        answer_refuse(answer, "error: Maximum node count %u is less than minimum node count %u",
                      counts.most, counts.least);
    else
        return true;
    return answer_advise(answer, "--nodes takes a count or a rising range, such as 4 or 2-4");
}

bool option_check(const struct sbatch_option *option, const char *value,
                  struct slurm_answer *answer)
{
    const char *wanted = wanted_instead(option->value, value);

    if (option->value == VALUE_NODE_COUNTS)
        return check_node_counts(value, answer);
    if (!wanted)
        return true;
    if (option->value == VALUE_COUNT || option->value == VALUE_SWITCHES)
        answer_refuse(answer, "error: Invalid numeric value \"%.80s\" for --%s.", value,
                      option->name);
    else
        answer_refuse(answer, "error: Invalid --%s specification", option->name);
    return answer_advise(answer, "--%s takes %s, not \"%.80s\"", option->name, wanted, value);
}
