#include "tools/packing_report.h"

#include <inttypes.h>

#include "input/json_build.h"
#include "input/units.h"

enum { TABLE_STEP_PERCENT = 10 };

void packing_print_table(const struct packing *packing, const char *placement, FILE *out)
{
    uint64_t next_percent = TABLE_STEP_PERCENT;

    fprintf(out, "Packed by %s: %s of %s jobs placed, holding %.2f of %s GPUs.\n\n", placement,
            format_count(packing->placed).text, format_count(packing->arrived).text,
            (double)packing->allocated_milli / THOUSANDTHS,
            format_count(packing->capacity_milli / THOUSANDTHS).text);
    fputs("  Arrived  Allocated\n", out);
    for (size_t i = 0; i < packing->point_count; i++) {
        const struct packing_point *point = &packing->points[i];

        if (point->load_percent < next_percent && i + 1 < packing->point_count)
            continue;
        fprintf(out, "%8" PRIu64 "%% %9.2f%%\n", point->load_percent, point->allocated_percent);
        next_percent = (point->load_percent / TABLE_STEP_PERCENT + 1) * TABLE_STEP_PERCENT;
    }
}

void packing_print_csv(const struct packing *packing, FILE *out)
{
    fputs("arrived_percent,allocated_percent\n", out);
    for (size_t i = 0; i < packing->point_count; i++)
        fprintf(out, "%" PRIu64 ",%.4f\n", packing->points[i].load_percent,
                packing->points[i].allocated_percent);
}

static json_t *curve_as_json(const struct packing *packing)
{
    json_t *curve = json_array();

    for (size_t i = 0; i < packing->point_count; i++) {
        const struct packing_point *point = &packing->points[i];

        curve =
            with_item(curve, json_pack("{sIsf}", "arrived_percent", (json_int_t)point->load_percent,
                                       "allocated_percent", point->allocated_percent));
    }
    return curve;
}

json_t *packing_as_json(const struct packing *packing, const char *placement)
{
    return json_pack("{sssIsIsIsIsIso}", "placement", placement, "arrived_jobs",
                     (json_int_t)packing->arrived, "placed_jobs", (json_int_t)packing->placed,
                     "capacity_gpu_milli", (json_int_t)packing->capacity_milli, "arrived_gpu_milli",
                     (json_int_t)packing->arrived_milli, "allocated_gpu_milli",
                     (json_int_t)packing->allocated_milli, "curve", curve_as_json(packing));
}
