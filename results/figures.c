#include "results/figures.h"

#include <inttypes.h>
#include <math.h>
#include <stdio.h>

static struct short_text decimal(double value, int places, const char *unit)
{
    struct short_text figure;

    snprintf(figure.text, sizeof figure.text, "%.*f%s", places, value, unit);
    return figure;
}

/* A stored metric may be anything, and converting what is out of range is undefined. */
static int64_t nearest_whole(double value)
{
    return llround(fmin(fmax(value, 0), 0x1p62));
}

struct short_text figure_percent(double share)
{
    if (share <= 0 || share >= 1)
        return decimal(share * 100, 0, "%");
    if (share > 0.9994)
        return (struct short_text){">99.9%"};
    if (share < 0.0006)
        return (struct short_text){"<0.1%"};
    return decimal(share * 100, 1, "%");
}

struct short_text figure_count(double count)
{
    return format_count((uint64_t)nearest_whole(count));
}

struct short_text figure_duration(double seconds)
{
    return format_duration(nearest_whole(seconds * SECOND_US));
}

struct short_text figure_latency(double latency_us)
{
    if (latency_us >= 1000)
        return format_duration(nearest_whole(latency_us));
    if (latency_us >= 10)
        return decimal(latency_us, 0, " us");
    return decimal(latency_us, latency_us >= 1 ? 1 : 2, " us");
}

struct short_text figure_ratio(double ratio)
{
    return ratio >= 100 ? figure_count(ratio) : decimal(ratio, ratio >= 10 ? 1 : 2, "");
}

struct short_text figure_hash(uint64_t hash)
{
    struct short_text figure;

    snprintf(figure.text, sizeof figure.text, "%016" PRIx64, hash);
    return figure;
}

struct short_text figure_rough(double value)
{
    struct short_text figure;

    if (value <= 0)
        return figure_count(0);

    int last_digit = (int)fmax(floor(log10(value)) - 1, -6);
    double step = pow(10, last_digit);
    snprintf(figure.text, sizeof figure.text, "~%.30s",
             last_digit < 0 ? decimal(value, -last_digit, "").text
                            : figure_count(round(value / step) * step).text);
    return figure;
}

struct short_text figure_energy(double energy_kwh)
{
    bool large = energy_kwh >= 1000;
    struct short_text figure;

    snprintf(figure.text, sizeof figure.text, "%.31s %s",
             figure_rough(large ? energy_kwh / 1000 : energy_kwh).text, large ? "MWh" : "kWh");
    return figure;
}
