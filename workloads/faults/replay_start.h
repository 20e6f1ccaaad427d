/* Where in a replayed log a run begins. */
#ifndef WORKLOADS_FAULTS_REPLAY_START_H
#define WORKLOADS_FAULTS_REPLAY_START_H

#include "workloads/faults/log.h"

struct replay_start {
    enum log_start kind; /* never START_UNSTATED */
    int64_t offset_us;   /* into the log; negative if the log begins after the run */
    bool repeats;
};

struct replay_start replay_start_of(const struct fault_log *log, uint32_t copy, uint64_t seed,
                                    struct run_dates dates);

#endif
