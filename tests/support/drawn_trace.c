#include "tests/support/drawn_trace.h"

#include <inttypes.h>
#include <stdio.h>
#include <unistd.h>

#include "core/array.h"
#include "core/mix.h"
#include "tests/support/query.h"

enum { JOBS = 120, USUAL_GPUS = 48, MOST_WORDS = 32 };

#define SECOND_US INT64_C(1000000)

static uint32_t draw(uint64_t *state, uint32_t choices)
{
    *state += MIX_INCREMENT;
    return (uint32_t)(mix(*state) % choices);
}

static void write_instant(FILE *out, int64_t at_us)
{
    fprintf(out, "%" PRId64 ".%06" PRId64, at_us / SECOND_US, at_us % SECOND_US);
}

/* From the column of CPUs on. */
static void write_details(FILE *out, uint64_t *state, uint32_t gpus, int64_t submit_us)
{
    fprintf(out, "%u,%u,", gpus ? gpus * draw(state, 12) : 1 + draw(state, 150),
            gpus == 32 && draw(state, 2) ? 4 : 0);
    if (!draw(state, 10))
        write_instant(out, submit_us + draw(state, 5000) * SECOND_US);
    fputc(',', out);
    if (!draw(state, 10))
        write_instant(out, submit_us + (5000 + draw(state, 5000)) * SECOND_US);
}

const char *drawn_trace_file(struct drawn_trace trace)
{
    static const uint32_t SIZES[] = {8, 8, 8, 16, 16, 40, 32, 56, 0, 1, 1, 1, 2, 2, 3, 4, 4, 6, 12};
    const char *path = scratch_path("drawn.csv");
    FILE *out = fopen(path, "w");
    uint64_t state = mix(trace.seed);
    int64_t submit_us = trace.origin_us;

    assert_non_null(out);
    fputs("job_id,submit,duration,gpus,time_limit,account,cpus,segment,held_until,cancelled_at\n",
          out);
    for (int job = 0; job < JOBS; job++) {
        uint32_t gpus = SIZES[draw(&state, trace.whole_nodes ? 8 : LENGTH_OF(SIZES))];
        uint32_t work_s = (60 + draw(&state, 200)) << draw(&state, 8);

        fprintf(out, "j%d,", job);
        write_instant(out, submit_us);
        fprintf(out, ",%u,%u,%u,a%u,", work_s, gpus, work_s * draw(&state, 4), draw(&state, 3));
        /* A job that is too large waits for absent nodes, and is rejected without them. Its hold or
         * cancellation would so bring a pass to only one of two such runs. */
        if (trace.whole_nodes || gpus > USUAL_GPUS)
            fputs(",,,", out);
        else
            write_details(out, &state, gpus, submit_us);
        fputc('\n', out);
        submit_us += draw(&state, 1500000000);
    }
    assert_int_equal(fclose(out), 0);
    return path;
}

const char *schedule_of(struct drawn_trace trace, const char *const *settings)
{
    const char *db = scratch_path("drawn.db");
    const char *words[MOST_WORDS] = {railsim_path(),          "run",  "--trace",
                                     drawn_trace_file(trace), "--db", db};

    for (size_t at = 6; *settings; settings++) {
        assert_true(at + 2 < MOST_WORDS);
        words[at++] = "--set";
        words[at++] = *settings;
    }
    unlink(db);

    struct finished run = run_program(words, NULL);

    if (run.status != 0)
        fail_msg("status %d: %s", run.status, run.err);
    assert_true(database_number(db, "SELECT count(start_s) FROM jobs") > JOBS / 2.0);
    return database_text(
        db, text_printf("SELECT job_id, attempts, CAST(round(start_s * 1e6) AS INT) - %" PRId64
                        ", CAST(round(end_s * 1e6) AS INT) - %" PRId64
                        " FROM jobs WHERE start_s IS NOT NULL AND gpus <= %d ORDER BY job_id",
                        trace.origin_us, trace.origin_us, USUAL_GPUS));
}
