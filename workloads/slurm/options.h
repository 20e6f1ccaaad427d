/* The options that sbatch knows, and the values that each takes. */
#ifndef WORKLOADS_SLURM_OPTIONS_H
#define WORKLOADS_SLURM_OPTIONS_H

#include "workloads/slurm/sbatch.h"

enum option_value {
    VALUE_NONE,
    VALUE_OPTIONAL, /* these two only after "=" */
    VALUE_SHARING,
    VALUE_TEXT,
    VALUE_COUNT,
    VALUE_SEGMENT,
    VALUE_NODE_COUNTS,
    VALUE_MEMORY,
    VALUE_TIME,
    VALUE_MOMENT,
    VALUE_SWITCHES,
    VALUE_HINT,
};

/* For an option whose value is not kept. */
#define OPTION_HARMLESS SBATCH_KEYS
#define OPTION_NOT_MODELLED (SBATCH_KEYS + 1)

struct sbatch_option {
    const char *name;
    char letter;
    enum option_value value;
    unsigned key;
    uint32_t since; /* the first release that has it, if that matters */
};

/* By its name or the start of it. `word` is "--name" or "--name=value". NULL after a refusal. */
const struct sbatch_option *option_named(const char *word, uint32_t version,
                                         struct slurm_answer *answer);
const struct sbatch_option *option_lettered(char letter, struct slurm_answer *answer);

/* False after a refusal. */
bool option_check(const struct sbatch_option *option, const char *value,
                  struct slurm_answer *answer);

/* Of --nice. NULL or "" is the option without a value. */
int32_t option_nice(const char *text);

/* --switches=COUNT[@TIME]. `wait_us` is SLURM_NO_TIME_LIMIT without a time. */
bool option_parse_switches(const char *text, uint32_t *count, int64_t *wait_us);

#endif
