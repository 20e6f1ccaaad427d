#include "tests/support/harness.h"

#include "core/array.h"
#include "input/units.h"
#include "input/yaml_fields.h"

static struct error error;

static struct yaml_value *load(const char *text)
{
    return yaml_load(scratch_file("file.yaml", text), NULL, &error);
}

static void keeps_text_order_and_lines(void **state)
{
    struct yaml_value *root = load("# note\nsize: 010\nlist:\n  - no\n  - {a: 'x y'}\nblank:\n");
    const struct yaml_value *list = yaml_get(root, "list");

    (void)state;
    assert_string_equal(yaml_get(root, "size")->text, "010");
    assert_int_equal(list->line, 3);
    assert_int_equal(list->count, 2);
    assert_string_equal(list->items[0].text, "no");
    assert_int_equal(list->items[1].line, 5);
    assert_string_equal(yaml_get(&list->items[1], "a")->text, "x y");
    assert_string_equal(yaml_get(root, "blank")->text, "");
    assert_null(yaml_get(root, "absent"));
    assert_null(yaml_get(list, "a"));
    yaml_destroy(root);
}

static void an_empty_file_is_an_empty_map(void **state)
{
    static const char *const TEXTS[] = {"", "# only a comment\n", "---\n"};

    (void)state;
    for (size_t i = 0; i < LENGTH_OF(TEXTS); i++) {
        struct yaml_value *root = load(TEXTS[i]);

        assert_int_equal(root->kind, YAML_MAP);
        assert_int_equal(root->count, 0);
        yaml_destroy(root);
    }
}

static void refuses_what_would_be_misread(void **state)
{
    static const char *const CASES[][2] = {
        {"a: 1\nb: 2\na: 3\n", "file.yaml:3: \"a\" is already set on line 1"},
        {"a: &x [*x]\n", ":1: aliases"},
        {"a: 1\n<<: {b: 2}\n", ":2: merging"},
        {"a: !include b.yaml\n", ":1: the tag \"!include\""},
        {"a: 1\n---\na: 2\n", ":3: a second document"},
        {"[a]: 1\n", ":1: a key must be a word"},
        {"a: \"x\\0y\"\n", ":1: the text holds a NUL"},
        {"a: 1\nb:\u00a02\nc: 3\n", ":2: not valid YAML: this line has a no-break space"},
        {"a:\n\tb: 1\n", ":2: not valid YAML"},
        {"a: 1\nb: {c: n[1-2]}\n", "quote text that has brackets"},
        {"a: 1\nb: \x01\n", ":2: control characters"},
        {"a: [[[[[[[[[[[[[[[[[[[[[[[[[[[[[[[[[[[[[[[[", ":1: lists and maps are nested"},
    };

    (void)state;
    for (size_t i = 0; i < LENGTH_OF(CASES); i++) {
        assert_null(load(CASES[i][0]));
        assert_int_equal(error.kind, ERROR_INPUT);
        assert_contains(error.message, CASES[i][1]);
    }
}

static const char *const QUEUES[] = {"fcfs", "easy"};

static void reads_typed_values_and_keeps_defaults(void **state)
{
    struct yaml_value *root = load("count: 010\nmemory: 2 GiB\nqueue: easy\n");
    uint64_t count = 7;
    uint64_t memory_mib = 0;
    size_t queue = 0;

    (void)state;
    assert_true(yaml_get_count(root, "absent", 1, 10, &count, &error));
    assert_int_equal(count, 7);
    assert_true(yaml_get_count(root, "count", 1, 10, &count, &error));
    assert_int_equal(count, 10);
    assert_true(yaml_get_memory_mib(root, "memory", &memory_mib, &error));
    assert_int_equal(memory_mib, 2048);
    assert_true(yaml_get_choice(root, "queue", QUEUES, LENGTH_OF(QUEUES), &queue, &error));
    assert_int_equal(queue, 1);
    yaml_destroy(root);
}

static void blames_the_line_key_and_value(void **state)
{
    struct yaml_value *root = load("a: 8x\nb: 0\nc: [1]\nd:\ne: esay\n");
    uint64_t count;
    size_t queue;

    (void)state;
    assert_false(yaml_get_count(root, "a", 1, 9, &count, &error));
    assert_contains(error.message, "file.yaml:1: a: \"8x\" is not a whole number from 1 to 9");
    assert_false(yaml_get_count(root, "b", 1, 9, &count, &error));
    assert_contains(error.message, ":2: b: \"0\"");
    assert_false(yaml_get_memory_mib(root, "c", &count, &error));
    assert_contains(error.message, ":3: c: found a list");
    assert_false(yaml_get_memory_mib(root, "d", &count, &error));
    assert_contains(error.message, ":4: d: nothing is given");
    assert_false(yaml_get_memory_mib(root, "e", &count, &error));
    assert_contains(error.message, ":5: e: \"esay\" is not an amount");
    assert_false(yaml_get_choice(root, "e", QUEUES, LENGTH_OF(QUEUES), &queue, &error));
    assert_contains(error.message, "did you mean \"easy\"?");
    yaml_destroy(root);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(keeps_text_order_and_lines),
        cmocka_unit_test(an_empty_file_is_an_empty_map),
        cmocka_unit_test(refuses_what_would_be_misread),
        cmocka_unit_test(reads_typed_values_and_keeps_defaults),
        cmocka_unit_test(blames_the_line_key_and_value),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}
