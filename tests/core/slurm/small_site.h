/* A site of a few nodes of 8 GPUs. Times are small, and so are intervals. */
#ifndef TESTS_CORE_SLURM_SMALL_SITE_H
#define TESTS_CORE_SLURM_SMALL_SITE_H

#include "core/array.h"
#include "core/railsim_site.h"
#include "tests/support/rig.h"

#define SECOND_US INT64_C(1000000)
#define NODES(count, limit, ...) \
    ((struct rs_request){.nodes = (count), .gpus = 8 * (count), .limit_us = (limit), __VA_ARGS__})
#define AT_MOST(resource, amount)                                     \
    {                                                                 \
        .capped = 1U << (resource), .most = { [resource] = (amount) } \
    }
#define SET_TABLE(site, table, count, entries) \
    ((site).table = (entries), (site).count = LENGTH_OF(entries))

static inline struct rs_site timed_site(void)
{
    struct rs_site site;

    rs_site_defaults(&site);
    site.loops.submit_delay_us = 3;
    site.loops.main_interval_us = 60;
    site.loops.backfill_interval_us = 30;
    site.loops.backfill_resolution_us = 1;
    site.enforce_limits = true;
    return site;
}

static inline struct rs_site prompt_site(void)
{
    struct rs_site site = timed_site();

    site.loops.immediate = true;
    return site;
}

static inline struct rs_core *create(const struct rs_site *site, uint32_t nodes)
{
    return rig_create((struct rig_shape){.nodes = nodes, .gpus = 8},
                      (struct rs_config){.queue = "slurm", .placement = "slurm", .site = site});
}

/* Of a pass that decides nothing. */
static inline int64_t wake_of(struct rs_core *core, int64_t now_us)
{
    int64_t wake_us;

    assert_int_equal(rs_decide(core, now_us, &wake_us), RS_OK);
    assert_null(rs_next_decision(core));
    return wake_us;
}

static inline int64_t planned_start(struct rs_core *core, uint64_t job)
{
    int64_t start_us;

    assert_int_equal(rs_planned_start(core, job, &start_us), RS_OK);
    return start_us;
}

/* Job 1 has the first of two nodes until 100, and job 2 waits for both. */
static inline struct rs_core *blocked_pair(const struct rs_site *site)
{
    struct rs_core *core = create(site, 2);

    rig_submit(core, 0, 1, NODES(1, 100, .user = 1));
    rig_submit(core, 0, 2, NODES(2, 100, .user = 1));
    assert_string_equal(rig_decide(core, 0), "1=0:ff");
    return core;
}

#endif
