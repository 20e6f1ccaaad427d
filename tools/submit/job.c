#include "tools/submit/job.h"

#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "core/array.h"
#include "input/path.h"
#include "input/slurm_span.h"
#include "input/units.h"
#include "input/yaml_fields.h"
#include "topologies/cluster.h"

#define LOWER "abcdefghijklmnopqrstuvwxyz"
#define UPPER "ABCDEFGHIJKLMNOPQRSTUVWXYZ"
#define DIGITS "0123456789"

enum { MAX_REPLICAS = 100000, MAX_GROUP_NAME = 40, MAX_AMOUNT = 1 << 24 };

const char *const TASK_RULE_NAMES[TASK_RULES] = {"per_node", "per_gpu"};

const struct yaml_value *job_file_place(const struct yaml_value *map, const char *key)
{
    const struct yaml_value *value = yaml_get(map, key);

    return value ? value : map;
}

static bool is_made_of(const char *text, const char *characters)
{
    return text[strspn(text, characters)] == '\0';
}

static bool is_identifier(const char *text, const char *characters)
{
    return *text && !strchr(DIGITS, *text) && is_made_of(text, characters);
}

static bool get_switch(const struct yaml_value *map, const char *key, bool *on, struct error *error)
{
    const char *text = NULL;

    return yaml_get_text(map, key, &text, error) &&
           (!text || parse_switch(text, on) ||
            yaml_refuse(yaml_get(map, key), error, "found \"%.80s\"; write true or false", text));
}

static bool expect_texts(const struct yaml_value *value, enum yaml_kind kind, struct error *error)
{
    if (!yaml_expect(value, kind, error))
        return false;
    for (size_t i = 0; i < value->count; i++)
        if (value->items[i].kind != YAML_TEXT)
            return yaml_expect(&value->items[i], YAML_TEXT, error);
    return true;
}

/* The keys that the job sets for all of its groups, and that each may set for itself. */
static bool read_placement(const struct yaml_value *map, struct job_group *group,
                           struct error *error)
{
    if (!yaml_get_text(map, "partition", &group->partition, error) ||
        !yaml_get_text(map, "gpu_type", &group->gpu_type, error) ||
        !yaml_get_count(map, "segment", 0, CLUSTER_MAX_NODES, &group->segment, error))
        return false;
    if (group->gpu_type && !is_made_of(group->gpu_type, LOWER UPPER DIGITS "_-.+"))
        return yaml_refuse(job_file_place(map, "gpu_type"), error,
                           "\"%.80s\" is not a type of GPU; write its name alone, such as h100",
                           group->gpu_type);
    return true;
}

static bool read_amounts(const struct yaml_value *map, struct job_group *group, struct error *error)
{
    if (!yaml_get_count(map, "replicas", 1, MAX_REPLICAS, &group->replicas, error) ||
        !yaml_get_count(map, "gpus", 0, MAX_AMOUNT, &group->gpus, error) ||
        !yaml_get_count(map, "cpus", 1, MAX_AMOUNT, &group->cpus, error) ||
        !yaml_get_memory_mib(map, "memory", &group->memory_mib, error) ||
        !yaml_get_count(map, "gpus_per_node", 1, CLUSTER_MAX_NODE_GPUS, &group->gpus_per_node,
                        error) ||
        !yaml_get_choice(map, "tasks", TASK_RULE_NAMES, TASK_RULES, &group->task_rule, error))
        return false;
    if (yaml_get(map, "memory") && (!group->memory_mib || group->memory_mib > UINT32_MAX))
        return yaml_refuse(yaml_get(map, "memory"), error,
                           "\"%.80s\" is out of range; write what a replica needs, such as 64GiB",
                           yaml_get(map, "memory")->text);
    if (group->gpus)
        return true;
    if (group->gpus_per_node || group->task_rule == TASK_PER_GPU || yaml_get(map, "gpu_type"))
        return yaml_refuse(map, error, "%s has settings for GPUs, but no GPUs; add \"gpus: N\"",
                           group->name);
    group->gpu_type = NULL;
    if (!yaml_get(map, "segment"))
        group->segment = 0;
    return true;
}

static bool read_group_name(const struct job_file *job, struct job_group *group,
                            struct error *error)
{
    const struct yaml_value *place = job_file_place(group->source, "name");

    if (!yaml_get_text(group->source, "name", &group->name, error))
        return false;
    if (!group->name)
        return yaml_refuse(place, error, "this group has no name; add one, as \"name: workers\"");
    if (!is_identifier(group->name, LOWER DIGITS "_") || strlen(group->name) > MAX_GROUP_NAME)
        return yaml_refuse(place, error,
                           "\"%.80s\" cannot be part of a variable's name; write up to %d small "
                           "letters, digits and _, with no digit first",
                           group->name, MAX_GROUP_NAME);
    for (const struct job_group *other = job->groups; other < group; other++)
        if (strcmp(other->name, group->name) == 0)
            return yaml_refuse(place, error, "two groups are called %s; rename one", group->name);
    return true;
}

