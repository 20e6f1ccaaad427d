#include "results/markup.h"

#include <stdbool.h>
#include <stdint.h>
#include <string.h>

size_t character_bytes(const char *text)
{
    static const uint32_t LEAST[] = {[1] = ' ', [2] = 0xa0, [3] = 0x800, [4] = 0x10000};
    unsigned char lead = (unsigned char)*text;
    size_t length = lead < 0xc0 ? 1 : (size_t)(2 + (lead >= 0xe0) + (lead >= 0xf0));
    uint32_t code = length == 1 ? lead : lead & 0xffU >> length;

    for (size_t i = 1; i < length; i++) {
        if (((unsigned char)text[i] & 0xc0) != 0x80)
            return 0;
        code = code << 6 | ((unsigned char)text[i] & 0x3fU);
    }

    bool barred = (length == 1 && code >= 0x7f) || (code >= 0xd800 && code < 0xe000) ||
                  code == 0xfffe || code == 0xffff || code > 0x10ffff;
    return code < LEAST[length] || barred ? 0 : length;
}

const char *next_character(const char *text)
{
    size_t length = character_bytes(text);

    return text + (length ? length : 1);
}

size_t count_characters(const char *text)
{
    size_t count = 0;

    for (; *text; text = next_character(text))
        count++;
    return count;
}

static void write_escaped(FILE *out, const char *text, const char *special, bool by_number)
{
    for (; *text; text = next_character(text)) {
        size_t length = character_bytes(text);

        if (length == 0)
            fputc('?', out);
        else if (!strchr(special, *text))
            fwrite(text, 1, length, out);
        else if (by_number)
            fprintf(out, "&#%d;", *text);
        else
            fprintf(out, "\\%c", *text);
    }
}

void write_plain(FILE *out, const char *text)
{
    write_escaped(out, text, "", false);
}

void write_markdown(FILE *out, const char *text)
{
    write_escaped(out, text, "\\`*_[]<>|&~#$!", false);
}

void write_xml(FILE *out, const char *text)
{
    write_escaped(out, text, "<>&\"'", true);
}

void write_shell_word(FILE *out, const char *word)
{
    static const char SAFE[] = "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ"
                               "0123456789_-+=.,:/@%";

    if (*word && !word[strspn(word, SAFE)]) {
        fputs(word, out);
        return;
    }
    fputc('\'', out);
    for (; *word; word++)
        if (*word == '\'')
            fputs("'\\''", out);
        else
            fputc(*word, out);
    fputc('\'', out);
}
