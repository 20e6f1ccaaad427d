/* Two schedules that a real Slurm made on 16 nodes, replayed with a second between a job's end and
 * the reuse of its nodes. */
#include "core/railsim_site.h"
#include "tests/support/rig.h"

#define SECOND_US INT64_C(1000000)

enum { JOBS = 30 };

struct recorded {
    uint32_t nodes, gpus_a_node;
    int64_t limit_min, submit_s, start_s, end_s;
};

static const struct recorded WITH_DEFAULTS[JOBS] = {
    {16, 8, 1, 0, 1, 15},     {8, 8, 1, 2, 15, 54},     {6, 8, 3, 5, 16, 52},
    {1, 8, 2, 5, 16, 75},     {1, 8, 2, 8, 16, 83},     {2, 8, 3, 10, 53, 76},
    {1, 8, 1, 12, 53, 64},    {6, 8, 1, 18, 56, 79},    {1, 8, 3, 21, 56, 94},
    {12, 8, 2, 24, 81, 120},  {2, 8, 1, 26, 81, 120},   {6, 8, 1, 28, 122, 167},
    {3, 8, 1, 28, 122, 139},  {12, 8, 3, 30, 168, 232}, {2, 8, 5, 36, 168, 216},
    {8, 8, 2, 38, 234, 308},  {1, 8, 2, 41, 118, 189},  {6, 8, 3, 42, 234, 297},
    {12, 8, 1, 43, 309, 342}, {12, 8, 2, 43, 343, 366}, {6, 8, 2, 44, 366, 424},
    {1, 8, 3, 47, 148, 218},  {16, 8, 1, 47, 424, 472}, {2, 8, 2, 53, 238, 269},
    {1, 8, 1, 59, 208, 230},  {12, 8, 5, 65, 473, 512}, {4, 8, 2, 68, 298, 353},
    {12, 8, 1, 71, 513, 561}, {12, 8, 2, 71, 561, 588}, {12, 8, 5, 77, 588, 625}};

static const struct recorded WITH_FAST_BACKFILL[JOBS] = {
    {1, 8, 5, 0, 0, 21},     {2, 8, 1, 0, 0, 52},      {16, 8, 1, 2, 144, 167},
    {16, 8, 1, 8, 167, 187}, {6, 8, 3, 11, 11, 86},    {8, 8, 2, 13, 48, 122},
    {1, 8, 1, 15, 15, 48},   {6, 8, 1, 18, 86, 123},   {12, 8, 1, 24, 187, 208},
    {1, 8, 1, 25, 25, 46},   {2, 8, 1, 27, 52, 94},    {12, 8, 1, 33, 208, 253},
    {1, 1, 2, 34, 187, 250}, {4, 8, 5, 40, 253, 308},  {8, 8, 5, 42, 253, 283},
    {1, 4, 3, 45, 208, 277}, {8, 8, 1, 51, 283, 310},  {12, 8, 2, 54, 310, 365},
    {4, 8, 2, 57, 310, 378}, {2, 8, 3, 60, 365, 416},  {3, 8, 2, 61, 212, 283},
    {1, 1, 1, 63, 94, 136},  {12, 8, 2, 69, 378, 440}, {2, 8, 3, 71, 365, 437},
    {1, 2, 1, 77, 94, 143},  {4, 8, 5, 77, 437, 448},  {1, 8, 3, 78, 440, 457},
    {1, 8, 3, 84, 440, 484}, {1, 2, 1, 90, 94, 110},   {3, 8, 1, 96, 187, 212}};

struct outcome {
    double mean_wait_s, makespan_s;
};

static struct outcome outcome_of(const struct recorded *jobs, const int64_t *start_s)
{
    struct outcome outcome = {0};

    for (int i = 0; i < JOBS; i++) {
        double end_s = (double)(start_s[i] + jobs[i].end_s - jobs[i].start_s);
        outcome.mean_wait_s += (double)(start_s[i] - jobs[i].submit_s) / JOBS;
        outcome.makespan_s = end_s > outcome.makespan_s ? end_s : outcome.makespan_s;
    }
    return outcome;
}

static void replay(const struct recorded *jobs, const struct rs_site *site, int64_t *start_s)
{
    struct rs_core *core = rig_create(
        (struct rig_shape){.nodes = 16, .gpus = 8, .leaf_nodes = 4, .pod_nodes = 8},
        (struct rs_config){
            .queue = "slurm", .placement = "slurm", .one_node_shortcut = true, .site = site});
    /* As in the simulator: nodes are free in the second after an end, unless backfill comes first.
     */
    int64_t release_delay_s = site->loops.backfill_interval_us > SECOND_US;
    int64_t free_s[JOBS] = {0}, wake_us;

    for (int64_t now_s = 0; now_s < 1000; now_s++) {
        for (uint64_t i = 0; i < JOBS; i++) {
            if (free_s[i] && free_s[i] == now_s)
                rig_end(core, now_s * SECOND_US, i);
            if (jobs[i].submit_s == now_s)
                rig_submit(core, now_s * SECOND_US, i,
                           (struct rs_request){.nodes = jobs[i].nodes,
                                               .gpus = jobs[i].nodes * jobs[i].gpus_a_node,
                                               .capped_at_one_node = jobs[i].nodes == 1,
                                               .limit_us = jobs[i].limit_min * 60 * SECOND_US});
        }
        assert_int_equal(rs_decide(core, now_s * SECOND_US, &wake_us), RS_OK);
        for (const struct rs_decision *start; (start = rs_next_decision(core));) {
            start_s[start->job] = now_s;
            free_s[start->job] =
                now_s + jobs[start->job].end_s - jobs[start->job].start_s + release_delay_s;
        }
    }
    assert_int_equal(rs_stats(core)->waiting + rs_stats(core)->running, 0);
    rs_destroy(core);
}

static void compare(const struct recorded *jobs, const struct rs_site *site)
{
    int64_t recorded_s[JOBS], replayed_s[JOBS] = {0};

    for (int i = 0; i < JOBS; i++)
        recorded_s[i] = jobs[i].start_s;
    replay(jobs, site, replayed_s);
    struct outcome real = outcome_of(jobs, recorded_s), ours = outcome_of(jobs, replayed_s);
    print_message("mean wait %.1f s against %.1f, makespan %.0f s against %.0f\n", ours.mean_wait_s,
                  real.mean_wait_s, ours.makespan_s, real.makespan_s);
    assert_near(ours.mean_wait_s / real.mean_wait_s, 1, 0.10);
    assert_near(ours.makespan_s / real.makespan_s, 1, 0.03);
}

static void whole_nodes_under_the_defaults(void **state)
{
    struct rs_site site;

    (void)state;
    rs_site_defaults(&site);
    site.loops.clock_offset_us = 14 * SECOND_US;
    site.loops.running_for_us = 2 * SECOND_US;
    compare(WITH_DEFAULTS, &site);
}

static void mixed_sizes_under_fast_backfill(void **state)
{
    struct rs_site site;

    (void)state;
    rs_site_defaults(&site);
    site.loops.backfill_interval_us = site.loops.backfill_resolution_us = SECOND_US;
    site.loops.submit_delay_us = 0;
    site.loops.clock_offset_us = 55 * SECOND_US;
    compare(WITH_FAST_BACKFILL, &site);
}

int main(void)
{
    const struct CMUnitTest tests[] = {cmocka_unit_test(whole_nodes_under_the_defaults),
                                       cmocka_unit_test(mixed_sizes_under_fast_backfill)};

    return cmocka_run_group_tests(tests, NULL, NULL);
}
