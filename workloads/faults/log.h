/* A record of the faults of real servers, and its readers. */
#ifndef WORKLOADS_FAULTS_LOG_H
#define WORKLOADS_FAULTS_LOG_H

#include "input/date.h"
#include "workloads/faults/source.h"

struct logged_fault {
    int64_t start_us, end_us; /* FAULT_FOR_EVER if the log never saw it end */
    int64_t line;
    uint32_t server; /* from 0 */
    char cause[CAUSE_SIZE];
};

/* Which moment of a log falls on the run's first arrival. */
enum log_start { START_UNSTATED, START_STATED, START_SEEDED, START_BY_DATE, START_AS_WRITTEN };

struct fault_log {
    struct logged_fault *faults; /* by start, once the log is laid on a cluster */
    size_t count, capacity;
    bool dated;             /* its times were dates */
    int64_t origin_unix_us; /* of a dated log, once its times count from there */
    uint32_t servers;       /* that it watched, with those that never failed */
    int64_t span_us;
    bool by_name;                /* a server is the cluster's node of that index */
    bool repeats, repeat_stated; /* see replay_start_of for the last word */
    enum log_start start;        /* as the user asked */
    int64_t stated_start_us;     /* from the log's origin */
    char contents[300];          /* in words */
};

struct log_reading {
    const char *path;
    int64_t unit_us; /* of bare numbers; 0 for the format's own */
    enum date_order date_order;
    struct fault_log *log;
    struct names servers;
    struct fingerprint fingerprint;
};

/* A list of fault_start and fault_end events, as InfiniteHBD's. */
bool log_read_json(struct log_reading *reading, struct error *error);
/* Columns node, start, end and perhaps cause. */
bool log_read_csv(struct log_reading *reading, struct error *error);

/* Adds a fault of the named server, filling in its `server` and `cause`. */
bool log_add(struct log_reading *reading, struct logged_fault fault, const char *server,
             const char *cause, struct error *error);

/* Of one server; 0 for an empty log. */
double fault_log_rate_a_day(const struct fault_log *log);

#endif
