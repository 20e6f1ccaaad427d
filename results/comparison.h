/* Stored runs side by side. */
#ifndef RESULTS_COMPARISON_H
#define RESULTS_COMPARISON_H

#include <stddef.h>
#include <stdio.h>

#include "input/error.h"
#include "input/names.h"

#define COMPARISON_RUNS_ACROSS 6 /* in a table; more go below */

struct cell {
    char *text; /* NULL where the run has no such key */
    double number;
};

/* One value for each key and run. Keys are numbered from 1. */
struct sheet {
    struct names keys;
    size_t run_count;
    struct cell *cells;
    size_t capacity;
};

enum sheet_kind {
    SHEET_IDENTITY, /* name, digest, version and model */
    SHEET_SETTINGS,
    SHEET_INPUTS, /* the hash of each role */
    SHEET_METRICS,
    SHEET_WARNINGS, /* each is a key: what the model left out of the site or of the jobs */
    SHEET_COUNT,
};

/* Whether a scenario that does not give the key has that value. */
typedef bool default_test(const char *key, const char *value);

struct comparison {
    int64_t *run_ids;
    size_t run_count, run_capacity;
    size_t runs_left_out; /* older ones, when none were asked for */
    struct sheet sheets[SHEET_COUNT];
    default_test *is_default;
};

struct selection {
    const char *const *words; /* ids, and names, each of which means all the runs that bear it */
    size_t word_count;        /* 0: the latest `most` */
    const char *const *conditions; /* KEY=VALUE, all of which must hold */
    size_t condition_count;
    size_t most;
    default_test *is_default; /* for groups_form */
    bool brief; /* leaves out the metrics by account and by month, which are most of them */
};

/* The caller clears the comparison, whether or not these succeed. */
bool comparison_select(struct comparison *comparison, const char *database_path,
                       const struct selection *selection, struct error *error);
bool comparison_load(struct comparison *comparison, const char *database_path,
                     const char *const *words, size_t word_count, size_t most, struct error *error);
void comparison_clear(struct comparison *comparison);

/* Key 0, which names_find gives for one that no run has, yields an empty cell. */
const struct cell *sheet_cell(const struct sheet *sheet, uint32_t key, size_t run);
bool sheet_differs(const struct sheet *sheet, uint32_t key);
bool sheet_agrees(const struct sheet *sheet, uint32_t key, size_t run, size_t other_run);

/* By the key's name. The text is NULL where the run has none. */
const char *comparison_text(const struct comparison *comparison, enum sheet_kind kind,
                            const char *key, size_t run);
bool comparison_agree(const struct comparison *comparison, enum sheet_kind kind, const char *key,
                      size_t run, size_t other_run);

struct metric_choice {
    char name[64];
};

/* `metric`, unless some run lacks it and has the one that comes nearest: that of the whole run for
 * one of the steady window, or that of the first wait for one of all queueing. */
struct metric_choice comparison_common_metric(const struct comparison *comparison,
                                              const char *metric);

/* The name that the user gave the run, without what a sweep added to it; empty if there is none. */
struct given_name {
    char text[256];
};

struct given_name comparison_given_name(const struct comparison *comparison, size_t run);

/* Whether a user who writes `wanted` means the stored value, which may be NULL: 1.50 means 1.5,
 * 60min means 1h, and a file's name means its path. */
bool setting_matches(const char *stored, const char *wanted);

/* The settings that differ and the main metrics, a column a run, within 100 characters. */
void comparison_print_table(FILE *out, const struct comparison *comparison);
/* Every setting and metric, a row a run, so that a script's columns do not depend on the runs. */
void comparison_print_csv(FILE *out, const struct comparison *comparison);

#endif
