/* The names of files. */
#ifndef INPUT_PATH_H
#define INPUT_PATH_H

#include <stdbool.h>

/* A path written inside `file` is relative to that file. The caller frees the result, which is
 * NULL when out of memory. */
char *path_beside(const char *file, const char *path);

/* What follows the last slash; it points into `path`. */
const char *path_base_name(const char *path);

/* A regular file, which unlike a pipe can be read twice. */
bool path_is_file(const char *path);
bool path_is_folder(const char *path);

#endif
