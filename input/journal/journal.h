/* A core that writes all that goes in and out of it to a journal. See docs/library.md. */
#ifndef INPUT_JOURNAL_JOURNAL_H
#define INPUT_JOURNAL_JOURNAL_H

#include "core/railsim.h"
#include "input/error.h"

enum journal_mode {
    JOURNAL_BATCH, /* replaces the file on closing; compressed if its name ends in .gz or .zst */
    JOURNAL_LIVE,  /* adds to the file, which is plain, and flushes every line */
};

/* Refuses a file that is no journal, or a newer one.
 * Every other function here takes NULL for a journal, and then writes nothing. */
struct journal *journal_open(const char *path, enum journal_mode mode, struct error *error);
/* False once a line could not be written. No later one is, but the core goes on working. */
bool journal_check(const struct journal *journal, struct error *error);
/* After logged_destroy. Frees the journal even if it fails. */
bool journal_close(struct journal *journal, struct error *error);

/* The file of a plugin that a configuration uses, since a journal cannot hold code. */
struct journal_plugin {
    const char *path; /* NULL for none */
    uint64_t hash;
};

/* Set `journal`, and a plugin for each policy, and zero the rest. Questions such as rs_why_waiting
 * go straight to `core`. */
struct logged_core {
    struct rs_core *core;
    struct journal *journal;
    struct journal_plugin queue_plugin, placement_plugin;
};

/* As their namesakes in core/railsim.h. Each core begins a section of the journal. Take every
 * decision of a pass before the next pass. An event's size is filled in. */
enum rs_status logged_create(struct logged_core *logged, const struct rs_config *config);
enum rs_status logged_decide(struct logged_core *logged, int64_t now_us, int64_t *wake_us);
const struct rs_decision *logged_next_decision(struct logged_core *logged);
void logged_destroy(struct logged_core *logged);

/* For logged_apply alone, and never with NULL. */
void journal_note_event(struct journal *journal, int64_t now_us, const struct rs_event *event,
                        enum rs_status status);

/* Inlined, so that the event is built where the core reads it. */
static inline enum rs_status logged_apply(struct logged_core *logged, int64_t now_us,
                                          struct rs_event event)
{
    event.size = sizeof event;

    enum rs_status status = rs_apply(logged->core, now_us, &event);

    if (logged->journal)
        journal_note_event(logged->journal, now_us, &event, status);
    return status;
}

/* Notes hold what the core cannot know, for a journal that is read as a trace. They hold for the
 * section that they are in. */

/* The date of the core's time 0. It is what places the sections of a restarted driver. */
void journal_note_origin(struct journal *journal, int64_t origin_unix_us);
void journal_note_node(struct journal *journal, uint32_t node, const char *name);

/* All but `job` may be left 0. Texts are any bytes, in the syntax of sbatch's options. */
struct job_note {
    uint64_t job;
    const char *id; /* the same in every section; else the number `job` serves */
    const char *user, *account, *qos, *partition, *gpu_type;
    const char *constraint, *reservation, *node_list, *excluded_nodes, *dependency, *array;
    int64_t waited_us;             /* from its real submission until the core was told of it */
    int64_t ran_us;                /* of an adopted job, before its `started_us` */
    uint32_t gpu_thousandths, mps; /* what its shares are, in all, unless they are shards */

    /* What only a simulator knows. */
    bool limit_is_guess; /* the request's limit would not end the job */
    int64_t limit_us;    /* the one that would, if that is another */
    int64_t overrun_us;  /* allowed past that limit */
    bool in_team;
    bool has_work;
    int64_t work_us; /* its run time before the models add to it */
    const char *traffic;
};

/* Just before the job is submitted or adopted. */
void journal_note_job(struct journal *journal, const struct job_note *note);

#endif
