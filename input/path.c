#include "input/path.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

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
