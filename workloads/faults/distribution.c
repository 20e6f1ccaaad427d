#include "workloads/faults/distribution.h"

#include <gsl/gsl_cdf.h>
#include <gsl/gsl_randist.h>
#include <math.h>

#include "core/railsim.h"

static double weibull_scale(double shape)
{
    return 1 / tgamma(1 + 1 / shape);
}

/* With a mean of 1. */
static double draw(enum law law, double shape, const gsl_rng *rng)
{
    switch (law) {
    case LAW_EXPONENTIAL:
        return gsl_ran_exponential(rng, 1);
    case LAW_WEIBULL:
        return gsl_ran_weibull(rng, weibull_scale(shape), shape);
    case LAW_LOGNORMAL:
        return gsl_ran_lognormal(rng, -shape * shape / 2, shape);
    case LAW_GAMMA:
        return gsl_ran_gamma(rng, shape, 1 / shape);
    case LAW_UNIFORM:
        return gsl_ran_flat(rng, 1 - shape, 1 + shape);
    default:
        return 1;
    }
}

/* The same, weighted by length: an arbitrary moment is likelier to fall in a long span. */
static double draw_by_length(enum law law, double shape, const gsl_rng *rng)
{
    switch (law) {
    case LAW_EXPONENTIAL:
        return gsl_ran_gamma(rng, 2, 1);
    case LAW_WEIBULL:
        return weibull_scale(shape) * pow(gsl_ran_gamma(rng, 1 + 1 / shape, 1), 1 / shape);
    case LAW_LOGNORMAL:
        return gsl_ran_lognormal(rng, shape * shape / 2, shape);
    case LAW_GAMMA:
        return gsl_ran_gamma(rng, shape + 1, 1 / shape);
    case LAW_UNIFORM:
        return sqrt(gsl_ran_flat(rng, pow(1 - shape, 2), pow(1 + shape, 2)));
    default:
        return 1;
    }
}

static int64_t rounded_us(double span_us)
{
    return llround(fmin(span_us, (double)RS_TIME_MAX_US));
}

int64_t distribution_draw_us(struct distribution distribution, const gsl_rng *rng)
{
    return rounded_us(distribution.mean_us * draw(distribution.law, distribution.shape, rng));
}

int64_t distribution_draw_under_way_us(struct distribution distribution, const gsl_rng *rng)
{
    return rounded_us(distribution.mean_us *
                      draw_by_length(distribution.law, distribution.shape, rng));
}

int64_t distribution_draw_rest_us(struct distribution distribution, const gsl_rng *rng)
{
    double whole = draw_by_length(distribution.law, distribution.shape, rng);

    return rounded_us(distribution.mean_us * whole * gsl_rng_uniform(rng));
}

double distribution_share_above(struct distribution distribution, int64_t span_us)
{
    double shape = distribution.shape;

    if (distribution.mean_us == 0)
        return 0;
    double span = (double)span_us / distribution.mean_us;
    switch (distribution.law) {
    case LAW_EXPONENTIAL:
        return gsl_cdf_exponential_Q(span, 1);
    case LAW_WEIBULL:
        return gsl_cdf_weibull_Q(span, weibull_scale(shape), shape);
    case LAW_LOGNORMAL:
        return gsl_cdf_lognormal_Q(span, -shape * shape / 2, shape);
    case LAW_GAMMA:
        return gsl_cdf_gamma_Q(span, shape, 1 / shape);
    case LAW_UNIFORM:
        return gsl_cdf_flat_Q(span, 1 - shape, 1 + shape);
    default:
        return span < 1;
    }
}
