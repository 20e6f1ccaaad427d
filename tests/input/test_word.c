/* Each trick with words must agree with a loop over the bytes. */
#include "tests/support/harness.h"

#include "input/word.h"
#include "tests/support/dice.h"

enum { TRIALS = 100000 };

/* Mostly digits, so that whole numbers are common. */
static void draw_bytes(struct dice *dice, unsigned char *bytes)
{
    for (size_t i = 0; i < WORD_BYTES; i++)
        bytes[i] = (unsigned char)(roll(dice, 6) ? '0' + roll(dice, 10) : roll(dice, 256));
}

static void finds_the_bytes_above_the_space(void **state)
{
    struct dice dice = {1};
    unsigned char bytes[WORD_BYTES];

    (void)state;
    for (int trial = 0; trial < TRIALS; trial++) {
        uint64_t expected = 0;

        draw_bytes(&dice, bytes);
        for (size_t i = 0; i < WORD_BYTES; i++)
            expected |= (uint64_t)(bytes[i] > ' ') << i;
        assert_int_equal(word_bytes_above_space(word_at(bytes)), expected);
    }
}

static void reads_digits_and_nothing_else(void **state)
{
    struct dice dice = {2};
    unsigned char bytes[WORD_BYTES];

    (void)state;
    for (int trial = 0; trial < TRIALS; trial++) {
        size_t length = 1 + roll(&dice, WORD_BYTES);
        uint64_t expected = 0, number;
        bool all_digits = true;

        draw_bytes(&dice, bytes);
        for (size_t i = 0; i < length; i++) {
            all_digits &= bytes[i] >= '0' && bytes[i] <= '9';
            expected = expected * 10 + bytes[i] - '0';
        }
        assert_int_equal(word_digits(word_at(bytes), length, &number), all_digits);
        if (all_digits)
            assert_int_equal(number, expected);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(finds_the_bytes_above_the_space),
        cmocka_unit_test(reads_digits_and_nothing_else),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}
