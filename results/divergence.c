#include "results/divergence.h"

#include <stdio.h>

#include "core/array.h"
#include "input/units.h"
#include "results/db/attempts.h"
#include "results/db/nodes.h"

#define NO_MORE "no further job starts"

struct search {
    struct database database;
    int64_t run_id;
    const struct run *run;
    struct divergence *divergence;
    struct names stored_nodes;
    char stored_job[256];
    size_t attempt, span; /* the next of the run to be matched */
};

struct start {
    const struct attempt_record *attempt;
    const struct span_record *span;
    const char *job, *first_node, *last_node;
};

static void describe_gpus(FILE *out, uint64_t mask)
{
    for (const char *gap = ", GPUs "; mask; gap = ",") {
        uint64_t rest = mask & (mask + (mask & (0 - mask)));
        int first = __builtin_ctzll(mask), last = 63 - __builtin_clzll(mask ^ rest);

        fprintf(out, "%s%d", gap, first);
        if (last > first)
            fprintf(out, "-%d", last);
        mask = rest;
    }
}

static bool describe(const struct search *search, char *text, struct start start)
{
    FILE *out = fmemopen(text, sizeof search->divergence->now - 1, "w");

    if (!out)
        return error_no_memory(search->database.error);
    fprintf(out, "at %s s job %s starts%s on %s", format_seconds(start.attempt->start_us).text,
            start.job, start.attempt->number > 1 ? " again" : "", start.first_node);
    if (start.span->node_count > 1)
        fprintf(out, " to %s", start.last_node);
    describe_gpus(out, start.span->gpu_mask);
    if (start.attempt->span_count > 1)
        fputs(", among others", out);
    (void)fclose(out); /* a description that is cut short will do */
    return true;
}

static bool describe_own(const struct search *search)
{
    const struct run *run = search->run;
    const struct cluster *cluster = run->cluster;

    if (search->attempt == run->record->attempt_count)
        return true;

    const struct attempt_record *attempt = &run->record->attempts[search->attempt];
    const struct span_record *span = &run->record->spans[attempt->first_span + search->span];
    const struct cluster_node *nodes = cluster->nodes + span->first_node;
    return describe(
        search, search->divergence->now,
        (struct start){attempt, span,
                       workload_job_id(run->workload, &run->workload->jobs[attempt->job]),
                       names_text(&cluster->node_names, nodes[0].name),
                       names_text(&cluster->node_names, nodes[span->node_count - 1].name)});
}

static bool note_job(sqlite3_stmt *row, void *context)
{
    struct search *search = context;

    snprintf(search->stored_job, sizeof search->stored_job, "%s", row_text(row, 0));
    return true;
}

static bool describe_stored(struct search *search, const struct attempt_record *attempt,
                            const struct span_record *span)
{
    const struct names *nodes = &search->stored_nodes;

    return database_query(&search->database,
                          "SELECT job_id FROM stored_runs, stored_jobs"
                          " WHERE run_id = ? AND position = first_job + ?",
                          SQL_VALUES(SQL_INTEGER(search->run_id), SQL_INTEGER(attempt->job)),
                          note_job, search) &&
           describe(search, search->divergence->stored,
                    (struct start){attempt, span, search->stored_job,
                                   names_text(nodes, span->first_node + 1),
                                   names_text(nodes, span->first_node + span->node_count)});
}

static bool matches_next(struct search *search, const struct attempt_record *attempt,
                         const struct span_record *span)
{
    const struct run_record *record = search->run->record;

    if (search->attempt == record->attempt_count)
        return false;

    const struct attempt_record *own = &record->attempts[search->attempt];
    const struct span_record *held = &record->spans[own->first_span + search->span];
    if (own->job != attempt->job || own->number != attempt->number ||
        own->start_us != attempt->start_us || held->first_node != span->first_node ||
        held->node_count != span->node_count || held->gpu_mask != span->gpu_mask)
        return false;
    if (++search->span == own->span_count) {
        search->span = 0;
        search->attempt++;
    }
    return true;
}

static bool visit(const struct attempt_record *attempt, const struct span_record *span,
                  double share, void *context)
{
    struct search *search = context;

    (void)share;
    if (span->node_count == 0)
        return database_damaged(&search->database);
    if (search->divergence->found || matches_next(search, attempt, span))
        return true;
    search->divergence->found = true;
    return describe_stored(search, attempt, span);
}

static bool note_node(const char *name, int64_t gpus, struct node_lifetime lifetime, void *context)
{
    struct search *search = context;
    uint32_t number;

    (void)gpus;
    (void)lifetime;
    return names_add(&search->stored_nodes, name, strlen(name), &number) ||
           error_no_memory(search->database.error);
}

bool divergence_find(const char *database_path, int64_t run_id, const struct run *run,
                     struct divergence *divergence, struct error *error)
{
    struct search search = {.database = {.path = database_path, .error = error},
                            .run_id = run_id,
                            .run = run,
                            .divergence = divergence};
    int64_t job_count;

    *divergence = (struct divergence){false, NO_MORE, NO_MORE};

    bool done =
        database_open_to_read(&search.database) &&
        database_integer(&search.database,
                         "SELECT last_job - first_job + 1 FROM stored_runs WHERE run_id = ?",
                         SQL_VALUES(SQL_INTEGER(run_id)), &job_count) &&
        nodes_read(&search.database, run_id, note_node, &search) &&
        attempts_read(&search.database, run_id,
                      &(struct attempts_reader){(size_t)job_count, search.stored_nodes.count, visit,
                                                &search}) &&
        describe_own(&search);
    divergence->found |= search.attempt < run->record->attempt_count;
    names_clear(&search.stored_nodes);
    database_close(&search.database);
    return done;
}
