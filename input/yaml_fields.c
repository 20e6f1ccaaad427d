#include "input/yaml_fields.h"

#include <inttypes.h>
#include <stdarg.h>
#include <stdio.h>
#include <string.h>
#include <strings.h>

#include "input/spelling.h"
#include "input/units.h"

bool yaml_refuse(const struct yaml_value *value, struct error *error, const char *format, ...)
{
    char message[sizeof error->message];
    va_list arguments;

    va_start(arguments, format);
    (void)vsnprintf(message, sizeof message, format, arguments);
    va_end(arguments);
    if (!value->key)
        return error_at(error, value->file, value->line, "%s", message);
    return error_at(error, value->file, value->line, "%.80s: %s", value->key, message);
}

bool yaml_locate(const struct yaml_value *value, struct error *error)
{
    if (error->kind != ERROR_INPUT)
        return false;
    return yaml_refuse(value, error, "%s", error->message);
}

bool yaml_expect(const struct yaml_value *value, enum yaml_kind kind, struct error *error)
{
    static const char *const KINDS[] = {
        [YAML_TEXT] = "a single value",
        [YAML_LIST] = "a list (\"- item\" lines)",
        [YAML_MAP] = "a map (\"key: value\" lines)",
    };

    if (value->kind == YAML_TEXT && value->text[0] == '\0')
        return yaml_refuse(value, error, "nothing is given; write %s", KINDS[kind]);
    if (value->kind == kind)
        return true;
    if (value->kind == YAML_TEXT)
        return yaml_refuse(value, error, "found \"%.80s\"; write %s", value->text, KINDS[kind]);
    return yaml_refuse(value, error, "found %s; write %s", KINDS[value->kind], KINDS[kind]);
}

/* `word_count` if it is absent. */
static size_t index_of(const char *word, const char *const *words, size_t word_count)
{
    size_t index = 0;

    while (index < word_count && strcmp(words[index], word) != 0)
        index++;
    return index;
}

bool yaml_check_keys(const struct yaml_value *map, const char *const *keys, size_t key_count,
                     struct error *error)
{
    if (!yaml_expect(map, YAML_MAP, error))
        return false;
    for (size_t i = 0; i < map->count; i++) {
        const struct yaml_value *entry = &map->items[i];

        if (index_of(entry->key, keys, key_count) == key_count)
            return error_at(error, entry->file, entry->line, "unknown key \"%.80s\"; %s",
                            entry->key, spelling_advice(entry->key, keys, key_count).text);
    }
    return true;
}

bool yaml_get_text(const struct yaml_value *map, const char *key, const char **text,
                   struct error *error)
{
    const struct yaml_value *value = yaml_get(map, key);

    if (!value)
        return true;
    if (!yaml_expect(value, YAML_TEXT, error))
        return false;
    *text = value->text;
    return true;
}

bool yaml_get_count(const struct yaml_value *map, const char *key, uint64_t min, uint64_t max,
                    uint64_t *count, struct error *error)
{
    const char *text = NULL;

    if (!yaml_get_text(map, key, &text, error))
        return false;
    if (!text || (parse_count(text, max, count) && *count >= min))
        return true;
    return yaml_refuse(yaml_get(map, key), error,
                       "\"%.80s\" is not a whole number from %" PRIu64 " to %" PRIu64, text, min,
                       max);
}

bool yaml_get_memory_mib(const struct yaml_value *map, const char *key, uint64_t *memory_mib,
                         struct error *error)
{
    const char *text = NULL;

    if (!yaml_get_text(map, key, &text, error))
        return false;
    return !text || parse_memory_mib(text, memory_mib) ||
           yaml_refuse(yaml_get(map, key), error,
                       "\"%.80s\" is not an amount of memory; write it as 512GiB or 2TiB", text);
}

bool yaml_get_choice(const struct yaml_value *map, const char *key, const char *const *choices,
                     size_t choice_count, size_t *index, struct error *error)
{
    const char *text = NULL;

    if (!yaml_get_text(map, key, &text, error))
        return false;
    if (!text)
        return true;
    /* Choices that a user has named may differ in case alone. */
    *index = index_of(text, choices, choice_count);
    for (size_t i = 0; *index == choice_count && i < choice_count; i++)
        if (strcasecmp(text, choices[i]) == 0)
            *index = i;
    return *index < choice_count ||
           yaml_refuse(yaml_get(map, key), error, "\"%.80s\" is unknown; %s", text,
                       spelling_advice(text, choices, choice_count).text);
}
