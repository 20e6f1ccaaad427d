/* Typed values from a YAML tree. Every failure reads "file:line: key: what is wrong; remedy". */
#ifndef INPUT_YAML_FIELDS_H
#define INPUT_YAML_FIELDS_H

#include "input/yaml.h"

/* Blames a value. Returns false. */
bool yaml_refuse(const struct yaml_value *value, struct error *error, const char *format, ...)
    PRINTF_LIKE(3, 4);

/* Places at a value the bad input that code with no notion of files has reported. Returns false. */
bool yaml_locate(const struct yaml_value *value, struct error *error);

/* Fails unless the value is of this kind. Text must not be empty. */
bool yaml_expect(const struct yaml_value *value, enum yaml_kind kind, struct error *error);

/* Fails unless the value is a map with no other keys than these. */
bool yaml_check_keys(const struct yaml_value *map, const char *const *keys, size_t key_count,
                     struct error *error);

/* Each of these reads one key of a map. An absent key succeeds and leaves the result as it was, so
 * the caller sets the default first. Text lives as long as the tree. */
bool yaml_get_text(const struct yaml_value *map, const char *key, const char **text,
                   struct error *error);
bool yaml_get_count(const struct yaml_value *map, const char *key, uint64_t min, uint64_t max,
                    uint64_t *count, struct error *error);
bool yaml_get_memory_mib(const struct yaml_value *map, const char *key, uint64_t *memory_mib,
                         struct error *error);
bool yaml_get_choice(const struct yaml_value *map, const char *key, const char *const *choices,
                     size_t choice_count, size_t *index, struct error *error);

#endif
