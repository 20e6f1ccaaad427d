/* Taking turns at a database. Whoever waits for a lock says so on standard error after a second,
 * and gives up after LOCK_PATIENCE_MIN. */
#ifndef RESULTS_DB_LOCKS_H
#define RESULTS_DB_LOCKS_H

#include "results/db/database.h"

#define LOCK_PATIENCE_MIN 5
#define LOCK_NOTICE "railsim: waiting for " /* how that line begins */

/* Fails on a file system that has no locks, and leaves no file. POSIX drops a process's locks on a
 * file when it closes any descriptor of it, so no other connection may hold one meanwhile. */
bool locks_check(const struct database *database, bool exists);

/* From now on, a statement that meets a lock waits. `database` must stay where it is. */
void locks_wait_when_busy(struct database *database);

/* Begins a transaction that has the file to itself, and so never waits again. */
bool locks_begin_exclusive(struct database *database);

#endif
