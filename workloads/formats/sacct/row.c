#include "workloads/formats/sacct/row.h"

#include <strings.h>

#include "core/array.h"
#include "input/cell.h"
#include "input/decimal.h"

static const struct sacct_column COLUMNS[] = {
    {"JobID", SHAPE_ID, SACCT_JOB_ID},
    {"JobIDRaw", SHAPE_ID, SACCT_JOB_ID_RAW},
    {"Cluster", SHAPE_WORD, SACCT_CLUSTER},
    {"User", SHAPE_WORD, SACCT_USER},
    {"Account", SHAPE_WORD, SACCT_ACCOUNT},
    {"Partition", SHAPE_LIST, SACCT_PARTITION},
    {"QOS", SHAPE_WORD, SACCT_QOS},
    {"Reservation", SHAPE_WORD, SACCT_RESERVATION},
    {"State", SHAPE_STATE, SACCT_STATE},
    {"Submit", SHAPE_FIGURE, SACCT_SUBMIT},
    {"Eligible", SHAPE_FIGURE, SACCT_ELIGIBLE},
    {"Start", SHAPE_FIGURE, SACCT_START},
    {"End", SHAPE_FIGURE, SACCT_END},
    {"Elapsed", SHAPE_FIGURE, SACCT_ELAPSED},
    {"ElapsedRaw", SHAPE_FIGURE, SACCT_ELAPSED_RAW},
    {"Timelimit", SHAPE_FIGURE, SACCT_TIMELIMIT},
    {"TimelimitRaw", SHAPE_FIGURE, SACCT_TIMELIMIT_RAW},
    {"Restarts", SHAPE_FIGURE, SACCT_RESTARTS},
    {"NodeList", SHAPE_LIST, SACCT_NODE_LIST},
    {"NNodes", SHAPE_FIGURE, SACCT_NODES},
    {"AllocNodes", SHAPE_FIGURE, SACCT_ALLOC_NODES},
    {"ReqNodes", SHAPE_FIGURE, SACCT_REQ_NODES},
    {"NCPUS", SHAPE_FIGURE, SACCT_CPUS},
    {"AllocCPUS", SHAPE_FIGURE, SACCT_ALLOC_CPUS},
    {"ReqCPUS", SHAPE_FIGURE, SACCT_REQ_CPUS},
    {"ReqMem", SHAPE_FIGURE, SACCT_REQ_MEM},
    {"AllocTRES", SHAPE_TRES, SACCT_ALLOC_TRES},
    {"ReqTRES", SHAPE_TRES, SACCT_REQ_TRES},
    {"AllocGRES", SHAPE_LIST, SACCT_ALLOC_GRES},
    {"ReqGRES", SHAPE_LIST, SACCT_REQ_GRES},
    {"SegmentSize", SHAPE_FIGURE, SACCT_SEGMENT_SIZE},
    {"Constraints", SHAPE_TEXT, SACCT_CONSTRAINTS},
    {"SubmitLine", SHAPE_TEXT, SACCT_SUBMIT_LINE},

    {"AdminComment", SHAPE_TEXT, SACCT_UNUSED},
    {"Comment", SHAPE_TEXT, SACCT_UNUSED},
    {"Container", SHAPE_TEXT, SACCT_UNUSED},
    {"Extra", SHAPE_TEXT, SACCT_UNUSED},
    {"JobName", SHAPE_TEXT, SACCT_UNUSED},
    {"Licenses", SHAPE_TEXT, SACCT_UNUSED},
    {"StdErr", SHAPE_TEXT, SACCT_UNUSED},
    {"StdIn", SHAPE_TEXT, SACCT_UNUSED},
    {"StdOut", SHAPE_TEXT, SACCT_UNUSED},
    {"SystemComment", SHAPE_TEXT, SACCT_UNUSED},
    {"WorkDir", SHAPE_TEXT, SACCT_UNUSED},
    {"Flags", SHAPE_LIST, SACCT_UNUSED},
    {"AssocID", SHAPE_FIGURE, SACCT_UNUSED},
    {"CPUTime", SHAPE_FIGURE, SACCT_UNUSED},
    {"ExitCode", SHAPE_FIGURE, SACCT_UNUSED},
    {"GID", SHAPE_FIGURE, SACCT_UNUSED},
    {"Priority", SHAPE_FIGURE, SACCT_UNUSED},
    {"Suspended", SHAPE_FIGURE, SACCT_UNUSED},
    {"TotalCPU", SHAPE_FIGURE, SACCT_UNUSED},
    {"UID", SHAPE_FIGURE, SACCT_UNUSED},
};

struct sacct_column sacct_column_named(const char *name)
{
    for (size_t i = 0; i < LENGTH_OF(COLUMNS); i++)
        if (strcasecmp(name, COLUMNS[i].name) == 0)
            return COLUMNS[i];
    return (struct sacct_column){0};
}

const char *sacct_field_name(enum sacct_field field)
{
    size_t i = 0;

    while (COLUMNS[i].field != field)
        i++;
    return COLUMNS[i].name;
}

bool sacct_is_absent(const char *text)
{
    static const char *const WORDS[] = {"Unknown",
                                        "None",
                                        "None assigned",
                                        "UNLIMITED",
                                        "Partition_Limit",
                                        "INVALID",
                                        "N/A",
                                        "(null)",
                                        ("None" NO_BREAK_SPACE "assigned")};

    if (!text || !*text)
        return true;
    for (size_t i = 0; !is_digit(*text) && i < LENGTH_OF(WORDS); i++)
        if (strcasecmp(text, WORDS[i]) == 0)
            return true;
    return false;
}

bool sacct_has_shape(const char *text, enum sacct_shape shape)
{
    switch (shape) {
    case SHAPE_ID:
        return is_digit(*text) && strchr("._+", text[strspn(text, "0123456789")]);
    case SHAPE_STATE:
        return strspn(text, "ABCDEFGHIJKLMNOPQRSTUVWXYZ_") >= sizeof "FAILED" - 1;
    case SHAPE_FIGURE:
        return is_digit(*text) || sacct_is_absent(text);
    case SHAPE_TRES:
        return !*text || strchr(text, '=');
    default:
        return true;
    }
}
