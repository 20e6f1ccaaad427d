/* Scenario files: YAML, in which nested maps stand for dotted keys. */
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

#include "input/yaml.h"
#include "tools/scenario/values.h"

enum { KEY_NAME_SIZE = 256 };

/* {submit: queued:ms, gpus: chips} becomes "submit=queued:ms,gpus=chips". */
static bool set_pairs(struct scenario *scenario, const struct key *key,
                      const struct yaml_value *map, struct error *error)
{
    struct value_text pairs = {""};

    for (const struct yaml_value *pair = map->items; pair < map->items + map->count; pair++) {
        size_t used = strlen(pairs.text);

        if (pair->kind != YAML_TEXT)
            return error_set(error, ERROR_INPUT, "%s.%s: give a single value", key->name,
                             pair->key);
        /* Text that is cut short here is too long for the key as well, and is refused. */
        (void)snprintf(pairs.text + used, sizeof pairs.text - used, "%s%s=%s", used ? "," : "",
                       pair->key, pair->text);
    }
    return scenario_set(scenario, key->name, pairs.text, error);
}

static bool set_path(struct scenario *scenario, const struct key *key, const char *written,
                     struct error *error)
{
    char *path = paths_resolve(key, written, scenario->file);
    bool ok = path ? scenario_set(scenario, key->name, path, error) : error_no_memory(error);

    free(path);
    return ok;
}

static bool set_entry(struct scenario *scenario, const struct key *key,
                      const struct yaml_value *entry, struct error *error)
{
    if (scenario->lines[key - keys] > 0)
        return error_set(error, ERROR_INPUT, "%s is set on line %" PRId64 " too; keep one",
                         key->name, scenario->lines[key - keys]);
    if (entry->kind == YAML_MAP && key->type == KEY_PAIRS && entry->count > 0)
        return set_pairs(scenario, key, entry, error);
    if (entry->kind != YAML_TEXT)
        return error_set(error, ERROR_INPUT, "%s: found a %s; give a single value", key->name,
                         entry->kind == YAML_LIST ? "list" : "map");
    if (value_is_path(key, entry->text))
        return set_path(scenario, key, entry->text, error);
    return scenario_set(scenario, key->name, entry->text, error);
}

static bool read_map(struct scenario *scenario, const char *group, const struct yaml_value *map,
                     struct error *error)
{
    for (size_t i = 0; i < map->count; i++) {
        const struct yaml_value *entry = &map->items[i];
        char name[KEY_NAME_SIZE];
        struct error cause;

        (void)snprintf(name, sizeof name, "%s%s%s", group, *group ? "." : "", entry->key);

        const struct key *key = key_find(name, &cause);
        if (!key && entry->kind == YAML_MAP && entry->count > 0) {
            if (!read_map(scenario, name, entry, error))
                return false;
        } else if (key && set_entry(scenario, key, entry, &cause)) {
            scenario->lines[key - keys] = entry->line;
        } else {
            error_at(error, entry->file, entry->line, "%s", cause.message);
            error->kind = cause.kind;
            return false;
        }
    }
    return true;
}

bool scenario_read_map(struct scenario *scenario, const struct yaml_value *map, struct error *error)
{
    scenario->file = map->file;
    memset(scenario->lines, 0, sizeof scenario->lines);
    return read_map(scenario, "", map, error);
}

static bool ends_with(const char *text, const char *end)
{
    return strlen(text) >= strlen(end) && strcmp(text + strlen(text) - strlen(end), end) == 0;
}

static bool is_named_like_a_trace(const char *path)
{
    return ends_with(path, ".csv") || ends_with(path, ".swf") || strstr(path, ".csv.") ||
           strstr(path, ".swf.");
}

static bool refuse_whole_file(const char *path, struct error *error)
{
    return error_at(error, path, 0,
                    "this is not a scenario, which has lines such as \"queue: easy\"; to replay a "
                    "trace, write --trace %s",
                    path);
}

/* An empty file is more often the remains of a failed command than a wish for the defaults. */
static bool read_root(struct scenario *scenario, const struct yaml_value *root, struct error *error)
{
    if (root->kind != YAML_MAP)
        return refuse_whole_file(scenario->file, error);
    if (root->count == 0)
        return error_at(error, scenario->file, 0,
                        "the scenario is empty; `railsim run --dry-run` prints one to start from");
    return read_map(scenario, "", root, error);
}

bool scenario_read_file(struct scenario *scenario, const char *path, struct error *error)
{
    struct yaml_value *root = yaml_load(path, NULL, error);

    if (!root)
        return is_named_like_a_trace(path) && refuse_whole_file(path, error);
    scenario->file = path;
    memset(scenario->lines, 0, sizeof scenario->lines);

    bool ok = read_root(scenario, root, error);
    yaml_destroy(root);
    return ok;
}
