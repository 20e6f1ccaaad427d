/* Which column of a table holds each field of a job, and in what unit. */
#ifndef WORKLOADS_FORMATS_MAPPING_H
#define WORKLOADS_FORMATS_MAPPING_H

#include "input/csv.h"
#include "input/date.h"

enum field {
    FIELD_JOB_ID,
    FIELD_SUBMIT,
    FIELD_DURATION,
    FIELD_GPUS,
    FIELD_TIME_LIMIT,
    FIELD_NODES,
    FIELD_CPUS,
    FIELD_MEMORY,
    FIELD_SEGMENT,
    FIELD_GPU_TYPE,
    FIELD_USER,
    FIELD_ACCOUNT,
    FIELD_QOS,
    FIELD_TRAFFIC,
    FIELD_PARTITION,
    FIELD_CONSTRAINT,
    FIELD_RESERVATION,
    FIELD_REQUIRED_NODES,
    FIELD_EXCLUDED_NODES,
    FIELD_EXCLUSIVE,
    FIELD_SHARDS,
    FIELD_MPS,
    FIELD_NICE,
    FIELD_SWITCHES,
    FIELD_SWITCH_WAIT,
    FIELD_ARRAY,
    FIELD_ARRAY_LIMIT,
    FIELD_DEPENDENCY,
    FIELD_NO_REQUEUE,
    FIELD_FAILED,
    FIELD_DURATION_IS,
    FIELD_HELD_UNTIL,
    FIELD_CANCELLED_AT,
    FIELD_RECORDED_ELIGIBLE,
    FIELD_RECORDED_START,
    FIELD_RECORDED_END,
    FIELD_RECORDED_ATTEMPTS,
    FIELD_RECORDED_PREEMPTIONS,
    FIELD_RECORDED_PREEMPTED_TIME,
    FIELD_RECORDED_NODES,
    FIELD_OVERRUN,
    FIELD_COMPONENT_OF,
    FIELD_START, /* this and the next are not in our own format */
    FIELD_END,
    FIELD_NAMED_COUNT, /* the rest are only in Alibaba's tables, and --columns does not take them */
    FIELD_GPU_MILLI = FIELD_NAMED_COUNT,
    FIELD_MILLICORES,
    FIELD_GPU_PERCENT,
    FIELD_CPU_PERCENT,
    FIELD_PHASE,
    FIELD_COUNT
};

extern const char *const FIELD_NAMES[FIELD_COUNT];

enum { COLUMN_NAME_MAX = 128 };

struct column {
    bool mentioned;
    bool by_name_alone;         /* nobody asked for it, but it bears the field's name */
    char name[COLUMN_NAME_MAX]; /* "" if the field is not to be read */
    char unit_name[16];
    int64_t unit; /* microseconds or bytes; 0 if nothing says */
    enum date_order order;
    size_t index; /* in the header */
};

struct mapping {
    struct column columns[FIELD_COUNT];
    bool foreign; /* the table is not in our own format, so a name of ours implies no unit */
};

static inline bool is_instant(enum field field)
{
    return field == FIELD_SUBMIT || field == FIELD_START || field == FIELD_END ||
           (field >= FIELD_HELD_UNTIL && field <= FIELD_RECORDED_END);
}

static inline bool is_mapped(const struct mapping *mapping, enum field field)
{
    return mapping->columns[field].name[0] != '\0';
}

/* Takes the heading only if it is the field's name and a unit in brackets, such as "Duration (h)".
 */
void column_take_with_unit(struct column *column, enum field field, const char *heading);

/* From "submit=submit_time:us,gpus=num_chips". NULL is an empty mapping. */
bool mapping_parse(const char *text, struct mapping *mapping, struct error *error);

/* The same text form, which the caller frees. NULL when out of memory. */
char *mapping_text(const struct mapping *mapping);

#endif
