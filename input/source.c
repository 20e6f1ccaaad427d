#include "input/source.h"

#include <errno.h>
#include <iconv.h>
#include <stdio.h>

#include "core/array.h"
#include "input/hash.h"
#include "input/units.h"
#include "input/unpack.h"

/* No byte of UTF-16 or Windows-1252 becomes more than three of UTF-8. */
enum { BLOCK_BYTES = 1 << 16, GROWTH_MAX = 3, ESCAPE = 27 };

struct converter {
    iconv_t handle;
    bool open;
};

struct source {
    const char *name;
    struct unpacker *unpacker;
    struct hasher hasher;
    struct converter utf16, utf8, windows;

    char *text; /* the bytes from start to end are yet to be given out */
    size_t start, end, capacity;
    bool ended, after_return;
    bool plain; /* all that is held is plain ASCII, so that no line needs checking */

    struct line line;
    bool repeat_line;
    char *recoded;
    size_t recoded_capacity;

    size_t carried; /* part of a UTF-16 character, left at the front of the block */
    char block[BLOCK_BYTES];
};

static bool open_converter(struct converter *converter, const char *to, const char *from,
                           struct error *error)
{
    if (converter->open)
        return true;
    converter->handle = iconv_open(to, from);
    converter->open = (intptr_t)converter->handle != -1;
    return converter->open ||
           error_set(error, ERROR_ENVIRONMENT, "this system cannot convert %s to %s", from, to);
}

static void close_converter(struct converter *converter)
{
    if (converter->open)
        iconv_close(converter->handle);
}

static bool is_plain(const char *text, size_t length)
{
    uint64_t bits = 0;
    size_t at = 0;

    for (uint64_t word; at + sizeof word <= length; at += sizeof word) {
        memcpy(&word, text + at, sizeof word);
        bits |= word;
    }
    for (; at < length; at++)
        bits |= (unsigned char)text[at];
    return !(bits & UINT64_C(0x8080808080808080)) && !memchr(text, '\0', length) &&
           !memchr(text, ESCAPE, length);
}

static bool append_utf16(struct source *source, size_t length, struct error *error)
{
    char *in = source->block, *out = source->text + source->end;
    size_t room = source->capacity - source->end;

    if (iconv(source->utf16.handle, &in, &length, &out, &room) == (size_t)-1 &&
        (errno != EINVAL || source->ended))
        return error_at(error, source->name, 0, "its UTF-16 text is damaged; save it as UTF-8");
    memmove(source->block, in, length);
    source->carried = length;
    source->end = (size_t)(out - source->text);
    return true;
}

/* Turns CR and CRLF into LF in the text from `from` on. */
static void unify_line_ends(struct source *source, size_t from)
{
    char *out = source->text + from;
    const char *in = out, *end = source->text + source->end;

    while (in < end) {
        const char *stop;

        in += source->after_return && *in == '\n';
        stop = memchr(in, '\r', (size_t)(end - in));
        source->after_return = stop != NULL;
        if (!stop)
            stop = end;
        memmove(out, in, (size_t)(stop - in));
        out += stop - in;
        in = stop + source->after_return;
        if (source->after_return)
            *out++ = '\n';
    }
    source->end = (size_t)(out - source->text);
}

static bool read_block(struct source *source, struct error *error)
{
    size_t held = source->end - source->start, wanted = BLOCK_BYTES - source->carried, length;
    bool first = source->hasher.bytes == 0;

    if (!ARRAY_RESERVE(source->text, source->capacity, held + (size_t)GROWTH_MAX * BLOCK_BYTES)) {
        error_no_memory(error);
        return false;
    }
    memmove(source->text, source->text + source->start, held);
    source->start = 0;
    source->end = held;
    if (!unpack_read(source->unpacker, source->block + source->carried, wanted, &length, error))
        return false;
    hasher_add(&source->hasher, source->block + source->carried, length);
    source->ended = length < wanted;
    if (first &&
        (memcmp(source->block, "\xff\xfe", 2) == 0 || memcmp(source->block, "\xfe\xff", 2) == 0) &&
        !open_converter(&source->utf16, "UTF-8", "UTF-16", error))
        return false;
    if (!source->utf16.open) {
        memcpy(source->text + held, source->block, length);
        source->end += length;
    } else if (!append_utf16(source, source->carried + length, error)) {
        return false;
    }
    unify_line_ends(source, held);
    memset(source->text + source->end, 0, WORD_BYTES);
    source->plain = is_plain(source->text, source->end);
    return true;
}

/* Converts the line into source->recoded. Returns its length there, or 0 if it is not valid. */
static size_t recode(struct source *source, struct converter *converter)
{
    char *in = (char *)source->line.text, *out = source->recoded;
    size_t left = source->line.length, room = source->recoded_capacity - WORD_BYTES;

    if (iconv(converter->handle, &in, &left, &out, &room) == (size_t)-1)
        return 0;
    memset(out, 0, WORD_BYTES);
    return (size_t)(out - source->recoded);
}

