/* One row of sacct, as the text that sacct prints, whichever form the dump has. */
#ifndef WORKLOADS_FORMATS_SACCT_ROW_H
#define WORKLOADS_FORMATS_SACCT_ROW_H

#include <stdbool.h>
#include <stdint.h>

enum sacct_field {
    SACCT_UNUSED,
    SACCT_JOB_ID,
    SACCT_JOB_ID_RAW,
    SACCT_CLUSTER,
    SACCT_USER,
    SACCT_ACCOUNT,
    SACCT_PARTITION,
    SACCT_QOS,
    SACCT_RESERVATION,
    SACCT_STATE,
    SACCT_SUBMIT,
    SACCT_ELIGIBLE,
    SACCT_START,
    SACCT_END,
    SACCT_ELAPSED,
    SACCT_ELAPSED_RAW,
    SACCT_TIMELIMIT,
    SACCT_TIMELIMIT_RAW,
    SACCT_RESTARTS,
    SACCT_NODE_LIST,
    SACCT_NODES,
    SACCT_ALLOC_NODES,
    SACCT_REQ_NODES,
    SACCT_CPUS,
    SACCT_ALLOC_CPUS,
    SACCT_REQ_CPUS,
    SACCT_REQ_MEM,
    SACCT_ALLOC_TRES,
    SACCT_REQ_TRES,
    SACCT_ALLOC_GRES,
    SACCT_REQ_GRES,
    SACCT_SEGMENT_SIZE,
    SACCT_CONSTRAINTS,
    SACCT_SUBMIT_LINE,
    SACCT_FIELD_COUNT
};

/* What a column may hold, which tells where it begins in a row that has delimiters to spare. */
enum sacct_shape {
    SHAPE_WORD, /* anything but the delimiter */
    SHAPE_TEXT, /* the user's own, delimiters and newlines included */
    SHAPE_LIST, /* words with commas between them */
    SHAPE_ID,
    SHAPE_STATE,
    SHAPE_FIGURE, /* a count, an amount, a span or a date, or one of sacct's words for none */
    SHAPE_TRES,
};

struct sacct_column {
    const char *name;
    enum sacct_shape shape;
    enum sacct_field field;
};

struct sacct_row {
    int64_t line;
    const char *cells[SACCT_FIELD_COUNT]; /* NULL where the dump has no such column */
    enum sacct_field disputed; /* sacct prints a column as often as it is asked to; these differ */
};

/* Whatever the case. A name that is not known gives a column of words that is not used. */
struct sacct_column sacct_column_named(const char *name);
const char *sacct_field_name(enum sacct_field field);
bool sacct_has_shape(const char *text, enum sacct_shape shape);

/* Empty, or "Unknown", "None", "UNLIMITED" or the like. */
bool sacct_is_absent(const char *text);

#endif
