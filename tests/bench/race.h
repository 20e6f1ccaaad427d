/* Two programs take turns, so that a busy machine slows both. Each is charged the CPU time of its
 * whole process. */
#ifndef TESTS_BENCH_RACE_H
#define TESTS_BENCH_RACE_H

#include <stdbool.h>
#include <stddef.h>

enum { MOST_ROUNDS = 15, MOST_OPTIONS = 16 };

struct work {
    const char *trace;            /* a path, unpacked first if it ends in .gz; NULL: generated */
    const char *floor_processors; /* if set, the floor does the work, and else `railsim run` */
    const char *packed_on;        /* if set, `railsim pack` fills this cluster instead */
    const char *options[MOST_OPTIONS];
};

struct cost {
    bool stopped; /* at the limit; then only cpu_s is set */
    double cpu_s; /* the median of the rounds */
    double peak_bytes;
    double jobs;
    const char *database; /* valid until the next race */
};

/* Short races get more rounds than the least. One that is stopped gets no more. */
void race(const struct work *ours, const struct work *base, size_t least_rounds, unsigned limit_s,
          struct cost *our_cost, struct cost *base_cost);
struct cost run_alone(const struct work *work, unsigned limit_s);

/* Stops the programs that are started from now on after so much CPU time. */
void limit_cpu(unsigned limit_s);
bool was_stopped(int status);

_Noreturn void give_up(const char *subject, const char *reason);

#endif
