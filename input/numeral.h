/* Numbers as spreadsheets save them: 1234.5, 1234,5, 1,234.5, 1.234,5 or 1 234,5.
 *
 * A number such as 1,234 or 1.234 does not show what its mark is for, so the other numbers of the
 * file decide. Those that come later count too: ask numerals_doubt once all have been read. */
#ifndef INPUT_NUMERAL_H
#define INPUT_NUMERAL_H

#include "input/csv.h"
#include "input/decimal.h"
#include "input/units.h"

struct numeral_doubt {
    int64_t line; /* 0 if there is none */
    struct short_text number;
};

/* What one file has shown so far. Starts zeroed, but for the delimiter. */
struct numerals {
    char delimiter;
    struct mark_use {
        bool decimal;                 /* some number shows that this is the decimal mark */
        struct numeral_doubt assumed; /* the first number where it was only taken to be */
    } point, comma;
};

bool numeral_parse(struct numerals *numerals, struct cell cell, int64_t line,
                   struct decimal *number);

/* A number that may have been misread, or NULL. */
const struct numeral_doubt *numerals_doubt(const struct numerals *numerals);

/* Whether the text of this number is like 1.70929E+09: large, and with digits behind its exponent.
 */
bool numeral_lost_digits(const char *text, struct decimal number);

/* A count in what a program printed in digits alone, and a spreadsheet may have saved as 50.0, 50,0
 * or 5E+01. False for 1.000, and for 1.70929E+09, which has lost digits. */
bool numeral_parse_count(const char *text, uint64_t max, uint64_t *count);

#endif
