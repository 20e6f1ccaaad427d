#include "workloads/formats/detail_columns.h"

#include <inttypes.h>

#include "core/array.h"
#include "input/csv_write.h"
#include "input/date.h"
#include "workloads/dependencies.h"

enum kind { TEXT, COUNT, SIGNED, FLAG, SPAN, INSTANT, RUN_TIME };

#define COLUMN(kind, member)                                                    \
    {                                                                           \
        kind, offsetof(struct job_details, member), sizeof PLAIN_DETAILS.member \
    }

static const struct detail_column {
    enum kind kind;
    size_t offset, size;
} COLUMNS[DETAILS_END] = {
    [FIELD_PARTITION] = COLUMN(TEXT, partition),
    [FIELD_CONSTRAINT] = COLUMN(TEXT, constraint),
    [FIELD_RESERVATION] = COLUMN(TEXT, reservation),
    [FIELD_REQUIRED_NODES] = COLUMN(TEXT, node_list),
    [FIELD_EXCLUDED_NODES] = COLUMN(TEXT, excluded_nodes),
    [FIELD_EXCLUSIVE] = COLUMN(FLAG, exclusive),
    [FIELD_SHARDS] = COLUMN(COUNT, shards),
    [FIELD_MPS] = COLUMN(COUNT, mps),
    [FIELD_NICE] = COLUMN(SIGNED, nice),
    [FIELD_SWITCHES] = COLUMN(COUNT, switches),
    [FIELD_SWITCH_WAIT] = COLUMN(SPAN, switch_wait_us),
    [FIELD_ARRAY] = COLUMN(TEXT, array),
    [FIELD_ARRAY_LIMIT] = COLUMN(COUNT, array_limit),
    [FIELD_DEPENDENCY] = COLUMN(TEXT, dependency),
    [FIELD_NO_REQUEUE] = COLUMN(FLAG, no_requeue),
    [FIELD_FAILED] = COLUMN(FLAG, failed),
    [FIELD_DURATION_IS] = COLUMN(RUN_TIME, run_time),
    [FIELD_HELD_UNTIL] = COLUMN(INSTANT, held_us),
    [FIELD_CANCELLED_AT] = COLUMN(INSTANT, cancel_us),
    [FIELD_RECORDED_ELIGIBLE] = COLUMN(INSTANT, recorded_eligible_us),
    [FIELD_RECORDED_START] = COLUMN(INSTANT, recorded_start_us),
    [FIELD_RECORDED_END] = COLUMN(INSTANT, recorded_end_us),
    [FIELD_RECORDED_ATTEMPTS] = COLUMN(COUNT, recorded_attempts),
    [FIELD_RECORDED_PREEMPTIONS] = COLUMN(COUNT, recorded_preemptions),
    [FIELD_RECORDED_PREEMPTED_TIME] = COLUMN(SPAN, recorded_preempted_us),
    [FIELD_RECORDED_NODES] = COLUMN(TEXT, recorded_nodes),
    [FIELD_OVERRUN] = COLUMN(SPAN, overrun_us),
};

static const char *const RUN_TIMES[] = {[RUN_TIME_KNOWN] = "known",
                                        [RUN_TIME_AT_LEAST] = "at_least",
                                        [RUN_TIME_UNKNOWN] = "guessed",
                                        [RUN_TIME_REMAINING] = "remaining"};

/* Any member of the details. */
union detail {
    int64_t time_us;
    uint32_t number;
    int32_t signed_number;
    bool flag;
};

static bool read_text(struct values *values, enum field field, uint32_t *number)
{
    /* Of any length, since a list of nodes may be long. */
    struct cell text = value_cell(values, field);

    if (field == FIELD_DEPENDENCY && !dependency_is_valid(text.text))
        return value_refuse(values, field,
                            "is not a dependency that is modelled; write after, afterany, afterok "
                            "or afternotok, as in afterok:7:8, joined by either , or ?");
    return names_add(&values->intake->workload->texts, text.text, text.length, number) ||
           error_no_memory(values->intake->error);
}

static bool read_signed(struct values *values, enum field field, int32_t *number)
{
    struct decimal decimal;
    int64_t size;
    bool parsed =
        numeral_parse(&values->numerals, value_cell(values, field), values->row.line, &decimal);
    bool negative = parsed && decimal.negative;

    decimal.negative = false;
    if (!parsed || !decimal_is_whole(decimal) || !decimal_scale(decimal, 1, INT32_MAX, &size))
        return value_refuse(values, field, "is not a whole number; write 100 or -100");
    *number = (int32_t)(negative ? -size : size);
    return true;
}

