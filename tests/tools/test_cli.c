#include "tests/support/harness.h"

#include "core/array.h"
#include "tools/cli.h"

static const struct cli_option options[] = {
    {"db", "FILE", "A database"},
    {"json", NULL, "As JSON"},
    {0},
};
static const struct verb verb = {
    .name = "try", .operands = "FILE", .min_operands = 1, .max_operands = 2, .options = options};

static struct arguments arguments;
static struct error error;

static bool parse_words(const char *const *words)
{
    size_t count = 0;

    while (words[count])
        count++;
    cli_clear(&arguments);
    return cli_parse(&verb, words, count, &arguments, &error);
}
#define parse(...) parse_words((const char *const[]){"try", __VA_ARGS__, NULL})

static void options_stand_anywhere_in_either_form(void **state)
{
    (void)state;
    assert_true(parse("--db", "a.db", "one", "--json", "-", "--db=b=c.db"));
    assert_int_equal(arguments.operand_count, 2);
    assert_string_equal(arguments.operands[0], "one");
    assert_string_equal(arguments.operands[1], "-");
    assert_int_equal(arguments.option_count, 3);
    assert_string_equal(cli_value(&arguments, "db", "none"), "b=c.db");
    assert_true(cli_flag(&arguments, "json"));
}

static void two_dashes_end_the_options(void **state)
{
    (void)state;
    assert_true(parse("--", "--json", "-h"));
    assert_int_equal(arguments.operand_count, 2);
    assert_false(cli_flag(&arguments, "json"));
    assert_string_equal(cli_value(&arguments, "db", "none"), "none");
}

static void values_may_begin_with_dashes(void **state)
{
    (void)state;
    assert_true(parse("one", "--db", "-1"));
    assert_string_equal(cli_value(&arguments, "db", ""), "-1");
    assert_true(parse("one", "--db=--json"));
    assert_string_equal(cli_value(&arguments, "db", ""), "--json");
}

static void help_needs_no_operands(void **state)
{
    (void)state;
    assert_true(parse("-h"));
    assert_true(cli_flag(&arguments, "help"));
}

static void mistakes_get_their_remedy(void **state)
{
    static const struct {
        const char *words[5], *message;
    } cases[] = {
        {{"try", "one", "--jsno"}, "did you mean \"--json\"?"},
        {{"try", "one", "--jso"}, "has no option --jso;"},
        {{"try", "one", "-json"}, "did you mean \"--json\"?"},
        {{"try", "one", "--=x"}, "has no option --;"},
        {{"try", "one", "--db"}, "--db needs a value: --db FILE"},
        {{"try", "one", "--db", "--json"}, "--db needs a value"},
        {{"try", "one", "--json=no"}, "--json takes no value"},
        {{"try", "one", "-hx"}, "has no option -hx;"},
        {{"try", "one", "-o", "file"}, "has no option -o;"},
        {{"try", "one", "--d=x"}, "has no option --d;"},
        {{"try", "--json"}, "try needs FILE"},
        {{"try", "one", "two", "three"}, "no use for \"three\""},
    };

    (void)state;
    for (size_t i = 0; i < LENGTH_OF(cases); i++) {
        assert_false(parse_words(cases[i].words));
        assert_int_equal(error.kind, ERROR_INPUT);
        assert_contains(error.message, cases[i].message);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(options_stand_anywhere_in_either_form),
        cmocka_unit_test(two_dashes_end_the_options),
        cmocka_unit_test(values_may_begin_with_dashes),
        cmocka_unit_test(help_needs_no_operands),
        cmocka_unit_test(mistakes_get_their_remedy),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}
