/* The paths that users give, and what they lead to. */
#ifndef INPUT_PATHS_H
#define INPUT_PATHS_H

#include <stdbool.h>

/* The last part of a path. */
const char *file_name_of(const char *path);

/* Resolves the folder alone: the file need not exist yet, and keeps its name if it is a link. The
 * caller frees the result, which is NULL when out of memory. */
char *absolute_path(const char *path);

/* Whether they lead to one file, or will once it is made. */
bool is_same_file(const char *path, const char *other_path);

/* False of all but a plain file, since reading a pipe would use it up. */
bool file_begins_with(const char *path, const char *text);

/* Whether it is a file of SQLite's, which no report may replace. */
bool is_database(const char *path);

#endif
