#include <inttypes.h>

#include "core/array.h"
#include "input/csv_write.h"
#include "input/units.h"
#include "results/comparison.h"

/* A setting and a metric may share a name, so the columns of settings are marked. */
static const struct column_group {
    enum sheet_kind kind;
    const char *prefix;
} PARTS[] = {{SHEET_IDENTITY, ""}, {SHEET_SETTINGS, "setting."}, {SHEET_METRICS, ""}};

#define HEADER SIZE_MAX

static void print_field(FILE *out, const struct column_group *part, const struct sheet *sheet,
                        uint32_t key, size_t run)
{
    char heading[256];
    const struct cell *cell = run == HEADER ? NULL : sheet_cell(sheet, key, run);

    fputc(',', out);
    if (!cell) {
        snprintf(heading, sizeof heading, "%s%s", part->prefix, names_text(&sheet->keys, key));
        csv_write_field(out, heading);
    } else if (cell->text && part->kind == SHEET_METRICS) {
        fputs(format_number(cell->number).text, out);
    } else if (cell->text) {
        csv_write_field(out, cell->text);
    }
}

static void print_fields(FILE *out, const struct comparison *comparison, size_t run)
{
    for (size_t i = 0; i < LENGTH_OF(PARTS); i++) {
        const struct sheet *sheet = &comparison->sheets[PARTS[i].kind];

        for (uint32_t key = 1; key <= sheet->keys.count; key++)
            print_field(out, &PARTS[i], sheet, key, run);
    }
    fputc('\n', out);
}

void comparison_print_csv(FILE *out, const struct comparison *comparison)
{
    fputs("run_id", out);
    print_fields(out, comparison, HEADER);
    for (size_t run = 0; run < comparison->run_count; run++) {
        fprintf(out, "%" PRId64, comparison->run_ids[run]);
        print_fields(out, comparison, run);
    }
}
