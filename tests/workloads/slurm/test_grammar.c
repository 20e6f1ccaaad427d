#include <stdlib.h>

#include "input/units.h"
#include "tests/support/harness.h"
#include "workloads/job/dependencies.h"
#include "workloads/slurm/grammar.h"

static int64_t minutes(const char *text)
{
    int64_t limit_us;

    if (!slurm_parse_limit_us(text, &limit_us))
        return -1;
    return limit_us == SLURM_NO_TIME_LIMIT ? 0 : limit_us / MINUTE_US;
}

static void time_limits(void **state)
{
    (void)state;
    assert_int_equal(minutes("90"), 90);
    assert_int_equal(minutes("45:00"), 45);
    assert_int_equal(minutes("2-12"), 3600);
    assert_int_equal(minutes("1-02:30"), 1590);
    assert_int_equal(minutes("00:30"), 1);
    assert_int_equal(minutes("0"), 0);
    assert_int_equal(minutes("1h"), -1);
    assert_int_equal(minutes("99999999999999999999"), -1);
}

static int64_t mib(const char *text)
{
    uint64_t memory_mib;

    return slurm_parse_memory_mib(text, &memory_mib) ? (int64_t)memory_mib : -1;
}

static void memory(void **state)
{
    (void)state;
    assert_int_equal(mib("4096"), 4096);
    assert_int_equal(mib("2g"), 2048);
    assert_int_equal(mib("2GB"), 2048);
    assert_int_equal(mib("1T"), 1048576);
    assert_int_equal(mib("512K"), 1);
    assert_int_equal(mib("1.5G"), -1);
    assert_int_equal(mib("99999999999T"), -1);
}

static int64_t moment_at_noon(const char *text)
{
    int64_t moment_us;

    return slurm_parse_moment_us(text, 12 * HOUR_US, &moment_us) ? moment_us : -1;
}

static void moments(void **state)
{
    (void)state;
    assert_int_equal(moment_at_noon("now+90"), 12 * HOUR_US + 90 * SECOND_US);
    assert_int_equal(moment_at_noon("now+2hours"), 14 * HOUR_US);
    assert_int_equal(moment_at_noon("4:00pm"), 16 * HOUR_US);
    assert_int_equal(moment_at_noon("09:00"), 33 * HOUR_US);
    assert_int_equal(moment_at_noon("1970-01-03T01:00:00"), 49 * HOUR_US);
    assert_int_equal(moment_at_noon("now+2fortnights"), -1);
}

static void arrays(void **state)
{
    const uint32_t expected[] = {1, 3, 5, 7, 9};
    struct slurm_array array;

    (void)state;
    assert_true(slurm_parse_array("5-9:2,1,3,5%2", &array));
    assert_int_equal(array.count, 5);
    assert_int_equal(array.throttle, 2);
    assert_memory_equal(array.indices, expected, sizeof expected);
    free(array.indices);
    assert_false(slurm_parse_array("0-2000000000", &array));
    assert_false(slurm_parse_array("1,", &array));
}

static void dependencies(void **state)
{
    struct dependency_scan scan = {.rest = "afterok:12:13_2(unfulfilled)?after:14+5"};
    struct slurm_job_id id;

    (void)state;
    assert_true(dependency_is_slurms(scan.rest) && dependency_takes_any(scan.rest));
    assert_true(dependency_next(&scan));
    assert_true(dependency_next(&scan) && dependency_slurm_id(&scan, &id));
    assert_int_equal(scan.kind, AFTER_OK);
    assert_int_equal(id.task, 2);
    assert_true(dependency_next(&scan) && dependency_slurm_id(&scan, &id));
    assert_int_equal(id.delay_us, 5 * MINUTE_US);
    assert_false(dependency_next(&scan));
    assert_true(dependency_is_slurms("singleton,12"));
    assert_false(dependency_is_valid("12"));
    assert_false(dependency_is_slurms("afterok:prepare"));
    assert_false(dependency_is_slurms("after:1,"));
    assert_false(dependency_is_slurms("after:1,after:2?after:3"));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(time_limits), cmocka_unit_test(memory),       cmocka_unit_test(moments),
        cmocka_unit_test(arrays),      cmocka_unit_test(dependencies),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}
