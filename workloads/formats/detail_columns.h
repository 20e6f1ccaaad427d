/* The columns of our own format that hold a job's details. */
#ifndef WORKLOADS_FORMATS_DETAIL_COLUMNS_H
#define WORKLOADS_FORMATS_DETAIL_COLUMNS_H

#include "workloads/formats/values.h"

/* From the row being read, for a job that has its submit time. */
bool detail_columns_read(struct values *values, struct job_description *description);

/* The cell of any optional field. It is empty if the job does not state it. */
void column_write(const struct workload *workload, const struct job_description *description,
                  enum field field, bool as_dates, FILE *out);

struct short_text instant_text(const struct workload *workload, int64_t time_us, bool as_date);

#endif