static bool read_command(const struct job_file *job, struct job_group *group, struct error *error)
{
    const struct yaml_value *command = group->command = yaml_get(group->source, "command");

    if (!command)
        return (*job->script && !group->array) ||
               yaml_refuse(group->source, error, "%s has nothing to run; give it a command%s",
                           group->name, group->array ? "" : ", or the job a script");
    if (command->kind != YAML_LIST)
        return yaml_expect(command, YAML_TEXT, error);
    if (!expect_texts(command, YAML_LIST, error))
        return false;
    return (command->count && *command->items->text && *command->items->text != '-' &&
            strcmp(command->items->text, ":") != 0) ||
           yaml_refuse(command, error, "no program is named; write [PROGRAM, ARGUMENT, ...]");
}

static bool read_group(const struct job_file *job, struct job_group *group, struct error *error)
{
    static const char *const KEYS[] = {
        "array",  "background", "command",   "cpus",     "gpu_type", "gpus",  "gpus_per_node",
        "memory", "name",       "partition", "replicas", "segment",  "tasks",
    };
    const struct yaml_value *map = group->source;

    if (!yaml_check_keys(map, KEYS, LENGTH_OF(KEYS), error) ||
        !read_group_name(job, group, error) || !read_placement(map, group, error) ||
        !read_amounts(map, group, error) || !get_switch(map, "array", &group->array, error) ||
        !get_switch(map, "background", &group->background, error))
        return false;
    if (group->array && group->background)
        return yaml_refuse(yaml_get(map, "background"), error,
                           "no job waits for an array in any case; leave this out");
    return read_command(job, group, error);
}

static bool check_ending(const struct job_file *job, struct error *error)
{
    const struct yaml_value *groups = yaml_get(job->root, "groups");
    bool allocates = false, ends = *job->script;

    for (const struct job_group *group = job->groups; group < job->groups + job->group_count;
         group++) {
        allocates |= !group->array;
        ends |= !group->array && !group->background;
    }
    if (!allocates && *job->script)
        return yaml_refuse(groups, error,
                           "all are arrays, so the script has nowhere to run; add a group for it");
    return !allocates || ends ||
           yaml_refuse(groups, error,
                       "all are in the background, so the job would end at once; take "
                       "\"background\" from one, or add a script");
}

/* sbatch would take these from the environment, where the check could not see them. */
static const char *sbatch_default(const char *variable)
{
    const char *value = getenv(variable);

    return value && *value ? value : NULL;
}

static bool read_groups(struct job_file *job, struct error *error)
{
    const struct yaml_value *groups = yaml_get(job->root, "groups");
    struct job_group shared = {.replicas = 1, .partition = sbatch_default("SBATCH_PARTITION")};

    if (groups && !yaml_expect(groups, YAML_LIST, error))
        return false;
    if (!groups || !groups->count || groups->count > JOB_MAX_GROUPS)
        return yaml_refuse(job_file_place(job->root, "groups"), error,
                           "a job needs 1 to %d groups, as in \"groups: [{name: train, gpus: 8, "
                           "command: ./train}]\"",
                           JOB_MAX_GROUPS);
    if (!read_placement(job->root, &shared, error))
        return false;
    for (; job->group_count < groups->count; job->group_count++) {
        shared.source = &groups->items[job->group_count];
        job->groups[job->group_count] = shared;
        if (!read_group(job, &job->groups[job->group_count], error))
            return false;
    }
    return check_ending(job, error);
}

static bool read_limit(struct job_file *job, struct error *error)
{
    const struct yaml_value *time = yaml_get(job->root, "time");
    int64_t limit_us = 0;
    double number;

    if (!time)
        return true;
    if (!yaml_expect(time, YAML_TEXT, error))
        return false;
    if (parse_number(time->text, &number))
        return yaml_refuse(time, error, "\"%.20s\" has no unit; write it as 90min, 4h or 2d",
                           time->text);
    if (!(parse_slurm_span_us(time->text, &limit_us) || parse_duration_us(time->text, &limit_us)) ||
        limit_us <= 0 || limit_us > TIME_MAX_US)
        return yaml_refuse(time, error,
                           "\"%.80s\" is not a time limit; write it as 90min, 4h or 2-12:00:00",
                           time->text);
    job->limit_min = (limit_us + MINUTE_US - 1) / MINUTE_US;
    return true;
}

static int by_key(const void *a, const void *b)
{
    return strcmp(((const struct yaml_value *)a)->key, ((const struct yaml_value *)b)->key);
}

