#include "tests/support/query.h"

#include <sqlite3.h>
#include <stdlib.h>

#include "tests/support/harness.h"

static int add_row(void *rows, int column_count, char **values, char **names)
{
    (void)names;
    for (int i = 0; i < column_count; i++)
        sqlite3_str_appendf(rows, "%s%c", values[i], i + 1 < column_count ? '|' : '\n');
    return 0;
}

const char *database_text(const char *path, const char *sql)
{
    sqlite3 *database;
    sqlite3_str *rows = sqlite3_str_new(NULL);

    if (sqlite3_open_v2(path, &database, SQLITE_OPEN_READWRITE | SQLITE_OPEN_CREATE, NULL) !=
            SQLITE_OK ||
        sqlite3_exec(database, sql, add_row, rows, NULL) != SQLITE_OK)
        fail_msg("%s: %s: %s", path, sql, sqlite3_errmsg(database));
    assert_int_equal(sqlite3_close(database), SQLITE_OK);

    int length = sqlite3_str_length(rows);
    const char *text = length ? text_printf("%.*s", length - 1, sqlite3_str_value(rows)) : "";
    sqlite3_free(sqlite3_str_finish(rows));
    return text;
}

double database_number(const char *path, const char *sql)
{
    const char *text = database_text(path, sql);
    char *end;
    double number = strtod(text, &end);

    if (end == text || *end)
        fail_msg("%s: %s gives \"%s\", not a number", path, sql, text);
    return number;
}

double latest_metric(const char *path, const char *name)
{
    return database_number(path,
                           text_printf("SELECT value FROM metrics WHERE name = '%s' AND run_id"
                                       " = (SELECT max(run_id) FROM runs)",
                                       name));
}
