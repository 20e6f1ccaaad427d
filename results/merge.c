/* The tables and their columns are taken from the target's schema, so a new one needs no entry. Its
 * rows belong to a run by their run_id, or else by a position within the run's range of jobs. */
#include "results/merge.h"

#include <sys/stat.h>

#include "input/path.h"
#include "results/db/database.h"

struct merger {
    struct database source, target;
    struct merge_tally *tally;
    bool keeps_repeats;
    int64_t old_id, new_id, first_job, last_job, shift; /* of the run being copied */
    sqlite3_stmt *insert;
};

/* For each table, a statement that reads a run's rows as they are to be, and one that writes. */
static const char STATEMENTS[] =
    "SELECT printf('SELECT %s FROM \"%w\" WHERE %s AND ?5 NOT NULL', group_concat(CASE"
    "  WHEN c.name = 'run_id' THEN '?2'"
    "  WHEN c.name IN ('first_job', 'last_job') OR (c.name = 'position' AND NOT t.by_run)"
    "  THEN c.name || ' + ?5' ELSE printf('\"%w\"', c.name) END), t.name,"
    "  CASE WHEN t.by_run THEN 'run_id = ?1' ELSE 'position BETWEEN ?3 AND ?4' END),"
    " printf('INSERT INTO \"%w\"(%s) VALUES(%s)', t.name, group_concat(printf('\"%w\"', c.name)),"
    "  group_concat('?'))"
    " FROM (SELECT name, 'run_id' IN (SELECT name FROM pragma_table_info(m.name)) AS by_run"
    "  FROM sqlite_master m WHERE type = 'table' AND (name GLOB 'stored_*'"
    "  OR name IN ('metrics', 'settings', 'inputs'))) t, pragma_table_info(t.name) c"
    " GROUP BY t.name";

static bool copy_row(sqlite3_stmt *row, void *context)
{
    struct merger *merger = context;

    for (int i = 0; i < sqlite3_column_count(row); i++)
        if (sqlite3_bind_value(merger->insert, i + 1, sqlite3_column_value(row, i)) != SQLITE_OK)
            return database_failed(&merger->target);
    return database_insert(&merger->target, merger->insert, NULL);
}

static bool copy_table(sqlite3_stmt *statements, void *context)
{
    struct merger *merger = context;

    merger->insert = database_prepare(&merger->target, row_text(statements, 1));

    bool done =
        merger->insert &&
        database_query(&merger->source, row_text(statements, 0),
                       SQL_VALUES(SQL_INTEGER(merger->old_id), SQL_INTEGER(merger->new_id),
                                  SQL_INTEGER(merger->first_job), SQL_INTEGER(merger->last_job),
                                  SQL_INTEGER(merger->shift)),
                       copy_row, merger);
    sqlite3_finalize(merger->insert);
    return done;
}

static bool merge_run(sqlite3_stmt *run, void *context)
{
    struct merger *merger = context;
    const struct database *target = &merger->target;
    int64_t present = 0, free_position;

    merger->old_id = sqlite3_column_int64(run, 0);
    merger->first_job = sqlite3_column_int64(run, 1);
    merger->last_job = sqlite3_column_int64(run, 2);
    if (merger->first_job < 1)
        return database_damaged(&merger->source);
    if (!merger->keeps_repeats &&
        !database_integer(target,
                          "SELECT count(*) FROM stored_runs WHERE identity = ? AND digest = ?"
                          " AND name = ? AND has_rows >= ?",
                          SQL_VALUES(SQL_INTEGER(sqlite3_column_int64(run, 3)),
                                     SQL_TEXT(row_text(run, 4)), SQL_TEXT(row_text(run, 5)),
                                     SQL_INTEGER(sqlite3_column_int64(run, 6))),
                          &present))
        return false;
    ++*(present ? &merger->tally->present : &merger->tally->added);
    if (present)
        return true;
    if (!database_integer(target, "SELECT ifnull(max(run_id), 0) + 1 FROM stored_runs", NULL,
                          &merger->new_id) ||
        !database_integer(target, "SELECT ifnull(max(position), 0) + 1 FROM stored_jobs", NULL,
                          &free_position))
        return false;
    merger->shift = free_position - merger->first_job;
    return database_query(target, STATEMENTS, NULL, copy_table, merger);
}

static bool merge_file(const char *target_path, const char *path, bool keeps_repeats,
                       struct merge_tally *tally, struct error *error)
{
    struct merger merger = {.source = {.path = path, .error = error},
                            .target = {.path = target_path, .error = error},
                            .tally = tally,
                            .keeps_repeats = keeps_repeats};
    bool empty;
    bool done = database_open_if_any(&merger.source, &empty);

    tally->empty_files += empty;
    if (done && !empty)
        done = database_begin_writing(&merger.target) &&
               database_query(&merger.source,
                              "SELECT run_id, first_job, last_job, identity, digest, name, has_rows"
                              " FROM stored_runs ORDER BY run_id",
                              NULL, merge_run, &merger) &&
               database_commit(&merger.target);
    database_close(&merger.target);
    database_close(&merger.source);
    return done;
}

static bool check_source(const char *path, struct error *error)
{
    struct database database = {.path = path, .error = error};
    struct stat file;
    int64_t faults = 0;
    bool empty;

    if (stat(path, &file) != 0)
        return error_at(error, path, 0, "no such file; nothing was merged");

    bool sound = database_open_if_any(&database, &empty) &&
                 (empty || database_integer(&database,
                                            "SELECT count(*) FROM pragma_quick_check"
                                            " WHERE quick_check != 'ok'",
                                            NULL, &faults));
    database_close(&database);
    if (!sound && error->kind != ERROR_INPUT)
        return false;
    return (sound && faults == 0) ||
           error_at(error, path, 0,
                    "not a railsim database that this version can read, or a damaged one; leave it "
                    "out. Nothing was merged");
}

bool merge_databases(const char *target_path, const char *const *paths, size_t path_count,
                     bool keeps_repeats, struct merge_tally *tally, struct error *error)
{
    *tally = (struct merge_tally){0};
    for (size_t i = 0; i < path_count; i++)
        if (!check_source(paths[i], error))
            return false;
    for (size_t i = 0; i < path_count; i++)
        if (!is_same_file(target_path, paths[i]) &&
            !merge_file(target_path, paths[i], keeps_repeats, tally, error))
            return false;
    return true;
}
