/* Drawn faults begin in the state of their long run. Tolerances are about four standard errors. */
#include <gsl/gsl_statistics_double.h>
#include <math.h>

#include "core/array.h"
#include "input/units.h"
#include "tests/support/drawn_faults.h"
#include "tests/support/harness.h"

enum { NODES = 20000 };
#define CLUSTER "flat-20000"

static const char *source_file(const char *keys)
{
    return scratch_file("source.yaml", text_printf("sources: [{%s}]", keys));
}

/* The faults that have struck by then, and are not repaired so much later. */
static double count_out(struct drawn drawn, int64_t at_us, int64_t longer_us)
{
    double count = 0;

    for (size_t i = 0; i < drawn.under_way_count + drawn.count; i++) {
        const struct fault *fault = &drawn.under_way[i];

        count += fault->at_us < at_us && fault->at_us + fault->duration_us > at_us + longer_us;
    }
    return count;
}

static double count_striking(struct drawn drawn, int64_t from_us, int64_t for_us)
{
    double count = 0;

    for (size_t i = 0; i < drawn.count; i++)
        count += drawn.faults[i].at_us >= from_us && drawn.faults[i].at_us < from_us + for_us;
    return count;
}

static void assert_count(double count, double expected)
{
    assert_near(count, expected, 4 * sqrt(expected));
}

static void the_share_out_and_the_rate_hold_from_the_first_day(void **state)
{
    static const char *const LAWS[] = {"exponential",          "fixed",
                                       "weibull, shape: 0.45", "weibull, shape: 3",
                                       "gamma, shape: 0.3",    "lognormal, sigma: 2"};

    (void)state;
    for (size_t i = 0; i < LENGTH_OF(LAWS) * LENGTH_OF(LAWS); i++) {
        const char *keys = text_printf(
            "part: node, gaps: {distribution: %s, mean: 6d}, repair: {distribution: %s, mean: 2d}",
            LAWS[i / LENGTH_OF(LAWS)], LAWS[i % LENGTH_OF(LAWS)]);
        struct drawn drawn = draw_faults(source_file(keys), CLUSTER, i, 3);

        for (int day = 0; day < 3; day++) {
            assert_count(count_out(drawn, day * DAY_US, 0), NODES * 2.0 / (6 + 2));
            assert_near(count_striking(drawn, day * DAY_US, DAY_US), NODES / (6 + 2.0), 300);
        }
    }
}

/* Of Weibull repairs of shape 1/2 and scale s, the share e^-r (1 + r) of those under way has over
 * s r^2 to go. Of repairs that have just begun it is only e^-r. */
static void what_is_left_of_a_repair_is_weighted_by_length(void **state)
{
    struct drawn drawn = draw_faults(
        source_file("part: node, mtbf: 2d, repair: {distribution: weibull, shape: 0.5, scale: 1d}"),
        CLUSTER, 1, 0);

    (void)state;
    for (int64_t r = 0; r < 7; r++)
        assert_count(count_out(drawn, 0, r * r * DAY_US),
                     NODES * 0.5 * exp((double)-r) * (double)(1 + r));
}

static void every_kind_of_part_starts_with_its_share_out(void **state)
{
    static const struct {
        const char *keys;
        double count;
    } PARTS[] = {{"part: gpu", 16384},
                 {"part: nic", 16384},
                 {"part: leaf", 512},
                 {"part: node, effect: slow, factor: 2", 2048},
                 {"part: node, effect: drain", 2048}};

    (void)state;
    for (size_t i = 0; i < LENGTH_OF(PARTS); i++) {
        const char *path = source_file(text_printf("%s, mtbf: 300d, repair: 100d", PARTS[i].keys));

        assert_count((double)draw_faults(path, "h100-16384", 1, 0).under_way_count,
                     PARTS[i].count / 4);
    }
    assert_count((double)draw_faults("llama3", CLUSTER, 1, 0).under_way_count, NODES * 0.0217);
}

