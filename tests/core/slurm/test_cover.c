/* Claims and their cover, against a table of every node at every time. */
#include "core/slurm/cover.h"
#include "tests/support/dice.h"
#include "tests/support/harness.h"

enum { WORDS = 3, NODES = 64 * WORDS, HORIZON_US = 60, SEEDS = 60, STEPS = 200 };

struct desk {
    struct claims claims;
    struct cover cover;
    struct supply supply;
    uint64_t covered[WORDS], in_stock[WORDS], taken[HORIZON_US][WORDS];
};

static void set_up(struct desk *desk)
{
    *desk = (struct desk){.cover = {.nodes = desk->covered, .words = WORDS}};
    desk->supply.stocks[AT_START].nodes = desk->in_stock;
    cover_forget(&desk->cover);
}

static void supply_range(struct desk *desk, uint32_t first, uint32_t count)
{
    bitmap_clear(desk->in_stock, WORDS);
    bitmap_add_range(desk->in_stock, first, first + count);
    desk->supply.count_now = count;
    desk->supply.serial++;
}

static void claim_range(struct desk *desk, uint32_t first, int64_t from_us, int64_t until_us)
{
    uint64_t nodes[WORDS] = {0};

    bitmap_add_range(nodes, first, first + 20);
    assert_true(claims_add(&desk->claims, nodes, WORDS, from_us, until_us));
    cover_note_claim(&desk->cover, from_us, until_us);
    for (int64_t at_us = from_us; at_us < until_us; at_us++)
        bitmap_unite(desk->taken[at_us], nodes, WORDS);
}

static void check_period(struct desk *desk, int64_t from_us, int64_t until_us, uint32_t needed)
{
    uint64_t taken[WORDS] = {0}, denied[WORDS] = {0}, left[WORDS];

    for (int64_t at_us = from_us; at_us < until_us; at_us++)
        bitmap_unite(taken, desk->taken[at_us], WORDS);
    claims_deny(&desk->claims, from_us, until_us, denied);
    assert_memory_equal(denied, taken, sizeof taken);

    uint32_t count =
        cover_period(&desk->cover, &desk->claims, from_us, until_us, &desk->supply, needed);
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
                supply_range(&desk, roll(&dice, 90), 100);
            if (!roll(&dice, 8)) {
                int64_t at_us = roll(&dice, HORIZON_US - 10);
                claim_range(&desk, 19 * roll(&dice, 9), at_us, at_us + 1 + roll(&dice, 9));
            }
            from_us = (from_us + roll(&dice, 3) + HORIZON_US - 11) % (HORIZON_US - 10);
            check_period(&desk, from_us, from_us + 7 + roll(&dice, 3), roll(&dice, 100));
        }
        claims_clear(&desk.claims);
    }
}

/* A node that nobody claims is slipped into the set, and stays until the set is filled afresh. */
static void claims_are_read_again_only_for_a_period_that_meets_others(void **state)
{
    struct desk desk;

    (void)state;
    set_up(&desk);
    supply_range(&desk, 0, 100);
    claim_range(&desk, 0, 10, 30);
    assert_int_equal(cover_period(&desk.cover, &desk.claims, 5, 20, &desk.supply, 1), 80);
    bitmap_add(desk.covered, NODES - 1);
    claim_range(&desk, 50, 5, 20);
    assert_int_equal(cover_period(&desk.cover, &desk.claims, 19, 50, &desk.supply, 1), 60);
    assert_true(bitmap_has(desk.covered, NODES - 1));
    assert_int_equal(cover_period(&desk.cover, &desk.claims, 20, 50, &desk.supply, 1), 80);
    assert_false(bitmap_has(desk.covered, NODES - 1));
    claims_clear(&desk.claims);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(the_cover_is_what_plans_take_in_the_period),
        cmocka_unit_test(claims_are_read_again_only_for_a_period_that_meets_others)};

    return cmocka_run_group_tests(tests, NULL, NULL);
}
