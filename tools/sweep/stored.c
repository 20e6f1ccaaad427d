#include "tools/sweep/stored.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

#include "tools/scenario/keys.h"

bool stored_list(struct stored *stored, const int64_t *run_ids, size_t count, struct error *error)
{
    struct names seen = {0};

    *stored = (struct stored){.texts = calloc(count, sizeof *stored->texts),
                              .ids = calloc(count, sizeof *stored->ids)};

    bool ok = stored->texts && stored->ids;
    for (size_t i = 0; ok && i < count; i++) {
        char *text = stored->texts[i].text;
        uint32_t number;

        snprintf(text, sizeof stored->texts[i].text, "%" PRId64, run_ids[i]);
        ok = run_ids[i] == 0 || names_add(&seen, text, strlen(text), &number);
        if (seen.count > stored->count)
            stored->ids[stored->count++] = text;
    }
    names_clear(&seen);
    return ok || error_no_memory(error);
}

bool stored_load(struct stored *stored, const char *database_path, struct error *error)
{
    struct selection selection = {.words = stored->ids,
                                  .word_count = stored->count,
                                  .most = SIZE_MAX,
                                  .is_default = setting_is_default};

    return comparison_select(&stored->comparison, database_path, &selection, error) &&
           groups_form(&stored->groups, &stored->comparison, error);
}

void stored_clear(struct stored *stored)
{
    groups_release(&stored->groups);
    comparison_clear(&stored->comparison);
    free(stored->texts);
    free(stored->ids);
}
