#include "input/json_list.h"

#include <stdlib.h>
#include <string.h>

#include "input/cell.h"

struct cursor {
    const char *path, *at, *end;
    int64_t line;
};

/* Passes that many bytes, and the white space after them. */
static void advance(struct cursor *cursor, size_t bytes)
{
    for (bytes += strspn(cursor->at + bytes, " \t\n"); bytes; bytes--)
        cursor->line += *cursor->at++ == '\n' && cursor->at != cursor->end;
}

static bool accept(struct cursor *cursor, char mark)
{
    if (*cursor->at != mark)
        return false;
    advance(cursor, 1);
    return true;
}

bool json_trim_strings(json_t *value, struct error *error)
{
    if (json_is_string(value)) {
        struct cell cell = cell_trimmed(json_string_value(value), json_string_length(value));

        return cell.length == json_string_length(value) ||
               json_string_setn_nocheck(value, cell.text, cell.length) == 0 ||
               error_no_memory(error);
    }
    for (size_t i = 0; i < json_array_size(value); i++)
        if (!json_trim_strings(json_array_get(value, i), error))
            return false;
    for (void *at = json_object_iter(value); at; at = json_object_iter_next(value, at))
        if (!json_trim_strings(json_object_iter_value(at), error))
            return false;
    return true;
}

static bool read_item(struct cursor *cursor, json_visitor *visit, void *context,
                      struct error *error)
{
    json_error_t problem;
    json_t *item =
        json_loadb(cursor->at, (size_t)(cursor->end - cursor->at),
                   JSON_DISABLE_EOF_CHECK | JSON_REJECT_DUPLICATES | JSON_DECODE_ANY, &problem);

    if (!item)
        return error_at(error, cursor->path, cursor->line + problem.line - 1,
                        "this is not JSON: %s", problem.text);
    bool visited = json_trim_strings(item, error) && visit(context, item, cursor->line, error);
    json_decref(item);
    if (!visited)
        return error_locate(error, cursor->path, cursor->line);
    advance(cursor, (size_t)problem.position);
    return true;
}

static bool read_list(struct cursor *cursor, json_visitor *visit, void *context,
                      struct error *error)
{
    advance(cursor, 0);
    if (!accept(cursor, '['))
        return error_at(error, cursor->path, cursor->line, "expected a JSON list, opened by [");
    for (bool more = *cursor->at != ']'; more; more = accept(cursor, ','))
        if (!read_item(cursor, visit, context, error))
            return false;
    if (!accept(cursor, ']'))
        return error_at(error, cursor->path, cursor->line,
                        "expected a comma or ]; is the file cut short?");
    return cursor->at == cursor->end ||
           error_at(error, cursor->path, cursor->line, "text follows the list; remove it");
}

bool json_list_read(const char *path, json_visitor *visit, void *context,
                    struct fingerprint *fingerprint, struct error *error)
{
    char *text = source_read_all(path, fingerprint, error);
    bool read = text && read_list(&(struct cursor){path, text, text + strlen(text), 1}, visit,
                                  context, error);

    free(text);
    return read;
}
