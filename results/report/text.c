#include "results/report/text.h"

#include <assert.h>
#include <stdarg.h>

#include "core/array.h"
#include "input/csv_write.h"
#include "results/markup.h"

#define REPLACEMENT "\xef\xbf\xbd"
#define ZERO_WIDTH_SPACE "\xe2\x80\x8b"

static bool make_room(struct text *text, size_t length)
{
    text->failed |= !ARRAY_RESERVE(text->bytes, text->capacity, text->length + length + 1);
    return !text->failed && text->bytes;
}

void text_add(struct text *text, const char *format, ...)
{
    va_list arguments;

    assert(format); /* or gcc, under UBSan, warns of the path that the sanitizer adds */
    va_start(arguments, format);
    size_t length = (size_t)vsnprintf(NULL, 0, format, arguments);
    va_end(arguments);
    if (!make_room(text, length))
        return;
    va_start(arguments, format);
    text->length += (size_t)vsnprintf(text->bytes + text->length, length + 1, format, arguments);
    va_end(arguments);
}

void text_add_bytes(struct text *text, const char *bytes, size_t length)
{
    if (length == 0 || !make_room(text, length))
        return;
    memcpy(text->bytes + text->length, bytes, length);
    text->length += length;
    text->bytes[text->length] = '\0';
}

void text_add_text(struct text *text, const struct text *other)
{
    text->failed |= other->failed;
    text_add_bytes(text, other->bytes, other->length);
}

void text_add_base64(struct text *text, const struct text *other)
{
    static const char DIGITS[] = "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789+/";

    text->failed |= other->failed;
    for (size_t at = 0; at < other->length; at += 3) {
        size_t count = other->length - at < 3 ? other->length - at : 3;
        char digits[] = "====";
        uint32_t bits = 0;

        for (size_t i = 0; i < count; i++)
            bits |= (uint32_t)(unsigned char)other->bytes[at + i] << (16 - 8 * i);
        for (size_t i = 0; i <= count; i++)
            digits[i] = DIGITS[bits >> (18 - 6 * i) & 63];
        text_add_bytes(text, digits, 4);
    }
}

void text_clear(struct text *text)
{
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
    struct text clean = {0}, field = {0};
    FILE *out = open_memstream(&field.bytes, &field.length);

    for (; *name; name = next_character(name))
        add_character(&clean, name);
    if (out && clean.bytes)
        csv_write_field(out, clean.bytes);
    field.failed = !out || fclose(out) != 0 || clean.failed;
    text_add_text(text, &field);
    text_clear(&field);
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
