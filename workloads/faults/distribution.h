/* Random spans of time, each given by its mean and one figure for its form. */
#ifndef WORKLOADS_FAULTS_DISTRIBUTION_H
#define WORKLOADS_FAULTS_DISTRIBUTION_H

#include "workloads/random.h"

enum law { LAW_EXPONENTIAL, LAW_WEIBULL, LAW_LOGNORMAL, LAW_GAMMA, LAW_FIXED, LAW_UNIFORM };

struct distribution {
    enum law law;
    double mean_us;
    double shape; /* a lognormal's sigma; a uniform's half width, as a share of its mean */
};

/* These give 0 to RS_TIME_MAX_US. */
int64_t distribution_draw_us(struct distribution distribution, const gsl_rng *rng);
/* The whole of a span that is under way at an arbitrary moment, and what is left of one. */
int64_t distribution_draw_under_way_us(struct distribution distribution, const gsl_rng *rng);
int64_t distribution_draw_rest_us(struct distribution distribution, const gsl_rng *rng);

/* The share of the spans that are longer than this. */
double distribution_share_above(struct distribution distribution, int64_t span_us);

#endif
