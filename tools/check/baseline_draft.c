#include "tools/check/baseline_draft.h"

#include <errno.h>
#include <signal.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

#include "core/array.h"
#include "input/replacement.h"
#include "results/merge.h"
#include "results/store.h"

static struct replacement place;
static pid_t owner; /* the runs' processes inherit the handler */
static char rollback_journal[sizeof place.draft + sizeof "-journal"];

void baseline_draft_remove(void)
{
    if (owner != getpid())
        return;
    unlink(place.draft);
    unlink(rollback_journal);
    owner = 0;
}

static void remove_and_stop(int signal_number)
{
    baseline_draft_remove();
    signal(signal_number, SIG_DFL);
    raise(signal_number);
}

const char *baseline_draft_open(const char *baseline_path, struct error *error)
{
    static const int STOPS[] = {SIGINT, SIGTERM, SIGHUP, SIGPIPE};

    if (!store_check_writable(baseline_path, error))
        return NULL;

    int file = replacement_open(&place, baseline_path);

    if (file < 0) {
        error_set(error, ERROR_ENVIRONMENT, "cannot write beside %s: %s", baseline_path,
                  strerror(errno));
        return NULL;
    }
    close(file);
    snprintf(rollback_journal, sizeof rollback_journal, "%s-journal", place.draft);
    owner = getpid();
    for (size_t i = 0; i < LENGTH_OF(STOPS); i++)
        if (signal(STOPS[i], remove_and_stop) == SIG_IGN)
            signal(STOPS[i], SIG_IGN);
    return place.draft;
}

/* Repeats are kept: the latest run counts, and after a change has been recorded and then undone,
 * the latest must be the repeat. */
bool baseline_draft_commit(const char *baseline_path, struct error *error)
{
    const char *draft = place.draft;
    struct merge_tally tally;

    return merge_databases(baseline_path, &draft, 1, true, &tally, error);
}
