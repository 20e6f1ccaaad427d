#include "input/path.h"

#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

char *path_beside(const char *file, const char *path)
{
    size_t folder = path[0] == '/' ? 0 : (size_t)(path_base_name(file) - file);
    size_t size = folder + strlen(path) + 1;
    char *joined = malloc(size);

    if (joined)
        (void)snprintf(joined, size, "%.*s%s", (int)folder, file, path);
    return joined;
}

const char *path_base_name(const char *path)
{
    const char *slash = strrchr(path, '/');

    return slash ? slash + 1 : path;
}

bool path_is_file(const char *path)
{
    struct stat status;

    return stat(path, &status) == 0 && S_ISREG(status.st_mode);
}

bool path_is_folder(const char *path)
{
    struct stat status;

    return stat(path, &status) == 0 && S_ISDIR(status.st_mode);
}

char *absolute_path(const char *path)
{
    const char *file_name = path_base_name(path);
    char written[PATH_MAX + 1];
    char folder[PATH_MAX];

    (void)snprintf(written, sizeof written, "%.*s.", (int)(file_name - path), path);
    if (!realpath(written, folder)) {
        if (*path == '/' || !getcwd(folder, sizeof folder))
            return strdup(path);
        file_name = path;
    }

    size_t size = strlen(folder) + strlen(file_name) + sizeof "/";
    char *absolute = malloc(size);
    if (absolute)
        (void)snprintf(absolute, size, "%s/%s", strcmp(folder, "/") == 0 ? "" : folder, file_name);
    return absolute;
}

bool is_same_file(const char *path, const char *other_path)
{
    struct stat file, other_file;

    if (stat(path, &file) == 0 && stat(other_path, &other_file) == 0)
        return file.st_dev == other_file.st_dev && file.st_ino == other_file.st_ino;

    char *one = absolute_path(path), *other = absolute_path(other_path);
    bool same = one && other ? strcmp(one, other) == 0 : strcmp(path, other_path) == 0;

    free(one);
    free(other);
    return same;
}

bool file_begins_with(const char *path, const char *text)
{
    FILE *file = path_is_file(path) ? fopen(path, "rb") : NULL;

    if (!file)
        return false;
    while (*text && getc(file) == (unsigned char)*text)
        text++;
    fclose(file);
    return !*text;
}

bool is_database(const char *path)
{
    return file_begins_with(path, "SQLite format 3");
}
