/* Claims and their cover, against a table of every node at every time. */
#include "core/slurm/planned_mask.h"
#include "tests/support/dice.h"
#include "tests/support/harness.h"

enum { WORDS = 3, NODES = 64 * WORDS, HORIZON_US = 60, SEEDS = 60, STEPS = 200 };

struct desk {
    struct planned_nodes planned;
    struct planned_mask mask;
    struct availability timeline;
    uint64_t covered[WORDS], in_stock[WORDS], taken[HORIZON_US][WORDS];
};

static void set_up(struct desk *desk)
{
    *desk = (struct desk){.mask = {.nodes = desk->covered, .words = WORDS}};
    desk->timeline.available[AT_START].nodes = desk->in_stock;
    planned_mask_forget(&desk->mask);
}

static void availability_range(struct desk *desk, uint32_t first, uint32_t count)
{
    bitmap_clear(desk->in_stock, WORDS);
    bitmap_add_range(desk->in_stock, first, first + count);
    desk->timeline.count_now = count;
    desk->timeline.serial++;
}

static void claim_range(struct desk *desk, uint32_t first, int64_t from_us, int64_t until_us)
{
    uint64_t nodes[WORDS] = {0};

    bitmap_add_range(nodes, first, first + 20);
    assert_true(planned_nodes_add(&desk->planned, nodes, WORDS, from_us, until_us));
    planned_mask_note_plan(&desk->mask, from_us, until_us);
    for (int64_t at_us = from_us; at_us < until_us; at_us++)
        bitmap_unite(desk->taken[at_us], nodes, WORDS);
}

static void check_period(struct desk *desk, int64_t from_us, int64_t until_us, uint32_t needed)
{
    uint64_t taken[WORDS] = {0}, denied[WORDS] = {0}, left[WORDS];

    for (int64_t at_us = from_us; at_us < until_us; at_us++)
        bitmap_unite(taken, desk->taken[at_us], WORDS);
    planned_nodes_deny(&desk->planned, from_us, until_us, denied);
    assert_memory_equal(denied, taken, sizeof taken);

    uint32_t count = planned_mask_for_period(&desk->mask, &desk->planned, from_us, until_us,
                                             &desk->timeline, needed);
    bitmap_difference(left, desk->in_stock, desk->covered, WORDS);
    assert_int_equal(count, bitmap_count(left, 0, NODES));
    if (count >= needed)
        assert_memory_equal(desk->covered, taken, sizeof taken);
    bitmap_difference(left, desk->covered, taken, WORDS);
    assert_int_equal(bitmap_count(left, 0, NODES), 0);
}

static void the_cover_is_what_plans_take_in_the_period(void **state)
{
    (void)state;
    for (uint64_t seed = 1; seed <= SEEDS; seed++) {
        struct dice dice = {seed};
        struct desk desk;
        int64_t from_us = 0;
        set_up(&desk);
        for (int step = 0; step < STEPS; step++) {
            if (!step || !roll(&dice, 5))
                availability_range(&desk, roll(&dice, 90), 100);
            if (!roll(&dice, 8)) {
                int64_t at_us = roll(&dice, HORIZON_US - 10);
                claim_range(&desk, 19 * roll(&dice, 9), at_us, at_us + 1 + roll(&dice, 9));
            }
            from_us = (from_us + roll(&dice, 3) + HORIZON_US - 11) % (HORIZON_US - 10);
            check_period(&desk, from_us, from_us + 7 + roll(&dice, 3), roll(&dice, 100));
        }
        planned_nodes_clear(&desk.planned);
    }
}

/* A node that nobody claims is slipped into the set, and stays until the set is filled afresh. */
static void planned_nodes_are_read_again_only_for_a_period_that_meets_others(void **state)
{
    struct desk desk;

    (void)state;
    set_up(&desk);
    availability_range(&desk, 0, 100);
    claim_range(&desk, 0, 10, 30);
    assert_int_equal(planned_mask_for_period(&desk.mask, &desk.planned, 5, 20, &desk.timeline, 1),
                     80);
    bitmap_add(desk.covered, NODES - 1);
    claim_range(&desk, 50, 5, 20);
    assert_int_equal(planned_mask_for_period(&desk.mask, &desk.planned, 19, 50, &desk.timeline, 1),
                     60);
    assert_true(bitmap_has(desk.covered, NODES - 1));
    assert_int_equal(planned_mask_for_period(&desk.mask, &desk.planned, 20, 50, &desk.timeline, 1),
                     80);
    assert_false(bitmap_has(desk.covered, NODES - 1));
    planned_nodes_clear(&desk.planned);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(the_cover_is_what_plans_take_in_the_period),
        cmocka_unit_test(planned_nodes_are_read_again_only_for_a_period_that_meets_others)};

    return cmocka_run_group_tests(tests, NULL, NULL);
}
