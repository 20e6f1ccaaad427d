#include "results/percentile.h"

#include <gsl/gsl_statistics_long.h>

void percentiles_select(int64_t *values, size_t count, const unsigned *percents,
                        size_t percent_count, int64_t *results)
{
    size_t from = 0;

    for (size_t i = 0; i < percent_count; i++) {
        size_t rank = (count * percents[i] + 99) / 100 - 1;

        /* A selection leaves nothing smaller after its rank, so the next looks only there. */
        results[i] = gsl_stats_long_select(values + from, 1, count - from, rank - from);
        from = rank;
    }
}
