#include "workloads/faults/kind.h"

#include <string.h>
#include <sys/stat.h>

#include "input/csv.h"
#include "input/path.h"

static enum file_kind kind_of_line(const char *path, const char *text)
{
    const char *name = path_base_name(path);
    const char *past_key = text + strspn(text, "abcdefghijklmnopqrstuvwxyz_\"'");

    if (*text == '[')
        return FILE_JSON_LOG;
    if (strstr(name, ".csv") || strstr(name, ".tsv"))
        return FILE_CSV_LOG;
    if (strchr("{-%", *text) || past_key[strspn(past_key, " ")] == ':')
        return FILE_YAML;
    return !strchr(text, ':') && strpbrk(text, CSV_DELIMITERS) ? FILE_CSV_LOG : FILE_SCRIPT;
}

static bool sniff(struct source *source, const char *path, enum file_kind *kind,
                  struct error *error)
{
    for (struct line line; source_next(source, &line, error);) {
        if (!line.text)
            return error_at(error, path, 0,
                            "the file is empty; for a run without faults use --failures off");
        const char *text = line.text + strspn(line.text, " \t");
        if (*text && *text != '#') {
            *kind = kind_of_line(path, text);
            return true;
        }
    }
    return false;
}

bool file_kind_of(const char *path, enum file_kind *kind, struct error *error)
{
    struct stat status;

    if (!strcmp(path, "-") ||
        (stat(path, &status) == 0 && !S_ISREG(status.st_mode) && !S_ISDIR(status.st_mode)))
        return error_at(error, path, 0, "faults cannot come from a pipe; save them to a file");
    struct source *source = source_open(path, error);
    if (!source)
        return false;
    bool known = sniff(source, path, kind, error);
    source_close(source);
    return known;
}
