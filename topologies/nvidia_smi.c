#include "topologies/nvidia_smi.h"

#include <string.h>

#include "input/cell.h"
#include "input/units.h"

#define NOT_A_GPU UINT32_MAX

struct word {
    char text[32]; /* cut short if it is longer; empty at the end of the line */
};

struct table {
    struct links *links;
    uint32_t rows;
    int64_t header_line;
};

/* A colour code may have lost its escape character in being pasted. */
static size_t gap_length(const char *text)
{
    if (*text == ' ' || *text == '\t')
        return 1;
    if (strncmp(text, NO_BREAK_SPACE, 2) == 0)
        return 2;

    size_t digits = *text == '[' ? strspn(text + 1, "0123456789;") : 0;

    return *text == '[' && text[digits + 1] == 'm' ? digits + 2 : 0;
}

static struct word next_word(const char **text)
{
    struct word word = {0};

    while (gap_length(*text) > 0)
        *text += gap_length(*text);
    for (size_t length = 0; **text && gap_length(*text) == 0; ++*text)
        if (length + 1 < sizeof word.text)
            word.text[length++] = **text;
    return word;
}

static uint32_t gpu_named(struct word word)
{
    uint64_t gpu = 0;

    return strncmp(word.text, "GPU", 3) == 0 && parse_count(word.text + 3, NOT_A_GPU, &gpu)
               ? (uint32_t)gpu
               : NOT_A_GPU;
}

static bool read_header(struct links *links, const char *text, struct error *error)
{
    struct word word = next_word(&text);

    for (; gpu_named(word) != NOT_A_GPU; word = next_word(&text), links->gpus++)
        if (gpu_named(word) != links->gpus || links->gpus == CLUSTER_MAX_NODE_GPUS)
            return error_set(error, ERROR_INPUT,
                             "the header has \"%s\" out of turn; it runs from GPU0 up to GPU%u at "
                             "most",
                             word.text, CLUSTER_MAX_NODE_GPUS - 1);
    return strcmp(word.text, "X") != 0 ||
           error_set(error, ERROR_INPUT, "the header is missing; keep the line that names columns");
}

static bool read_row(struct table *table, const char *text, struct error *error)
{
    struct word label = next_word(&text);
    uint32_t row = table->rows++, gpus = table->links->gpus;

    if (row == gpus)
        return error_set(error, ERROR_INPUT,
                         "\"%s\" follows the last of %u GPUs; keep the output of one node",
                         label.text, gpus);
    if (gpu_named(label) != row)
        return error_set(error, ERROR_INPUT, "found \"%s\" where GPU%u is due; keep every row",
                         label.text, row);
    for (uint32_t column = 0; column < gpus; column++) {
        struct word cell = next_word(&text);

        /* A bare number is an affinity that has moved up into a gap. */
        if (strchr("0123456789", cell.text[0]))
            return error_set(error, ERROR_INPUT, "%s has %u of its %u links; keep the whole row",
                             label.text, column, gpus);
        if (!links_set(table->links, row, column, cell.text, error))
            return false;
    }
    return true;
}

/* Prompts, the rows of NICs and legends do not begin with a GPU's name. */
static bool read_line(struct table *table, const struct line *line, struct error *error)
{
    const char *text = line->text;

    if (gpu_named(next_word(&text)) == NOT_A_GPU)
        return true;
    if (table->header_line)
        return read_row(table, line->text, error);
    table->header_line = line->number;
    return read_header(table->links, line->text, error);
}

bool nvidia_smi_read(struct source *source, struct links *links, struct error *error)
{
    const char *file = source_name(source);
    struct table table = {.links = links};
    struct line line;

    for (;;) {
        if (!source_next(source, &line, error))
            return false;
        if (!line.text)
            break;
        if (!read_line(&table, &line, error))
            return error_locate(error, file, line.number);
    }
    if (!table.header_line)
        return error_at(error, file, 1,
                        "there is no table of GPUs; save what \"nvidia-smi topo -m\" prints");
    return table.rows == links->gpus ||
           error_at(error, file, table.header_line,
                    "the header has %u GPUs, but the row of GPU%u is missing; keep every row",
                    links->gpus, table.rows);
}
