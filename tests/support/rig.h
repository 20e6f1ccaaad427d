/* Drives the core through its public header, and gives its decisions as text. */
#ifndef TESTS_SUPPORT_RIG_H
#define TESTS_SUPPORT_RIG_H

#include "core/railsim.h"
#include "tests/support/harness.h"

#define RIG_NODE(gpu_count, type, cpu_count, mib)                                         \
    {                                                                                     \
        .gpus = (gpu_count), .gpu_type = (type), .cpus = (cpu_count), .memory_mib = (mib) \
    }

/* Alike nodes with 64 CPUs and 1 GiB each. `config` may name the rules and much else. */
struct rig_shape {
    uint32_t nodes, gpus;
    uint32_t leaf_nodes, pod_nodes; /* 0: no such domains */
};

/* If set, the rig's calls into the core are repeated while they run out of memory. This is told
 * before each try which allocation of it should fail, from 1, and 0 afterwards. */
extern void (*rig_fail_allocation)(unsigned which);

/* Unless a test clears this, core_check follows every pass that the rig runs. */
extern bool rig_checks_core;

struct rs_core *rig_create(struct rig_shape shape, struct rs_config config);

enum rs_status rig_try(struct rs_core *core, int64_t now_us, struct rs_event event);
void rig_apply(struct rs_core *core, int64_t now_us, struct rs_event event);
void rig_submit(struct rs_core *core, int64_t now_us, uint64_t job, struct rs_request request);
void rig_end(struct rs_core *core, int64_t now_us, uint64_t job); /* its first attempt */
/* A job that has held whole nodes since time 0. */
void rig_occupy(struct rs_core *core, uint64_t job, struct rs_span span, int64_t limit_us);

enum rs_status rig_try_pass(struct rs_core *core, int64_t now_us, int64_t *wake_us);

/* Runs a pass: "1=0-1:ff,2:0f 2!too_large 3 stop". Nodes come before the colon, a mask after.
 * A start ends in " in 2" or " for 60" if it tells its partition or its limit. */
const char *rig_decide(struct rs_core *core, int64_t now_us);

#endif
