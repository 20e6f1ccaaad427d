#include "results/explain/metrics_alone.h"

#include <inttypes.h>

#include "input/json_build.h"

void metrics_alone_print(FILE *out, const struct comparison *run, const char *why_not_replayed)
{
    (void)fprintf(out,
                  "Run %" PRId64 " could not be repeated and has only its metrics stored, so the "
                  "causes of its waits are not known:\n  %s\n\n",
                  run->run_ids[0], why_not_replayed);
    comparison_print_table(out, run);
}

json_t *metrics_alone_json(const struct comparison *run, const char *why_not_replayed)
{
    const struct sheet *sheet = &run->sheets[SHEET_METRICS];
    json_t *metrics = json_object();

    for (uint32_t key = 1; key <= sheet->keys.count; key++)
        metrics = with_member(metrics, names_text(&sheet->keys, key),
                              json_real(sheet_cell(sheet, key, 0)->number));
    return json_pack("{sIsbsoso}", "run_id", (json_int_t)run->run_ids[0], "replayed", false,
                     "why_not_replayed", text_as_json(why_not_replayed), "metrics", metrics);
}
