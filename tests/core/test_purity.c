/* The core does no I/O, reads no clock and keeps no global state: its object files prove it. */
#include <stdbool.h>
#include <stdio.h>
#include <string.h>

#include "core/array.h"
#include "tests/support/harness.h"

static const char *const ALLOWED_CALLS[] = {"calloc", "malloc",  "realloc", "free",
                                            "memcpy", "memmove", "memset",  "memcmp",
                                            "strcmp", "qsort",   "bcmp",    "__assert_fail"};

/* What compilers add: hardening, sanitizers, coverage and the table of addresses. */
static const char *const COMPILER_PREFIXES[] = {
    "__stack_chk_", "__asan",       "__ubsan",       "__odr_asan",           "__gcov",
    "__memcpy_chk", "__memset_chk", "__memmove_chk", "_GLOBAL_OFFSET_TABLE_"};

static bool is_allowed(const char *name)
{
    for (size_t i = 0; i < LENGTH_OF(ALLOWED_CALLS); i++)
        if (strcmp(name, ALLOWED_CALLS[i]) == 0)
            return true;
    for (size_t i = 0; i < LENGTH_OF(COMPILER_PREFIXES); i++)
        if (strncmp(name, COMPILER_PREFIXES[i], strlen(COMPILER_PREFIXES[i])) == 0)
            return true;
    return false;
}

/* Constant tables of pointers are written once, by the loader. */
static bool is_writable(char kind, const char *section)
{
    return strchr("bBdDC", kind) && strncmp(section, ".data.rel.ro", strlen(".data.rel.ro")) != 0;
}

/* The symbols that one object calls and may not, or that are writable. */
static const char *impurities(const char *object)
{
    struct finished all = run_command("nm", "--format=sysv", object);
    const char *found = "";

    assert_int_equal(all.status, 0);
    for (const char *line = all.out; line; line = strchr(line + 1, '\n')) {
        char name[200], section[100], kind;
        if (sscanf(line, " %199[^ |\n] |%*[^|\n]| %c |%*[^|]|%*[^|]|%*[^|]|%99s", name, &kind,
                   section) != 3 ||
            is_allowed(name))
            continue;
        if (kind == 'U' || is_writable(kind, section))
            found = text_printf("%s%s ", found, name);
    }
    return found;
}

static void the_core_is_pure(void **state)
{
    (void)state;
    assert_string_equal(impurities(build_path("lib/librailsim-core.a")), "");
}

static void the_check_sees_impure_code(void **state)
{
    (void)state;
    assert_contains(impurities(build_path("obj/input/unpack.o")), "ZSTD_decompress");
    assert_contains(impurities(build_path("obj/tests/support/harness.o")), "kept");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(the_core_is_pure),
        cmocka_unit_test(the_check_sees_impure_code),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}
