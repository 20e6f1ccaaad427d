#include "tools/whole_file.h"

#include <errno.h>
#include <string.h>
#include <unistd.h>

static bool cannot_write(const struct whole_file *file, struct error *error)
{
    return error_set(error, ERROR_ENVIRONMENT, "cannot write %s: %s", file->path, strerror(errno));
}

bool whole_file_open(struct whole_file *file, const char *path, struct error *error)
{
    int descriptor = replacement_open(&file->replacement, path);

    file->path = path;
    file->stream = descriptor >= 0 ? fdopen(descriptor, "wb") : NULL;
    if (descriptor >= 0 && !file->stream) {
        close(descriptor);
        replacement_finish(&file->replacement, false);
    }
    return file->stream || cannot_write(file, error);
}

static bool close_file(struct whole_file *file, bool whole)
{
    bool closed = fclose(file->stream) == 0;

    file->stream = NULL;
    return replacement_finish(&file->replacement, whole && closed);
}

bool whole_file_finish(struct whole_file *file, struct error *error)
{
    return close_file(file, !ferror(file->stream)) || cannot_write(file, error);
}

void whole_file_abandon(struct whole_file *file)
{
    if (file->stream)
        close_file(file, false);
}

bool whole_file_write(const char *path, const char *bytes, size_t length, struct error *error)
{
    struct whole_file file;

    if (!whole_file_open(&file, path, error))
        return false;
    (void)fwrite(bytes, 1, length, file.stream);
    return whole_file_finish(&file, error);
}
