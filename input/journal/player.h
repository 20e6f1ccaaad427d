/* Plays lines of a journal to a core. */
#ifndef INPUT_JOURNAL_PLAYER_H
#define INPUT_JOURNAL_PLAYER_H

#include "input/journal/entry.h"

struct plugin_loader {
    /* Checks the hash. The policy must outlive the core; NULL is a failure. */
    const struct rs_policy *(*load)(const void *context, const struct journal_plugin *plugin,
                                    struct error *error);
    const void *context;
};

struct player {
    struct logged_core logged;
    struct plugin_loader loader;
};

/* Replaces the core. A failure leaves the old one as it was, and names no place. */
bool player_configure(struct player *player, const struct entry *entry, struct error *error);

struct replay_totals {
    uint64_t sections, events, passes, decisions;
    uint64_t cut_sections;  /* whose driver did not stop in good order, or runs yet */
    uint64_t wakes_on_grid; /* of revision 0, which differ from today's and decide nothing */
    uint64_t torn_count;
    int64_t first_torn_line;

    /* The first difference. Either side may be NULL, for no decision. The caller releases them. */
    int64_t differing_line; /* 0 if none differs */
    json_t *recorded, *replayed;
    bool other_revision; /* of the rules wrote the last section played */
};

/* Gives each section to a fresh core, up to the first difference, which is no failure. */
bool journal_replay(const char *path, struct plugin_loader loader, struct replay_totals *totals,
                    struct error *error);

#endif