/* Of a code such as ESC[1;32m, or grep's ESC[K; 0 if none is here. */
static size_t colour_code_length(const char *text)
{
    size_t last = text[0] == ESCAPE && text[1] == '[' ? 2 + strspn(text + 2, "0123456789;") : 0;

    return last && (text[last] == 'm' || text[last] == 'K') ? last + 1 : 0;
}

static void remove_colours(struct line *line)
{
    char *out = (char *)line->text;

    for (const char *in = out, *end = in + line->length; in < end;) {
        size_t code = colour_code_length(in);

        line->coloured |= code > 0;
        in += code;
        if (!code)
            *out++ = *in++;
    }
    *out = '\0';
    line->length = (size_t)(out - line->text);
}

static bool make_utf8(struct source *source, struct error *error)
{
    struct line *line = &source->line;

    /* On any line, since files get joined end to end. */
    if (strncmp(line->text, "\xef\xbb\xbf", 3) == 0) {
        line->text += 3;
        line->length -= 3;
    }
    remove_colours(line);
    if (is_plain(line->text, line->length))
        return true;
    if (memchr(line->text, '\0', line->length))
        return error_at(error, source->name, line->number,
                        "a zero byte: this is not text; unpack it, or save it as UTF-8");
    if (!ARRAY_RESERVE(source->recoded, source->recoded_capacity,
                       GROWTH_MAX * line->length + WORD_BYTES))
        return error_no_memory(error);
    /* To UTF-16, because a conversion from UTF-8 to itself lets some invalid sequences through. */
    if (!open_converter(&source->utf8, "UTF-16LE", "UTF-8", error))
        return false;
    if (recode(source, &source->utf8))
        return true;
    if (!open_converter(&source->windows, "UTF-8", "WINDOWS-1252", error))
        return false;
    line->length = recode(source, &source->windows);
    line->text = source->recoded;
    return line->length > 0 || error_at(error, source->name, line->number,
                                        "this is neither UTF-8 nor Windows-1252; save it as UTF-8");
}

static bool advance(struct source *source, struct error *error)
{
    for (;;) {
        char *text = source->text + source->start;
        size_t held = source->end - source->start;
        const char *newline = memchr(text, '\n', held);
        size_t length = newline ? (size_t)(newline - text) : held;

        if (length > (size_t)SOURCE_LINE_MAX_MIB * MIB_BYTES)
            return error_at(error, source->name, source->line.number + 1,
                            "the line is longer than %d MiB; is this the right file?",
                            SOURCE_LINE_MAX_MIB);
        if (newline || source->ended) {
            text[length] = '\0';
            source->start += length + (newline != NULL);
            source->line = (struct line){
                .text = held ? text : NULL, .length = length, .number = source->line.number + 1};
            return source->plain || !held || make_utf8(source, error);
        }
        if (!read_block(source, error))
            return false;
    }
}

struct source *source_open(const char *path, struct error *error)
{
    struct source *source = calloc(1, sizeof *source);

    if (!source) {
        error_no_memory(error);
        return NULL;
    }
    source->name = strcmp(path, "-") == 0 ? "standard input" : path;
    source->unpacker = unpack_open(path, source->name, error);
    if (source->unpacker && read_block(source, error))
        return source;
    source_close(source);
    return NULL;
}

bool source_next(struct source *source, struct line *line, struct error *error)
{
    if (!source->repeat_line && !advance(source, error))
        return false;
    source->repeat_line = false;
    *line = source->line;
    return true;
}

void source_unread(struct source *source)
{
    source->repeat_line = true;
}

const char *source_name(const struct source *source)
{
    return source->name;
}

struct fingerprint source_fingerprint(const struct source *source)
{
    return (struct fingerprint){hasher_result(&source->hasher), source->hasher.bytes};
}

void source_close(struct source *source)
{
    if (!source)
        return;
    unpack_close(source->unpacker);
    close_converter(&source->utf16);
    close_converter(&source->utf8);
    close_converter(&source->windows);
    free(source->text);
    free(source->recoded);
    free(source);
}

static bool copy_lines(struct source *source, FILE *out, struct error *error)
{
    struct line line;

    while (source_next(source, &line, error)) {
        if (!line.text)
            return fflush(out) == 0 || error_no_memory(error);
        if (fprintf(out, "%s\n", line.text) < 0)
            return error_no_memory(error);
        if (ftell(out) > (long)SOURCE_ALL_MAX_MIB * MIB_BYTES)
            return error_at(error, source->name, 0,
                            "it is larger than %d MiB; is this the right file?",
                            SOURCE_ALL_MAX_MIB);
    }
    return false;
}

char *source_read_all(const char *path, struct fingerprint *fingerprint, struct error *error)
{
    char *text = NULL;
    size_t length;
    FILE *out = open_memstream(&text, &length);
    struct source *source;
    bool read;

    if (!out) {
        error_no_memory(error);
        return NULL;
    }
    source = source_open(path, error);
    read = source && copy_lines(source, out, error);
    if (read && fingerprint)
        *fingerprint = source_fingerprint(source);
    source_close(source);
    fclose(out);
    if (read)
        return text;
    free(text);
    return NULL;
}
