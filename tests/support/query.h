/* Looking into a results database. Any failure fails the test. */
#ifndef TESTS_SUPPORT_QUERY_H
#define TESTS_SUPPORT_QUERY_H

/* The rows as text, with '|' between columns and '\n' between rows. NULL is empty. */
const char *database_text(const char *path, const char *sql);
double database_number(const char *path, const char *sql);
/* Of the run that was stored last. */
double latest_metric(const char *path, const char *name);

#endif