static void clustered_faults_start_as_they_go_on(void **state)
{
    static const char *const KINDS[] = {
        "repair: 2d, proneness: 0.5", "repair: 1d, recurrence: {share: 45%, within: 8d}",
        "repair: 1h, bursts: {share: 45%, within: 9d}",
        "repair: {distribution: lognormal, sigma: 3, mean: 2d}, bursts: {share: 45%, within: 1s}",
        "repair: 2d, proneness: 1, recurrence: {share: 22%, within: 1d}"};
    const int64_t later_us = 60 * DAY_US;

    (void)state;
    for (size_t i = 0; i < LENGTH_OF(KINDS); i++) {
        const char *path = source_file(text_printf("part: node, mtbf: 8d, %s", KINDS[i]));
        struct drawn drawn = draw_faults(path, CLUSTER, 1, 61);
        double out = count_out(drawn, later_us, 0), rate = count_striking(drawn, later_us, DAY_US);

        /* Both sides vary, and faults that come in clusters vary the more. */
        assert_near(count_out(drawn, 0, 0), out, 6 * sqrt(out));
        assert_near(count_striking(drawn, 0, DAY_US), rate, 8 * sqrt(rate));
    }
}

/* A part's own faults come 8 / 0.55 days after its return, and each brings on 9/11 of another. With
 * so heavy a tail, most of those that are under way struck long before the run. */
static void old_faults_of_bursts_are_under_way_too(void **state)
{
    const char *path = source_file("part: node, mtbf: 8d, bursts: {share: 45%, within: 1s}, "
                                   "repair: {distribution: lognormal, sigma: 3, mean: 2d}");

    (void)state;
    assert_count((double)draw_faults(path, CLUSTER, 1, 0).under_way_count,
                 NODES * (1 + 9.0 / 11) * 2 / (8 / 0.55 + 2));
}

/* Faults that bring on a second with the chance q = 9/11 are out in pairs, so the variance of
 * their number is near (1 + 3 q) / (1 + q) = 1.9 times its mean. */
static void the_faults_of_a_burst_are_out_together(void **state)
{
    enum { SEEDS = 600 };
    const char *path =
        source_file("part: node, mtbf: 50d, repair: 1d, bursts: {share: 45%, within: 1s}");
    double counts[SEEDS];

    (void)state;
    for (size_t seed = 0; seed < SEEDS; seed++)
        counts[seed] = (double)draw_faults(path, "flat-200", seed, 0).under_way_count;
    assert_near(gsl_stats_variance(counts, 1, SEEDS) / gsl_stats_mean(counts, 1, SEEDS), 1.9, 0.45);
}

static void another_source_moves_no_outage_that_is_under_way(void **state)
{
    const char *more = scratch_file(
        "more.yaml", "preset: clustered\nsources:\n- {part: nic, mtbf: 9d, repair: 1h}\n");
    struct drawn alone = draw_faults("clustered", "h100-8192", 7, 0);
    struct fault last = alone.under_way[alone.under_way_count - 1];
    struct drawn joined = draw_faults(more, "h100-8192", 7, 0);
    size_t down = 0, same = 0;

    (void)state;
    for (size_t i = 0; i < joined.under_way_count; i++) {
        const struct fault *fault = &joined.under_way[i];

        down += fault->effect == FAULT_DOWN;
        same += fault->at_us == last.at_us && fault->duration_us == last.duration_us &&
                fault->nodes.first_node == last.nodes.first_node;
    }
    assert_int_equal(down, alone.under_way_count);
    assert_int_equal(same, 1);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(the_share_out_and_the_rate_hold_from_the_first_day),
        cmocka_unit_test(what_is_left_of_a_repair_is_weighted_by_length),
        cmocka_unit_test(every_kind_of_part_starts_with_its_share_out),
        cmocka_unit_test(clustered_faults_start_as_they_go_on),
        cmocka_unit_test(old_faults_of_bursts_are_under_way_too),
        cmocka_unit_test(the_faults_of_a_burst_are_out_together),
        cmocka_unit_test(another_source_moves_no_outage_that_is_under_way),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}
