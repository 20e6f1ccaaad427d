/* Writing CSV that both programs and spreadsheets read as it was meant. */
#ifndef INPUT_CSV_WRITE_H
#define INPUT_CSV_WRITE_H

#include <stdio.h>

/* Writes one field, with no separator, quoted if it must be. Text that a spreadsheet would take for
 * a formula (=1+1, @x, -A1) gains a leading apostrophe; numbers and ids (-5, 14_0, 363167#0) come
 * out unchanged. The caller checks the stream for errors. */
void csv_write_field(FILE *out, const char *text);

#endif
