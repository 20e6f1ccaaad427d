#include "results/db/locks.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

enum { QUIET_MS = 1000, LONGEST_PAUSE_MS = 250, CLAIM_MS = 20 };

static int open_stand_in(const char *path, char *name, size_t size)
{
    return (size_t)snprintf(name, size, "%s.XXXXXX", path) < size ? mkstemp(name) : -1;
}

/* SQLite takes ENOLCK for another program's lock, and would wait for it. So this asks for a lock
 * itself, on a byte that SQLite never locks. A file that cannot be opened is reported later. */
bool locks_check(const struct database *database, bool exists)
{
    char stand_in[PATH_MAX];
    bool writable = !exists || access(database->path, W_OK) == 0;
    struct flock lock = {.l_type = writable ? F_WRLCK : F_RDLCK, .l_whence = SEEK_SET, .l_len = 1};
    int file = exists ? open(database->path, writable ? O_RDWR : O_RDONLY)
                      : open_stand_in(database->path, stand_in, sizeof stand_in);

    if (file < 0)
        return true;

    int cause = fcntl(file, F_SETLK, &lock) == 0 ? 0 : errno;

    close(file);
    if (!exists)
        unlink(stand_in);
    return cause == 0 || cause == EAGAIN || cause == EACCES ||
           error_set(database->error, ERROR_ENVIRONMENT,
                     "%s: its file system cannot lock files (%s); keep the database on a local "
                     "disk, as with --db /tmp/railsim.db, and copy it afterwards, or mount with "
                     "locks (Lustre: -o flock; NFS: a running lockd)",
                     database->path, strerror(cause));
}

/* False once patience has run out. On a terminal, the notice replaces a line of progress. */
static bool pause_for_lock(struct database *database, int spent_ms)
{
    int before_ms = database->waited_ms;
    int pause_ms = before_ms / 4 < LONGEST_PAUSE_MS ? before_ms / 4 + 1 : LONGEST_PAUSE_MS;

    if (before_ms >= LOCK_PATIENCE_MIN * 60 * 1000)
        return false;
    sqlite3_sleep(pause_ms);
    database->waited_ms += spent_ms + pause_ms;
    if (before_ms < QUIET_MS && database->waited_ms >= QUIET_MS)
        fprintf(stderr,
                "%s" LOCK_NOTICE "%s, which another process has locked; giving up after %d min\n",
                isatty(STDERR_FILENO) ? "\r" : "", database->path, LOCK_PATIENCE_MIN);
    return true;
}

static int try_again(void *context, int earlier_tries)
{
    struct database *database = context;

    if (earlier_tries == 0)
        database->waited_ms = 0;
    return pause_for_lock(database, 0);
}

void locks_wait_when_busy(struct database *database)
{
    sqlite3_busy_handler(database->sql, try_again, database);
}

/* While SQLite waits for readers to leave, it keeps new ones out. So each claim lasts only as long
 * as one of our own readers needs, and between two claims everybody may read. */
bool locks_begin_exclusive(struct database *database)
{
    int status;

    database->waited_ms = 0;
    sqlite3_busy_timeout(database->sql, CLAIM_MS);
    do
        status = sqlite3_exec(database->sql, "BEGIN EXCLUSIVE", NULL, NULL, NULL);
    while (status == SQLITE_BUSY && pause_for_lock(database, CLAIM_MS));
    locks_wait_when_busy(database);
    return status == SQLITE_OK || database_failed(database);
}
