/* Building JSON without a check at every step. NULL means out of memory, and is passed on. */
#ifndef INPUT_JSON_BUILD_H
#define INPUT_JSON_BUILD_H

#include <jansson.h>

/* Each takes both references. */
json_t *with_item(json_t *array, json_t *item);
json_t *with_member(json_t *object, const char *key, json_t *value);

/* JSON is UTF-8, and users' text need not be: each stray byte becomes U+FFFD. */
json_t *text_as_json(const char *text);

#endif