static bool read_environment(struct job_file *job, struct error *error)
{
    const struct yaml_value *map = job->environment = yaml_get(job->root, "environment");

    if (!map)
        return true;
    if (!expect_texts(map, YAML_MAP, error))
        return false;
    for (size_t i = 0; i < map->count; i++)
        if (!is_identifier(map->items[i].key, LOWER UPPER DIGITS "_"))
            return yaml_refuse(&map->items[i], error,
                               "this is not a variable's name; write letters, digits and _");
    if (map->count)
        qsort(map->items, map->count, sizeof *map->items, by_key);
    return true;
}

/* Keeps "..", whose meaning depends on links that only the cluster may have. */
static bool join_path(const char *base, const char *path, char *joined)
{
    size_t used = *path == '/' || strcmp(base, "/") == 0 ? 0 : strlen(base);

    memmove(joined, base, used);
    for (size_t length; *path; path += length + (path[length] == '/')) {
        length = strcspn(path, "/");
        if (length == 0 || (length == 1 && *path == '.'))
            continue;
        if (used + length + 2 > PATH_MAX)
            return false;
        joined[used++] = '/';
        memcpy(joined + used, path, length);
        used += length;
    }
    if (used == 0)
        joined[used++] = '/';
    joined[used] = '\0';
    return true;
}

static bool get_path(const struct yaml_value *map, const char *key, const char *path,
                     const char *base, char *resolved, struct error *error)
{
    if (!yaml_get_text(map, key, &path, error))
        return false;
    if (path && (*path == '~' || *path == '$'))
        return yaml_refuse(yaml_get(map, key), error,
                           "\"%.80s\" would not be expanded; write the path in full", path);
    return !path || join_path(base, path, resolved) ||
           yaml_refuse(job_file_place(map, key), error, "the path is too long; shorten it");
}

static bool read_paths(const char *path, struct job_file *job, struct error *error)
{
    char folder[PATH_MAX];

    /* A job from a pipe has no folder of its own. */
    if (path_is_file(path) && realpath(path, folder))
        *strrchr(folder, '/') = '\0';
    else if (!realpath(".", folder))
        return error_at(error, path, 0, "cannot find its folder: %s", strerror(errno));
    if (!get_path(job->root, "workdir", ".", folder, job->workdir, error) ||
        !get_path(job->root, "logs", "logs", job->workdir, job->logs, error) ||
        !get_path(job->root, "script", NULL, job->workdir, job->script, error))
        return false;
    return !strchr(job->logs, '\\') ||
           yaml_refuse(job_file_place(job->root, "logs"), error,
                       "Slurm cannot write logs to %.200s, since it drops backslashes; set "
                       "\"logs\" to a path with none",
                       job->logs);
}

bool job_file_read(const char *path, struct job_file *job, struct error *error)
{
    static const char *const KEYS[] = {
        "account",   "comment", "environment",    "gpu_type", "groups",  "logs", "name",
        "partition", "qos",     "sbatch_options", "script",   "segment", "time", "workdir",
    };
    const struct yaml_value *root = job->root = yaml_load(path, NULL, error);

    job->account = sbatch_default("SBATCH_ACCOUNT");
    job->qos = sbatch_default("SBATCH_QOS");
    if (!root || !yaml_check_keys(root, KEYS, LENGTH_OF(KEYS), error) ||
        !read_paths(path, job, error) || !read_groups(job, error))
        return false;
    job->name = job->groups->name;
    job->sbatch_options = yaml_get(root, "sbatch_options");
    return yaml_get_text(root, "name", &job->name, error) &&
           yaml_get_text(root, "account", &job->account, error) &&
           yaml_get_text(root, "qos", &job->qos, error) &&
           yaml_get_text(root, "comment", &job->comment, error) && read_limit(job, error) &&
           read_environment(job, error) &&
           (!job->sbatch_options || expect_texts(job->sbatch_options, YAML_LIST, error));
}

static void warn_of_directives(const char *script)
{
    char start[4096] = "";
    FILE *file = fopen(script, "r");

    if (!file)
        return;
    if (fread(start, 1, sizeof start - 1, file) && strstr(start, "\n#SBATCH"))
        fprintf(stderr,
                "railsim: warning: the #SBATCH lines of %s have no effect; move them to the job\n",
                script);
    (void)fclose(file);
}

bool job_file_check_paths(const struct job_file *job, struct error *error)
{
    const struct yaml_value *script = yaml_get(job->root, "script");

    if (!path_is_folder(job->workdir))
        return yaml_refuse(job_file_place(job->root, "workdir"), error,
                           "there is no folder %.400s; make it, or name another", job->workdir);
    if (!script)
        return true;
    if (!path_is_file(job->script))
        return yaml_refuse(script, error,
                           "there is no file %.400s; a relative path starts at the work directory",
                           job->script);
    warn_of_directives(job->script);
    return access(job->script, X_OK) == 0 ||
           yaml_refuse(script, error, "%.400s is not executable; run chmod +x on it", job->script);
}

void job_file_clear(struct job_file *job)
{
    yaml_destroy(job->root);
}
