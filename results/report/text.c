#include "results/report/text.h"

#include <assert.h>
#include <glib.h>
#include <stdarg.h>
#include <stdlib.h>
#include <string.h>

#include "input/csv_write.h"
#include "results/markup.h"

#define REPLACEMENT "\xef\xbf\xbd"
#define ZERO_WIDTH_SPACE "\xe2\x80\x8b"

static bool can_write(struct text *text)
{
    if (!text->stream && !text->failed)
        text->stream = open_memstream(&text->bytes, &text->length);
    text->failed |= !text->stream;
    return !text->failed;
}

/* Brings the bytes and the length up to date. */
static void flush(struct text *text, bool written)
{
    text->failed |= fflush(text->stream) != 0 || !written;
}

void text_add(struct text *text, const char *format, ...)
{
    va_list arguments;

    assert(format); /* or gcc, under UBSan, warns of the path that the sanitizer adds */
    va_start(arguments, format);
    if (can_write(text))
        flush(text, vfprintf(text->stream, format, arguments) >= 0);
    va_end(arguments);
}

void text_add_bytes(struct text *text, const char *bytes, size_t length)
{
    if (length > 0 && can_write(text))
        flush(text, fwrite(bytes, 1, length, text->stream) == length);
}

void text_add_text(struct text *text, const struct text *other)
{
    text->failed |= other->failed;
    text_add_bytes(text, other->bytes, other->length);
}

void text_add_base64(struct text *text, const struct text *other)
{
    char *digits = g_base64_encode((const guchar *)other->bytes, other->length);

    text->failed |= other->failed;
    text_add(text, "%s", digits);
    g_free(digits);
}

void text_clear(struct text *text)
{
    if (text->stream)
        fclose(text->stream);
    free(text->bytes);
    *text = (struct text){0};
}

static void add_character(struct text *text, const char *at)
{
    if ((unsigned char)*at < ' ' || *at == 0x7f)
        text_add(text, " ");
    else if (character_bytes(at))
        text_add_bytes(text, at, character_bytes(at));
    else
        text_add(text, REPLACEMENT);
}

void text_add_html(struct text *text, const char *name)
{
    for (; *name; name = next_character(name))
        if (strchr("&<>\"'", *name))
            text_add(text, "&#%d;", *name);
        else
            add_character(text, name);
}

void text_add_csv(struct text *text, const char *name)
{
    struct text clean = {0};

    for (; *name; name = next_character(name))
        add_character(&clean, name);
    text->failed |= clean.failed;
    if (clean.bytes && can_write(text)) {
        csv_write_field(text->stream, clean.bytes);
        flush(text, !ferror(text->stream));
    }
    text_clear(&clean);
}

/* gnuplot runs backquotes and expands macros before it reads octal escapes, so those are inert.
 * Single quotes would not do: it misreads two apostrophes in a row. */
static void add_gnuplot_character(struct text *text, const char *at)
{
    if (*at == '"')
        text_add(text, "\\\"");
    else if (strchr("`@\\", *at))
        text_add(text, "\\%o", (unsigned)*at);
    else
        add_character(text, at);
    /* Its SVG would carry "&#x" and "]]>" as markup, and it reads "\U+" as a character's code. */
    if ((*at == '&' && at[1] == '#') || (*at == ']' && at[1] == '>') || *at == '\\')
        text_add(text, ZERO_WIDTH_SPACE);
}

void text_add_gnuplot(struct text *text, const char *name, size_t most)
{
    size_t count = count_characters(name);

    text_add(text, "\"");
    for (size_t i = 0; *name; i++, name = next_character(name))
        if (count <= most || i < most / 2 || count - i < most - most / 2)
            add_gnuplot_character(text, name);
        else if (i == most / 2)
            text_add(text, "…");
    text_add(text, "\"");
}
