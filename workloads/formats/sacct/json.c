/* The output of `sacct --json`. It can run to gigabytes, so one job is held at a time. */
#include "workloads/formats/format.h"

#include <inttypes.h>
#include <math.h>

#include "core/array.h"
#include "input/json_list.h"
#include "workloads/formats/sacct/advice.h"
#include "workloads/formats/sacct/history.h"

enum { CELL_MAX = 4096, KEY_MAX = 32 };

static const struct {
    enum sacct_field field;
    const char *path;
} PATHS[] = {
    {SACCT_CLUSTER, "cluster"},
    {SACCT_USER, "user"},
    {SACCT_ACCOUNT, "account"},
    {SACCT_PARTITION, "partition"},
    {SACCT_QOS, "qos"},
    {SACCT_RESERVATION, "reservation.name"},
    {SACCT_STATE, "state.current"},
    {SACCT_SUBMIT, "time.submission"},
    {SACCT_ELIGIBLE, "time.eligible"},
    {SACCT_START, "time.start"},
    {SACCT_END, "time.end"},
    {SACCT_ELAPSED_RAW, "time.elapsed"},
    {SACCT_TIMELIMIT_RAW, "time.limit"},
    {SACCT_RESTARTS, "restart_cnt"},
    {SACCT_NODE_LIST, "nodes"},
    {SACCT_NODES, "allocation_nodes"},
    {SACCT_SEGMENT_SIZE, "segment_size"},
    {SACCT_CONSTRAINTS, "constraints"},
    {SACCT_SUBMIT_LINE, "submit_line"},
};

struct reader {
    struct history history;
    struct short_text numbers[SACCT_FIELD_COUNT];
    char id[CELL_MAX], given[CELL_MAX], asked[CELL_MAX];
};

static const json_t *member_at(const json_t *value, const char *path)
{
    for (; value && *path; path += *path == '.') {
        char key[KEY_MAX];
        size_t length = strcspn(path, ".");

        snprintf(key, sizeof key, "%.*s", (int)length, path);
        value = json_object_get(value, key);
        path += length;
    }
    return value;
}

/* A number may be bare, or say whether it is set; older versions use the top two of 32 bits for
 * none. Gives -1 for none. */
static int64_t number_of(const json_t *value)
{
    if (json_is_true(json_object_get(value, "set")) &&
        !json_is_true(json_object_get(value, "infinite")))
        value = json_object_get(value, "number");

    /* A dump that has been through a script may have 4.0 for 4. */
    double real = json_real_value(value);
    bool is_whole =
        json_is_integer(value) || (json_is_real(value) && fabs(real) < 1e15 && real == floor(real));
    int64_t number = is_whole && json_is_real(value) ? (int64_t)real : json_integer_value(value);

    return is_whole && number >> 1 != UINT32_MAX >> 1 ? number : -1;
}

/* A state is a list from 23.11 on, with its flags after it. */
static const char *text_of(const json_t *value, struct short_text *buffer)
{
    if (json_is_array(value))
        value = json_array_get(value, 0);
    if (json_is_string(value))
        return json_string_value(value);
    if (number_of(value) < 0)
        return value ? "" : NULL;
    snprintf(buffer->text, sizeof buffer->text, "%" PRId64, number_of(value));
    return buffer->text;
}

static const char *string_at(const json_t *value, const char *path)
{
    const char *text = json_string_value(member_at(value, path));

    return text ? text : "";
}

/* False if it does not fit. */
static bool spell_tres(const json_t *list, char text[CELL_MAX])
{
    size_t length = 0;

    *text = '\0';
    for (size_t i = 0; i < json_array_size(list) && length < CELL_MAX; i++) {
        const json_t *entry = json_array_get(list, i);
        const char *name = string_at(entry, "name");
        struct short_text buffer;
        const char *count = text_of(member_at(entry, "count"), &buffer);

        if (count && *count)
            length +=
                (size_t)snprintf(text + length, CELL_MAX - length, "%s%s%s%s=%s", length ? "," : "",
                                 string_at(entry, "type"), *name ? "/" : "", name, count);
    }
    return length < CELL_MAX;
}

static bool spell_id(const json_t *job, char id[CELL_MAX])
{
    int64_t array = number_of(member_at(job, "array.job_id"));
    int64_t task = number_of(member_at(job, "array.task_id"));
    int64_t leader = number_of(member_at(job, "het.job_id"));
    const char *tasks = string_at(job, "array.task");

    if (leader > 0)
        snprintf(id, CELL_MAX, "%" PRId64 "+%" PRId64, leader,
                 number_of(member_at(job, "het.job_offset")));
    else if (array > 0 && task >= 0)
        snprintf(id, CELL_MAX, "%" PRId64 "_%" PRId64, array, task);
    else if (array > 0 && *tasks)
        snprintf(id, CELL_MAX, "%" PRId64 "_[%s]", array, tasks);
    else
        snprintf(id, CELL_MAX, "%" PRId64, number_of(member_at(job, "job_id")));
    return number_of(member_at(job, "job_id")) >= 0;
}

static bool read_job(void *context, const json_t *job, int64_t line, struct error *error)
{
    struct reader *reader = context;
    const char *file = reader->history.context.intake->account->file;
    struct sacct_row row = {.line = line,
                            .cells = {[SACCT_JOB_ID] = reader->id,
                                      [SACCT_ALLOC_TRES] = reader->given,
                                      [SACCT_REQ_TRES] = reader->asked}};

    if (member_at(job, "job_state")) {
        error_at(error, file, line,
                 "this is the controller's JSON, from squeue or scontrol, and no accounting dump");
        return sacct_advise(error);
    }
    if (!member_at(job, "time.submission") || !spell_id(job, reader->id) ||
        !spell_tres(member_at(job, "tres.allocated"), reader->given) ||
        !spell_tres(member_at(job, "tres.requested"), reader->asked)) {
        error_at(error, file, line, "this is not a job of sacct's, with job_id, time and tres");
        return sacct_advise(error);
    }
    for (size_t i = 0; i < LENGTH_OF(PATHS); i++)
        row.cells[PATHS[i].field] =
            text_of(member_at(job, PATHS[i].path), &reader->numbers[PATHS[i].field]);
    return history_add(&reader->history, &row);
}

enum offer sacct_json_offer(struct intake *intake, const struct line *line)
{
    const char *opening = line->text + strspn(line->text, " \t");
    struct reader reader = {0};
    bool read, found = false;

    if (*opening != '{' || !strchr("\"}", opening[1 + strspn(opening + 1, " \t")]))
        return OFFER_DECLINED;
    source_unread(intake->source);
    read = history_begin(&reader.history, intake, "sacct-json") &&
           json_stream_list(intake->source, "jobs", read_job, &reader, &found, intake->error);
    if (read && !found) {
        error_at(intake->error, intake->account->file, line->number,
                 "this JSON has no list of \"jobs\", so it is not from sacct");
        read = sacct_advise(intake->error);
    }
    read = read && history_finish(&reader.history);
    history_clear(&reader.history);
    return read ? OFFER_READ : OFFER_FAILED;
}
