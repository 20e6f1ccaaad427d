/* The journal's tables, and values that must survive it. */
#include <ctype.h>
#include <math.h>
#include <string.h>

#include "core/array.h"
#include "core/railsim_site.h"
#include "input/journal/entry.h"
#include "tests/support/harness.h"

/* Every type that the tables reach. */
struct objects {
    const struct json_type *types[256];
    size_t count;
};

static void add_type(struct objects *all, const struct json_type *type)
{
    for (size_t i = 0; i < all->count; i++)
        if (all->types[i] == type)
            return;
    assert_true(all->count < LENGTH_OF(all->types));
    if (type)
        all->types[all->count++] = type;
}

static struct objects all_types(void)
{
    struct objects all = {0};

    for (size_t type = ENTRY_CONFIG; type < ENTRY_TYPE_END; type++)
        add_type(&all, &ENTRY_TABLES[type]);
    for (size_t i = 0; i < all.count; i++) {
        add_type(&all, all.types[i]->item);
        for (const struct json_field *field = all.types[i]->fields; field && field->key; field++)
            add_type(&all, field->type);
    }
    return all;
}

static bool has_member(const struct json_type *type, const char *name)
{
    for (const struct json_field *field = type->fields; field && field->key; field++)
        if (strcmp(field->key, name) == 0 || (field->count && strcmp(field->count, name) == 0))
            return true;
    /* Policies are written as plugins. */
    return strncmp(name, "unused", strlen("unused")) == 0 || strcmp(name, "queue_policy") == 0 ||
           strcmp(name, "placement_policy") == 0;
}

/* The name before each comma, semicolon or bracket, up to the closing brace. */
static bool covers(const struct json_type *type, const char *body)
{
    const char *name = body;

    for (const char *at = body; *at != '}'; at++) {
        if (strncmp(at, "/*", 2) == 0)
            at = strstr(at, "*/") + 1;
        else if (strchr(",;[", *at) && at[-1] != ']' &&
                 !has_member(type, text_printf("%.*s", (int)(at - name), name)))
            return false;
        if (!isalnum((unsigned char)*at) && *at != '_')
            name = at + 1;
    }
    return true;
}

static const char *structs_without_table(const char *header)
{
    struct objects all = all_types();
    const char *missing = "";

    for (const char *at = header; (at = strstr(at, "\nstruct ")); at++) {
        const char *name = at + strlen("\nstruct "), *body = name + strcspn(name, " ;");
        bool found = strncmp(body, " {", 2) != 0;

        for (size_t i = 0; !found && i < all.count; i++)
            found = covers(all.types[i], body);
        if (!found)
            missing = text_printf("%s%.*s ", missing, (int)(body - name), name);
    }
    return missing;
}

/* Those that are named here only answer questions, or hold the journal itself. */
static void every_member_of_the_headers_is_in_a_table(void **state)
{
    (void)state;
    assert_string_equal(structs_without_table(text_of_file("core/railsim.h")),
                        "rs_stats rs_setting_info ");
    assert_string_equal(structs_without_table(text_of_file("core/railsim_site.h")),
                        "rs_job_priority rs_share ");
    assert_string_equal(structs_without_table(text_of_file("input/journal/journal.h")),
                        "logged_core ");
    assert_string_equal(structs_without_table("\nstruct a {int first_node, node_count;};"
                                              "\nstruct b {int first_node, added, node_count;};"),
                        "b ");
}

static void every_status_has_a_word(void **state)
{
    (void)state;
    for (enum rs_status status = RS_OK; strcmp(rs_status_text(status), "unknown") != 0; status++)
        assert_non_null(entry_status_word(status));
}

static struct entry through_text(const struct entry *entry)
{
    json_t *json = entry_to_json(entry);
    char *text = json_dumps(json, JSON_COMPACT);
    struct entry read = {0};
    struct error error;

    if (!entry_parse(&read, text, strlen(text), &error))
        fail_msg("%s: %s", text, error.message);
    json_decref(json);
    free(text);
    return read;
}

static void extreme_numbers_and_masks_survive(void **state)
{
    const uint64_t values[] = {1,
                               UINT64_MAX,
                               (UINT64_C(1) << 53) + 1,
                               UINT64_C(1) << 63,
                               UINT64_C(0x5555555555555555),
                               UINT64_C(0xdb6db6db6db6db6d)};
    const struct rs_request request = {.nice = INT32_MIN, .gpus = UINT32_MAX};

    (void)state;
    for (size_t i = 0; i < LENGTH_OF(values); i++) {
        struct entry read = through_text(&(struct entry){
            .type = ENTRY_EVENT,
            .at_us = (int64_t)values[i],
            .event = {.job = values[i], .gpu_mask = values[i], .request = &request}});

        assert_int_equal(read.at_us, values[i]);
        assert_int_equal(read.event.job, values[i]);
        assert_int_equal(read.event.gpu_mask, values[i]);
        assert_true(read.event.request->nice == INT32_MIN);
        assert_int_equal(read.event.request->gpus, UINT32_MAX);
        entry_clear(&read);
    }
}

static void any_bytes_survive(void **state)
{
    const char *const names[] = {"\"\\\n\x01", "Zo\xc3\xab", "Zo\xeb\xff", "\xed\xa0\x80"};

    (void)state;
    for (size_t i = 0; i < LENGTH_OF(names); i++) {
        struct entry read = through_text(&(struct entry){.type = ENTRY_JOB, .note.user = names[i]});

        assert_string_equal(read.note.user, names[i]);
        entry_clear(&read);
    }
}

static void meshes_blocks_reals_and_plugins_survive(void **state)
{
    const uint8_t links[] = {0, 255, 255, 0};
    const struct rs_node nodes[] = {
        {.gpus = 2, .link_counts = links}, {.gpus = 2, .link_counts = links}, {0}};
    const struct rs_partition partition = {.billing = {0.1 + 0.2, [RS_GPUS] = INFINITY}};
    const struct rs_site site = {.partitions = &partition, .partition_count = 1};
    struct entry read =
        through_text(&(struct entry){.type = ENTRY_CONFIG,
                                     .version = JOURNAL_VERSION,
                                     .queue_plugin = {"rule.so", UINT64_MAX},
                                     .config = {.nodes = nodes,
                                                .node_count = 3,
                                                .block_sizes = (uint32_t[]){2, 4},
                                                .block_size_count = 2,
                                                .site = &site,
                                                .settings = &(struct rs_setting){"note", "", NAN},
                                                .setting_count = 1}});

    (void)state;
    assert_int_equal(read.config.node_count, 3);
    assert_memory_equal(read.config.nodes[1].link_counts, links, sizeof links);
    assert_int_equal(read.config.setting_count, 1);
    assert_string_equal(read.config.settings->text, "");
    assert_true(isnan(read.config.settings->value));
    assert_null(read.config.nodes[2].link_counts);
    assert_int_equal(read.config.block_sizes[1], 4);
    assert_memory_equal(read.config.site->partitions->billing, partition.billing,
                        sizeof partition.billing);
    assert_string_equal(read.queue_plugin.path, "rule.so");
    assert_int_equal(read.queue_plugin.hash, UINT64_MAX);
    entry_clear(&read);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(every_member_of_the_headers_is_in_a_table),
        cmocka_unit_test(every_status_has_a_word),
        cmocka_unit_test(extreme_numbers_and_masks_survive),
        cmocka_unit_test(any_bytes_survive),
        cmocka_unit_test(meshes_blocks_reals_and_plugins_survive),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}
