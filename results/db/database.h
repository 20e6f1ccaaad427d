/* A connection to a results database: opening only what is ours, and SQLite's errors in words. */
#ifndef RESULTS_DB_DATABASE_H
#define RESULTS_DB_DATABASE_H

#include <sqlite3.h>
#include <stddef.h>
#include <stdint.h>

#include "input/error.h"

#define NOT_OUR_DATABASE "not a railsim database; choose another file with --db"

/* Every function that fails fills in `error`. */
struct database {
    sqlite3 *sql;
    const char *path; /* always a file's path: never a URI or ":memory:" */
    struct error *error;
    bool created;     /* there was no file before, and nothing has been committed since */
    bool uncommitted; /* writing has begun */
    int waited_ms;    /* for the lock that it last met */
};

/* The caller sets `path` and `error`, and calls database_close whether or not these succeed. */
bool database_open_to_read(struct database *database);
/* Succeeds too where nothing has been stored yet, and then must not be queried. */
bool database_open_if_any(struct database *database, bool *empty);
bool database_check_writable(struct database *database);
/* Waits for readers and other writers, and begins a transaction, in which a new file gets its
 * schema. */
bool database_begin_writing(struct database *database);
bool database_commit(struct database *database);

/* Undoes what was not committed, the creation of the file included. */
void database_close(struct database *database);

/* Both return false. The first reports SQLite's last error. */
bool database_failed(const struct database *database);
bool database_damaged(const struct database *database);

/* A statement's parameter. What it points to outlives the statement's use of it. */
struct sql_value {
    int type; /* SQLITE_INTEGER and the like */
    int64_t integer;
    double real;
    const void *bytes; /* NULL stands for SQL's NULL */
    size_t length;     /* of a blob */
};

#define SQL_INTEGER(value)                                  \
    {                                                       \
        .type = SQLITE_INTEGER, .integer = (int64_t)(value) \
    }
#define SQL_UNLESS(value, absent)                                                      \
    {                                                                                  \
        .type = (value) == (absent) ? SQLITE_NULL : SQLITE_INTEGER, .integer = (value) \
    }
#define SQL_REAL(value)                       \
    {                                         \
        .type = SQLITE_FLOAT, .real = (value) \
    }
#define SQL_TEXT(text)                       \
    {                                        \
        .type = SQLITE_TEXT, .bytes = (text) \
    }
#define SQL_BLOB(data, size)                                   \
    {                                                          \
        .type = SQLITE_BLOB, .bytes = (data), .length = (size) \
    }
#define SQL_VALUES(...) ((const struct sql_value[]){__VA_ARGS__, {0}})

/* NULL on failure. The caller finalizes the statement. */
sqlite3_stmt *database_prepare(const struct database *database, const char *sql);

/* Runs a prepared statement that returns no rows. `values` is from SQL_VALUES. */
bool database_insert(const struct database *database, sqlite3_stmt *statement,
                     const struct sql_value *values);

/* Runs one statement, and calls `visit` for each row until that fails. `values` may be NULL.
 * Writers are kept out meanwhile, so `visit` must not print, simulate or wait for anything. */
typedef bool row_visitor(sqlite3_stmt *row, void *context);
bool database_query(const struct database *database, const char *sql,
                    const struct sql_value *values, row_visitor *visit, void *context);
bool database_execute(const struct database *database, const char *sql,
                      const struct sql_value *values);
/* The first column of the last row; 0 if there is none. */
bool database_integer(const struct database *database, const char *sql,
                      const struct sql_value *values, int64_t *integer);

/* "" for NULL. */
const char *row_text(sqlite3_stmt *row, int column);
/* NO_TIME for NULL. */
int64_t row_time_us(sqlite3_stmt *row, int column);

#endif
