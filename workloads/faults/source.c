#include "workloads/faults/source.h"

#include <gsl/gsl_randist.h>
#include <string.h>

#include "core/base/time.h"
#include "input/hash.h"
#include "input/units.h"

/* Only a part's own faults recur or spread, so each does so more often than the share says. */
static double chance_of(const struct fault_source *source, struct aftermath aftermath)
{
    return aftermath.share / (1 - source->bursts.share);
}

static struct distribution delays_of(struct aftermath aftermath)
{
    return (struct distribution){LAW_UNIFORM, (double)aftermath.within_us / 2, 1};
}

/* The mean gap before a fault that nothing brought on, such that all faults add up to the rate. */
static double mean_fresh_gap_us(const struct fault_source *source)
{
    double in_recurrences_us = source->recurrence.share * (double)source->recurrence.within_us / 2;

    return (DAY_US / source->rate_a_day - in_recurrences_us) /
           (1 - source->recurrence.share - source->bursts.share);
}

static struct distribution fresh_gaps(const struct fault_clock *clock)
{
    struct distribution gaps = clock->source->gaps;

    gaps.mean_us = clock->mean_gap_us;
    return gaps;
}

struct fault_clock fault_clock_for(const struct fault_source *source, struct fault_part part,
                                   uint64_t seed)
{
    uint64_t entity =
        mix_in(mix_in(hash_text(source->name, strlen(source->name)), part.index), part.unit);
    double shape = source->proneness_shape;
    struct fault_clock clock = {random_stream_for(seed, RANDOM_NODE_FAULT, entity), source,
                                mean_fresh_gap_us(source), part};
    gsl_rng rng = random_as_gsl(&clock.stream);

    if (shape > 0)
        clock.mean_gap_us /= gsl_ran_gamma(&rng, shape, 1 / shape);
    return clock;
}

static const char *draw_cause(const struct fault_source *source, const gsl_rng *rng)
{
    const struct cause *causes = source->mix.causes;
    size_t count = 0, cause = 0;
    double total = 0;

    for (; count < SOURCE_MAX_CAUSES && causes[count].weight > 0; count++)
        total += causes[count].weight;
    double left = total * gsl_rng_uniform(rng);
    for (; cause + 1 < count && left >= causes[cause].weight; cause++)
        left -= causes[cause].weight;
    return count ? causes[cause].name : source->name;
}

struct fault fault_clock_strike(struct fault_clock *clock, int64_t at_us)
{
    const struct fault_source *source = clock->source;
    gsl_rng rng = random_as_gsl(&clock->stream);
    struct fault fault = {.at_us = at_us,
                          .duration_us =
                              earlier_of(distribution_draw_us(source->repair, &rng), TIME_MAX_US),
                          .effect = source->effect,
                          .factor = source->effect == FAULT_SLOW ? source->factor : 1};

    memcpy(fault.cause, draw_cause(source, &rng), sizeof fault.cause);
    return fault;
}

int64_t fault_clock_gap_us(struct fault_clock *clock)
{
    const struct fault_source *source = clock->source;
    gsl_rng rng = random_as_gsl(&clock->stream);
    bool recurs = gsl_rng_uniform(&rng) < chance_of(source, source->recurrence);

    return later_of(
        1, distribution_draw_us(recurs ? delays_of(source->recurrence) : fresh_gaps(clock), &rng));
}

bool fault_clock_spreads(struct fault_clock *clock, int64_t *delay_us)
{
    const struct fault_source *source = clock->source;
    gsl_rng rng = random_as_gsl(&clock->stream);

    if (gsl_rng_uniform(&rng) >= chance_of(source, source->bursts))
        return false;
    *delay_us = distribution_draw_us(delays_of(source->bursts), &rng);
    return true;
}

uint32_t fault_clock_victim(struct fault_clock *clock, uint32_t others)
{
    gsl_rng rng = random_as_gsl(&clock->stream);

    return (uint32_t)gsl_rng_uniform_int(&rng, others);
}

/* A part goes round a cycle: a repair, then the gap before a recurrence or before a fresh fault.
 * An arbitrary moment falls in each in proportion to the time that it takes of the mean cycle. The
 * faults that have spread from the part number their rate times their length (Little's law). */
struct clock_state fault_clock_look(struct fault_clock *clock)
{
    const struct fault_source *source = clock->source;
    struct distribution recurrences = delays_of(source->recurrence);
    double recurs = chance_of(source, source->recurrence);
    double out_us = source->repair.mean_us, recurring_us = recurs * recurrences.mean_us;
    double cycle_us = out_us + recurring_us + (1 - recurs) * clock->mean_gap_us;
    double spreads_a_us = chance_of(source, source->bursts) / cycle_us;
    gsl_rng rng = random_as_gsl(&clock->stream);
    double moment_us = cycle_us * gsl_rng_uniform_pos(&rng);
    struct clock_state state = {.out = moment_us < out_us};

    state.next_us = distribution_draw_rest_us(
        moment_us < out_us + recurring_us ? recurrences : fresh_gaps(clock), &rng);
    state.spread = gsl_ran_poisson(&rng, spreads_a_us * out_us);
    state.spreading = gsl_ran_poisson(&rng, spreads_a_us * delays_of(source->bursts).mean_us);
    return state;
}

struct fault fault_clock_under_way(struct fault_clock *clock, int64_t now_us)
{
    struct fault fault = fault_clock_strike(clock, now_us);
    gsl_rng rng = random_as_gsl(&clock->stream);
    int64_t whole_us = distribution_draw_under_way_us(clock->source->repair, &rng);

    fault.duration_us = later_of(1, earlier_of(whole_us, TIME_MAX_US));
    fault.at_us -= 1 + (int64_t)(gsl_rng_uniform(&rng) * (double)(fault.duration_us - 1));
    return fault;
}

int64_t fault_clock_rest_of_delay_us(struct fault_clock *clock)
{
    gsl_rng rng = random_as_gsl(&clock->stream);

    return distribution_draw_rest_us(delays_of(clock->source->bursts), &rng);
}
