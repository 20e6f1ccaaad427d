/* Running statements, and saying why one failed. */
#include <string.h>

#include "results/db/database.h"
#include "results/db/locks.h"
#include "workloads/workload.h"

bool database_damaged(const struct database *database)
{
    return error_at(database->error, database->path, 0,
                    "the database is damaged; restore a copy, or choose another file with --db");
}

bool database_failed(const struct database *database)
{
    const char *cause = sqlite3_errmsg(database->sql);
    int system_error = database->sql ? sqlite3_system_errno(database->sql) : 0;

    switch (sqlite3_errcode(database->sql)) {
    case SQLITE_NOMEM:
        return error_no_memory(database->error);
    case SQLITE_NOTADB:
        return error_at(database->error, database->path, 0, NOT_OUR_DATABASE);
    case SQLITE_CORRUPT:
        return database_damaged(database);
    case SQLITE_ERROR:
    case SQLITE_CONSTRAINT:
        return error_at(database->error, database->path, 0,
                        "its tables were altered (%s); choose another file with --db", cause);
    case SQLITE_BUSY:
        return error_set(database->error, ERROR_ENVIRONMENT,
                         "%s: another process has kept the database locked for %d min; close it, "
                         "or end its transaction (`fuser -v` names it), and try again",
                         database->path, LOCK_PATIENCE_MIN);
    case SQLITE_CANTOPEN:
    case SQLITE_IOERR:
        cause = system_error ? strerror(system_error) : cause;
        break;
    default:
        break;
    }
    return error_set(database->error, ERROR_ENVIRONMENT, "%s: %s", database->path, cause);
}

sqlite3_stmt *database_prepare(const struct database *database, const char *sql)
{
    sqlite3_stmt *statement = NULL;

    if (sqlite3_prepare_v2(database->sql, sql, -1, &statement, NULL) != SQLITE_OK)
        database_failed(database);
    return statement;
}

static int bind(sqlite3_stmt *statement, int at, const struct sql_value *value)
{
    switch (value->type) {
    case SQLITE_INTEGER:
        return sqlite3_bind_int64(statement, at, value->integer);
    case SQLITE_FLOAT:
        return sqlite3_bind_double(statement, at, value->real);
    case SQLITE_TEXT:
        return sqlite3_bind_text(statement, at, value->bytes, -1, SQLITE_STATIC);
    case SQLITE_BLOB:
        return sqlite3_bind_blob64(statement, at, value->bytes, value->length, SQLITE_STATIC);
    default:
        return sqlite3_bind_null(statement, at);
    }
}

static bool run(const struct database *database, sqlite3_stmt *statement,
                const struct sql_value *values, row_visitor *visit, void *context)
{
    int status;

    for (int i = 0; values && values[i].type; i++)
        if (bind(statement, i + 1, &values[i]) != SQLITE_OK)
            return database_failed(database);
    while ((status = sqlite3_step(statement)) == SQLITE_ROW)
        if (visit && !visit(statement, context))
            return false;
    return status == SQLITE_DONE || database_failed(database);
}

bool database_insert(const struct database *database, sqlite3_stmt *statement,
                     const struct sql_value *values)
{
    bool done = run(database, statement, values, NULL, NULL);

    sqlite3_reset(statement);
    return done;
}

bool database_query(const struct database *database, const char *sql,
                    const struct sql_value *values, row_visitor *visit, void *context)
{
    sqlite3_stmt *statement = database_prepare(database, sql);
    bool done = statement && run(database, statement, values, visit, context);

    sqlite3_finalize(statement);
    return done;
}

bool database_execute(const struct database *database, const char *sql,
                      const struct sql_value *values)
{
    return database_query(database, sql, values, NULL, NULL);
}

static bool take_integer(sqlite3_stmt *row, void *integer)
{
    *(int64_t *)integer = sqlite3_column_int64(row, 0);
    return true;
}

bool database_integer(const struct database *database, const char *sql,
                      const struct sql_value *values, int64_t *integer)
{
    *integer = 0;
    return database_query(database, sql, values, take_integer, integer);
}

const char *row_text(sqlite3_stmt *row, int column)
{
    const unsigned char *text = sqlite3_column_text(row, column);

    return text ? (const char *)text : "";
}

int64_t row_time_us(sqlite3_stmt *row, int column)
{
    return sqlite3_column_type(row, column) == SQLITE_NULL ? NO_TIME
                                                           : sqlite3_column_int64(row, column);
}
