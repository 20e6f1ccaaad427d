#include "tests/support/harness.h"

#include <stdio.h>
#include <stdlib.h>
#include <sys/resource.h>

#include "tools/heap.h"

static long mapped_pages(void)
{
    char text[100];
    FILE *file = fopen("/proc/self/statm", "r");

    if (!file)
        skip();
    assert_non_null(fgets(text, sizeof text, file));
    assert_int_equal(fclose(file), 0);
    return strtol(text, NULL, 10);
}

static void under_a_cap_no_memory_is_set_aside(void **state)
{
    static const int CAPS[] = {RLIMIT_AS, RLIMIT_DATA};

    (void)state;
    for (size_t i = 0; i < sizeof CAPS / sizeof *CAPS; i++) {
        struct rlimit usual;
        long before = mapped_pages();

        assert_int_equal(getrlimit(CAPS[i], &usual), 0);
        struct rlimit capped = {usual.rlim_cur - (usual.rlim_cur == RLIM_INFINITY), usual.rlim_max};
        assert_int_equal(setrlimit(CAPS[i], &capped), 0);
        heap_use_huge_pages();
        assert_int_equal(setrlimit(CAPS[i], &usual), 0);
        assert_true(mapped_pages() - before < 256);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {cmocka_unit_test(under_a_cap_no_memory_is_set_aside)};

    return cmocka_run_group_tests(tests, NULL, NULL);
}
