/* One value of a table, and the spaces that editors and web pages leave around it. */
#ifndef INPUT_CELL_H
#define INPUT_CELL_H

#include <string.h>

#define NO_BREAK_SPACE "\xc2\xa0"

struct cell {
    const char *text;
    size_t length;
};

/* The part without the spaces around it, which is not terminated anew. */
static inline struct cell cell_trimmed(const char *text, size_t length)
{
    while (length > 0) {
        unsigned char first = (unsigned char)text[0], last = (unsigned char)text[length - 1];

        if (first <= ' ') {
            text++;
            length--;
        } else if (last <= ' ') {
            length--;
        } else if (length >= 2 && memcmp(text, NO_BREAK_SPACE, 2) == 0) {
            text += 2;
            length -= 2;
        } else if (length >= 2 && memcmp(text + length - 2, NO_BREAK_SPACE, 2) == 0) {
            length -= 2;
        } else {
            break;
        }
    }
    return (struct cell){text, length};
}

#endif
