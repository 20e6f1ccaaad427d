#include "input/replacement.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

/* Process ids repeat between containers, and a killed writer leaves its draft. */
static int open_draft(struct replacement *replacement, mode_t mode)
{
    for (long number = getpid();; number++) {
        (void)snprintf(replacement->draft, sizeof replacement->draft, "%.*s.%ld.part", PATH_MAX,
                       replacement->target, number);

        int descriptor = open(replacement->draft, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, mode);

        if (descriptor >= 0 || errno != EEXIST)
            return descriptor;
    }
}

int replacement_open(struct replacement *replacement, const char *path)
{
    struct stat old;
    bool exists = stat(path, &old) == 0;

    replacement->draft[0] = '\0';
    /* /dev/stdout can lead to a file that has no name, and so no place to put another in. */
    if (exists && (!S_ISREG(old.st_mode) || old.st_nlink == 0))
        return open(path, O_WRONLY | O_CLOEXEC | (S_ISREG(old.st_mode) ? O_APPEND : 0));
    if (exists && access(path, W_OK) != 0)
        return -1;
    if (!realpath(path, replacement->target))
        (void)snprintf(replacement->target, sizeof replacement->target, "%s", path);
    return open_draft(replacement, exists ? old.st_mode & 0777 : 0666);
}

bool replacement_finish(const struct replacement *replacement, bool whole)
{
    if (!replacement->draft[0])
        return whole;
    if (whole && rename(replacement->draft, replacement->target) == 0)
        return true;

    int cause = errno;

    unlink(replacement->draft);
    errno = cause;
    return false;
}
