#include "input/names.h"

#include <assert.h>

#include "core/array.h"
#include "input/hash.h"

/* Looked up for every row of a trace, and nearly always found: open addressing, half empty. */
struct names_table {
    char *text; /* the names, terminated, end to end */
    size_t text_capacity;
    size_t *ends; /* name n lies between ends[n - 1] and ends[n] */
    size_t ends_capacity;
    struct slot {
        uint32_t number, tag;
    } * slots;
    size_t slot_count; /* a power of two */
};

enum { FIRST_SLOT_COUNT = 256, SHORT_NAME_BYTES = 3 };

#define HASHED_TAG (UINT32_C(1) << 31)

static size_t length_of(const struct names_table *table, uint32_t number)
{
    return table->ends[number] - table->ends[number - 1] - 1;
}

/* Users and groups are often small numbers. A name this short is its own tag. */
static inline uint32_t tag_of(const char *text, size_t length)
{
    const unsigned char *bytes = (const unsigned char *)text;

    if (length == 0 || length > SHORT_NAME_BYTES)
        return (uint32_t)hash_text(text, length) | HASHED_TAG;
    return (uint32_t)length << 24 | (uint32_t)bytes[0] << 16 | (uint32_t)bytes[length / 2] << 8 |
           bytes[length - 1];
}

static bool is_named(const struct names_table *table, uint32_t number, const char *text,
                     size_t length)
{
    return length_of(table, number) == length &&
           memcmp(table->text + table->ends[number - 1], text, length) == 0;
}

/* The slot that holds the name, or the empty one where it belongs. */
static struct slot *slot_for(const struct names_table *table, const char *text, size_t length)
{
    uint32_t tag = tag_of(text, length);

    for (uint64_t at = tag * MIX_INCREMENT >> 32;; at++) {
        struct slot *slot = &table->slots[at & (table->slot_count - 1)];

        if (!slot->number ||
            (slot->tag == tag && (tag < HASHED_TAG || is_named(table, slot->number, text, length))))
            return slot;
    }
}

static void index_name(struct names *names, uint32_t number)
{
    const char *text = names_text(names, number);
    size_t length = length_of(names->table, number);

    *slot_for(names->table, text, length) = (struct slot){number, tag_of(text, length)};
}

static bool make_room(struct names *names, size_t length)
{
    struct names_table *table = names->table ? names->table : calloc(1, sizeof *table);
    size_t slot_count;
    struct slot *slots;

    names->table = table;
    if (!table || names->count == UINT32_MAX ||
        !ARRAY_RESERVE(table->ends, table->ends_capacity, (size_t)names->count + 2))
        return false;
    table->ends[0] = 0;
    if (!ARRAY_RESERVE(table->text, table->text_capacity, table->ends[names->count] + length + 1))
        return false;
    if (names->count < table->slot_count / 2)
        return true;
    slot_count = table->slot_count ? table->slot_count * 2 : FIRST_SLOT_COUNT;
    slots = calloc(slot_count, sizeof *slots);
    if (!slots)
        return false;
    free(table->slots);
    table->slots = slots;
    table->slot_count = slot_count;
    for (uint32_t number = 1; number <= names->count; number++)
        index_name(names, number);
    return true;
}

bool names_add(struct names *names, const char *text, size_t length, uint32_t *number)
{
    struct names_table *table;
    size_t start;

    *number = names_find_part(names, text, length);
    if (*number || length == 0)
        return true;
    if (!make_room(names, length))
        return false;
    table = names->table;
    assert(table->text);
    start = table->ends[names->count];
    memcpy(table->text + start, text, length);
    table->text[start + length] = '\0';
    *number = ++names->count;
    table->ends[*number] = start + length + 1;
    index_name(names, *number);
    return true;
}

uint32_t names_find(const struct names *names, const char *text)
{
    return names_find_part(names, text, strlen(text));
}

uint32_t names_find_part(const struct names *names, const char *text, size_t length)
{
    return names->count ? slot_for(names->table, text, length)->number : 0;
}

const char *names_text(const struct names *names, uint32_t number)
{
    return number ? names->table->text + names->table->ends[number - 1] : "";
}

void names_clear(struct names *names)
{
    if (names->table) {
        free(names->table->text);
        free(names->table->ends);
        free(names->table->slots);
        free(names->table);
    }
    *names = (struct names){0};
}
