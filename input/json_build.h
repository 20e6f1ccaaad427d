/* Building JSON without a check at every step. */
#ifndef RESULTS_JSON_BUILD_H
#define RESULTS_JSON_BUILD_H

#include <jansson.h>

/* Takes both references, and passes on NULL, which means out of memory. */
static inline json_t *with_item(json_t *array, json_t *item)
{
    if (json_array_append_new(array, item) == 0)
        return array;
    json_decref(array);
    return NULL;
}

#endif