static bool read_flag(struct values *values, enum field field, bool *flag)
{
    const char *text = value_cell(values, field).text;

    *flag = strcmp(text, "1") == 0;
    return *flag || strcmp(text, "0") == 0 || parse_switch(text, flag) ||
           value_refuse(values, field, "is neither yes nor no; write one of those, or 1 or 0");
}

static bool read_run_time(struct values *values, enum field field, uint32_t *run_time)
{
    for (*run_time = 0; *run_time < LENGTH_OF(RUN_TIMES); ++*run_time)
        if (csv_same_name(value_cell(values, field).text, RUN_TIMES[*run_time]))
            return true;
    return value_refuse(values, field, "is not one of known, at_least, guessed and remaining");
}

static bool read_since(struct values *values, enum field field, int64_t submit_us, int64_t *time_us)
{
    if (!value_instant(values, field, time_us))
        return false;
    *time_us -= submit_us;
    return *time_us >= 0 ||
           value_refuse(values, field,
                        "is before the job's submit time; give it on the same clock as that");
}

static bool read_detail(struct values *values, enum field field, int64_t submit_us,
                        union detail *detail)
{
    int64_t count;

    switch (COLUMNS[field].kind) {
    case TEXT:
        return read_text(values, field, &detail->number);
    case SIGNED:
        return read_signed(values, field, &detail->signed_number);
    case FLAG:
        return read_flag(values, field, &detail->flag);
    case SPAN:
        return value_span(values, field, &detail->time_us);
    case INSTANT:
        return read_since(values, field, submit_us, &detail->time_us);
    case RUN_TIME:
        return read_run_time(values, field, &detail->number);
    case COUNT:
        break;
    }
    if (!value_count(values, field, &count))
        return false;
    detail->number = (uint32_t)count;
    return true;
}

/* A partition or an array may well be named "none", and a run time may well be "unknown". */
static bool is_left_out(struct cell cell, enum field field)
{
    enum kind kind = COLUMNS[field].kind;

    return (kind == TEXT && field != FIELD_DEPENDENCY) || kind == RUN_TIME
               ? cell_is_placeholder(cell)
               : cell_is_absent(cell);
}

bool detail_columns_read(struct values *values, int64_t submit_us, struct job_details *details)
{
    for (enum field field = FIRST_DETAIL; field < DETAILS_END; field++) {
        union detail detail = {0};
        bool is_time = COLUMNS[field].kind == SPAN || COLUMNS[field].kind == INSTANT;

        if (is_left_out(value_cell(values, field), field) ||
            (is_time && value_lacks_unit(values, field)))
            continue;
        if (!read_detail(values, field, submit_us, &detail))
            return false;
        memcpy((char *)details + COLUMNS[field].offset, &detail, COLUMNS[field].size);
    }
    return !details->array_limit || details->array ||
           value_refuse(values, FIELD_ARRAY_LIMIT, "limits no array; name one in the column array");
}

bool detail_is_set(const struct job_details *details, enum field field)
{
    size_t offset = COLUMNS[field].offset;

    return memcmp((const char *)details + offset, (const char *)&PLAIN_DETAILS + offset,
                  COLUMNS[field].size) != 0;
}

struct short_text instant_text(const struct workload *workload, int64_t time_us, bool as_date)
{
    return as_date ? format_date(workload->origin_unix_us + time_us) : format_seconds(time_us);
}

void detail_write(const struct workload *workload, const struct job *job, enum field field,
                  bool as_dates, FILE *out)
{
    const struct job_details *details = workload_details(workload, job);
    enum kind kind = COLUMNS[field].kind;
    union detail detail = {0};

    if (!detail_is_set(details, field))
        return;
    memcpy(&detail, (const char *)details + COLUMNS[field].offset, COLUMNS[field].size);
    if (kind == TEXT)
        csv_write_field(out, names_text(&workload->texts, detail.number));
    else if (kind == COUNT)
        fprintf(out, "%" PRIu32, detail.number);
    else if (kind == SIGNED)
        fprintf(out, "%" PRId32, detail.signed_number);
    else if (kind == FLAG)
        fputs("yes", out);
    else if (kind == RUN_TIME)
        fputs(RUN_TIMES[detail.number], out);
    else if (kind == INSTANT)
        fputs(instant_text(workload, job->submit_us + detail.time_us, as_dates).text, out);
    else
        fputs(format_seconds(detail.time_us).text, out);
}
