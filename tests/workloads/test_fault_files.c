/* Scripts, logs and YAML: what they mean, and how bad ones are refused. */
#include <limits.h>

#include "core/array.h"
#include "input/date.h"
#include "tests/support/drawn_faults.h"
#include "tests/support/harness.h"

#define CLUSTER "h100-1024"
#define EXAMPLES "workloads/faults/examples/"

static struct drawn draw_text(const char *text, int days)
{
    return draw_faults(scratch_file("faults", text), CLUSTER, 1, days);
}

/* One line a fault: its time, effect, nodes, GPUs, spine, duration and cause. */
static const char *text_of(struct drawn drawn)
{
    static const char *const EFFECTS[] = {"down", "drain", "cut", "slow", "spine"};
    const char *text = "";

    for (const struct fault *f = drawn.faults; f < drawn.faults + drawn.count; f++)
        text = text_printf(
            "%s%s %s%s %u+%u %x %u x%g %s %s\n", text, format_exact_duration(f->at_us).text,
            f->planned ? "planned " : "", EFFECTS[f->effect], f->nodes.first_node,
            f->nodes.node_count, (unsigned)f->gpu_mask & 0xfffU, f->spine, f->factor,
            f->duration_us == FAULT_FOR_EVER ? "ever" : format_exact_duration(f->duration_us).text,
            f->cause);
    return text;
}

static void a_script_does_what_it_says(void **state)
{
    (void)state;
    assert_string_equal(text_of(draw_faults(EXAMPLES "bad-week.txt", CLUSTER, 1, 99)),
                        "2010min down 16+1 fff 0 x1 2d power_supply\n"
                        "2010min down 17+1 fff 0 x1 2d power_supply\n"
                        "2d down 39+1 20 0 x1 12h hbm\n"
                        "3d cut 63+1 4 0 x1 9s scripted\n"
                        "4d slow 99+1 fff 0 x1.5 6h scripted\n"
                        "5d spine 0+0 fff 7 x1 1d scripted\n"
                        "6d cut 32+32 10 0 x1 20min scripted\n"
                        "9d planned drain 0+32 8 0 x1 8h maintenance\n");
    assert_string_equal(text_of(draw_text("every 2 days from hour 1: stop node002 for an hour\n"
                                          "day 1: fail node node001",
                                          3)),
                        "1h planned down 1+1 fff 0 x1 1h maintenance\n"
                        "1d down 0+1 fff 0 x1 ever scripted\n"
                        "49h planned down 1+1 fff 0 x1 1h maintenance\n");
    assert_int_equal(draw_text("day 1: fail gpus 0-2, 7 of domain group2", 2).count, 4 * 32);
}

static void a_line_may_be_spelt_in_many_ways(void **state)
{
    static const char *const SPELLINGS[] = {
        "Day 9 : Drain  Leaf 3 for 8 hours # why",  "at 216h: drain leaf 3 for 8h",
        "9-00:00:00: drain leaves 3 for 480 min",   "on day 9 at 00:00:drain leaf 3 for 8 h",
        "script:\n  - day 9: drain leaf 3 for 8 h", "script:\n  - \"day 9: drain leaf 3 for 8 h\"",
        "script:\n  day 9: drain leaf 3 for 8 h",   "script: |\n  day 9: drain leaf 3 for 8 h\n",
    };

    (void)state;
    for (size_t i = 0; i < LENGTH_OF(SPELLINGS); i++)
        assert_string_equal(text_of(draw_text(SPELLINGS[i], 99)),
                            "9d planned drain 0+32 8 0 x1 8h maintenance\n");
}

static void yaml_changes_a_preset_and_adds_to_it(void **state)
{
    (void)state;
    struct drawn drawn = draw_faults(EXAMPLES "rates.yaml", CLUSTER, 1, 1000);

    assert_near(drawn.interruptions_a_node_day, 0.0065 + 8 * 0.00057 / 30, 1e-9);
    assert_int_equal(count_cause(drawn, "firmware"), 36 * 32);
    assert_near((double)count_cause(drawn, "flap"), 1024 * 1000 / 730.0, 150);
    assert_near((double)count_cause(drawn, "throttling"), 128 * 1000 / 365.0, 75);
}

#define EVENT(node, day, type) \
    "{\"node_id\": \"" node "\", \"event_time\": " #day ", \"event_type\": \"fault_" type "\"}"

/* A day of jobs from that many hours after 1 March 2025 began. */
static struct run_dates in_march(int hours)
{
    int64_t first_us = date_days(2025, 3, 1) * DAY_US + hours * HOUR_US;

    return (struct run_dates){true, first_us, first_us + DAY_US};
}

static void a_log_of_the_clusters_own_nodes_is_played_once(void **state)
{
    (void)state;
    assert_string_equal(
        text_of(draw_faults_on_dates(EXAMPLES "outages.csv", CLUSTER, 1, 999, in_march(0))),
        "570min down 2+1 fff 0 x1 450min power_supply\n"
        "5655min down 70+1 fff 0 x1 12225min gpu\n"
        "339h down 2+1 fff 0 x1 40min software\n");
    assert_string_equal(text_of(draw_text("End;Node;Start\n;node002;2d\n90;node001;30\n", 99)),
                        "30s down 0+1 fff 0 x1 1min unknown\n2d down 1+1 fff 0 x1 ever unknown\n");
    assert_string_equal(
        text_of(
            draw_text("[" EVENT("node002", 1.5, "end") "," EVENT("node002", 1, "start") "]", 9)),
        "1d down 1+1 fff 0 x1 12h unknown\n");
}

static void a_shuffled_log_keeps_its_rate_on_any_cluster(void **state)
{
    (void)state;
    assert_int_equal(draw_faults(EXAMPLES "replay.yaml", "flat-640", 1, 31 * 20).count,
                     3 * 10 * 20);
    assert_near((double)draw_faults(EXAMPLES "replay.yaml", "flat-8", 1, 31 * 2000).count,
                3 * 2000 / 8.0, 150);
}

/* Each log lasts ten days, from 1 March 2025 if it has dates. */
#define DATED(a, b) "node,start,end\n" a ",2025-03-01,2025-03-03\n" b ",2025-03-07,2025-03-11\n"
#define UNDATED(a, b) "node,start,end\n" a ",0,2d\n" b ",6d,10d\n"
#define OWN_NODES(LOG) LOG("node001", "node002")
#define OTHERS(LOG) LOG("a", "b")

static struct drawn draw_log(const char *log, const char *keys, uint64_t seed, int days,
                             struct run_dates dates)
{
    const char *two = scratch_file("two.yaml", "node_types: {g: {gpus: 8, cpus: 8}}\n"
                                               "nodes: [{node_type: g, nodes: 'node[001-002]'}]\n");

    scratch_file("log.csv", log);
    return draw_faults_on_dates(
        scratch_file("log.yaml", text_printf("replay: {file: log.csv, %s}", keys)), two, seed, days,
        dates);
}

/* The days on which faults strike, the first of them perhaps before the run. */
static const char *days_of(struct drawn drawn)
{
    const char *text = "";

    for (size_t i = 0; i < drawn.under_way_count + drawn.count; i++)
        text = text_printf("%s %g", text, (double)drawn.under_way[i].at_us / DAY_US);
    return text;
}

static void a_log_with_a_place_in_time_keeps_it_under_every_seed(void **state)
{
    const struct run_dates none = {0}, second = in_march(24);
    const struct {
        const char *log, *keys;
        struct run_dates dates;
        const char *days, *account;
    } cases[] = {
        {OWN_NODES(DATED), "", second, " -1 5",
         "once, until 9 d into the run. The run begins 24 h into the log, which is on the trace's"},
        {OWN_NODES(DATED), "", in_march(-12), " 0.5 6.5", "begins 12 h before the log"},
        {OWN_NODES(DATED), "repeat: yes", second, " -1 5 9 15 19", "over and over"},
        {OTHERS(DATED), "", second, " -1 5 9 15 19", "trace's own dates"},
        {OTHERS(DATED), "repeat: no", in_march(72), " 3", "trace's own dates"},
        {OWN_NODES(DATED), "start: 2025-03-08", second, " -1", "7 d into the log, as stated"},
        {OWN_NODES(DATED), "start: 2025-02-27", none, " 2 8", "with the log, as stated"},
        {OTHERS(DATED), "start: 3d", none, " 3 7 13 17", "as stated"},
        {OTHERS(UNDATED), "start: 0", none, " 0 6 10 16", "as stated"},
        {OWN_NODES(UNDATED), "", none, " 0 6", "with the log, whose times are kept as written"},
        {OWN_NODES(UNDATED), "", second, " 0 6", "as written"},
        {OWN_NODES(UNDATED), "repeat: yes", none, " 0 6 10 16", "as written"},
        {OTHERS(UNDATED), "repeat: no", none, " 0 6", "as written"},
        {"node,start,end\nnode001,2024-01-01,2024-01-02", "", second, " 0", "as written"},
    };

    (void)state;
    for (size_t i = 0; i < LENGTH_OF(cases); i++) {
        for (uint64_t seed = 1; seed <= 3; seed++) {
            struct drawn drawn = draw_log(cases[i].log, cases[i].keys, seed, 20, cases[i].dates);

            assert_string_equal(days_of(drawn), cases[i].days);
            assert_contains(drawn.account, cases[i].account);
        }
    }
}

/* Two faults come in ten days, and on average 0.6 are under way. */
static void any_other_log_has_its_own_rate_from_a_seeded_point(void **state)
{
    enum { SEEDS = 300 };
    const struct run_dates none = {0};
    const struct {
        const char *log, *keys;
        struct run_dates dates;
        size_t in_30_days;
    } cases[] = {
        {OTHERS(UNDATED), "", none, 6},
        {OTHERS(UNDATED), "", in_march(24), 6},
        {OTHERS(DATED), "", none, 6},
        {OTHERS(DATED), "repeat: no", none, 2},
        {OWN_NODES(DATED), "", none, 6},
        {OWN_NODES(DATED), "", in_march(11 * 24), 6},
        {OWN_NODES(DATED), "", in_march(-25), 6},
        {OWN_NODES(DATED), "start: seeded", in_march(24), 6},
        {OWN_NODES(UNDATED), "start: seeded, repeat: no", none, 2},
        {"node,start,end\na,0,2d\nb,6d,", "span: 10d", none, 6},
        {"node,start,end\na,1d,2d\nb,9d,14d", "span: 10d", none, 6},
    };

    (void)state;
    for (size_t i = 0; i < LENGTH_OF(cases); i++) {
        double early = 0, under_way = 0;

        for (uint64_t seed = 1; seed <= SEEDS; seed++) {
            struct drawn drawn = draw_log(cases[i].log, cases[i].keys, seed, 30, cases[i].dates);

            assert_int_equal(drawn.count, cases[i].in_30_days);
            assert_contains(drawn.account, "at a point that the seed chose");
            early += drawn.faults[0].at_us < DAY_US;
            under_way += (double)drawn.under_way_count;
        }
        assert_near(early / SEEDS, 0.2, 0.09);
        assert_near(under_way / SEEDS, 0.6, 0.11);
    }
}

static void the_fingerprint_covers_a_named_log(void **state)
{
    (void)state;
    scratch_file("log.csv", "node,start,end\nnode001,1,2\n");
    uint64_t before = draw_text("replay: log.csv", 1).fingerprint.hash;
    scratch_file("log.csv", "node,start,end\nnode001,1,3\n");
    assert_int_not_equal(draw_text("replay: log.csv", 1).fingerprint.hash, before);
}

static void the_infinitehbd_log_gives_its_check_figures(void **state)
{
    (void)state;
    const char *path = public_data("faults/infinitehbd.json");
    struct drawn drawn =
        draw_faults(scratch_file("whole.yaml", text_printf("replay: {file: %s, start: 0}",
                                                           realpath(path, (char[PATH_MAX]){0}))),
                    "flat-400", 1, 349);
    double hours = 0;

    assert_int_equal(drawn.count, 584);
    assert_contains(drawn.account, "584 faults on 231 of 400 servers");
    assert_contains(drawn.account, "14 of no length, 2 on a server already down");
    assert_near(drawn.interruptions_a_node_day, 0.0042, 0.00002);
    for (size_t i = 0; i < drawn.count; i++)
        hours += (double)drawn.faults[i].duration_us / HOUR_US;
    assert_near(hours / 584, 133, 0.5);
    assert_near((double)draw_faults(path, CLUSTER, 1, 34900).count, 584 * 100 * 128 / 400.0, 800);
}

/* Its first month is its quietest. */
static void a_month_of_the_infinitehbd_log_has_its_rate(void **state)
{
    enum { SEEDS = 100 };
    const char *path = public_data("faults/infinitehbd.json");
    double faults = 0;

    (void)state;
    for (uint64_t seed = 1; seed <= SEEDS; seed++)
        faults += (double)draw_faults(path, CLUSTER, seed, 30).count;
    assert_near(faults / SEEDS, 584.0 * 128 / 400 * 30 / 349, 3);
}

#define SOURCE(keys) "sources:\n- {part: node, " keys "}"

static void bad_files_are_refused_with_their_line(void **state)
{
    static const char *const CASES[][2] = {
        {"# nothing\n", ": the file is empty"},
        {"\nday 9: drain leaf 32 for 8 h", ":2: there is no leaf 32; h100-1024 has 32"},
        {"day 9: fail node[127-129]", ":1: h100-1024 has no node \"node129\""},
        {"day 9: fail gpu 8 of node001", ":1: there is no gpu 8; node001 has 8"},
        {"day 9: fail switch s7", ":1: h100-1024 has no domain or switch \"s7\""},
        {"day 9: drian leaf 1", "did you mean \"drain\""},
        {"day -1: fail node001", ":1: \"day -1\" is not a time"},
        {"14:30: fail node001", ":1: \"14:30\" is not a time"},
        {"day 1: fail node001 for 8", ":1: \"8\" is not a duration"},
        {"day 1: slow node001", ":1: slow needs a factor"},
        {"day 1: slow leaf 3 by 2x", ":1: a leaf cannot be slow"},
        {"day 1: slow nic 0 of node001 by 2x", ":1: a nic cannot be slow"},
        {"every day: drain node001", ":1: it would come again before it ends"},
        {"every 1 ms: flap node001 for 0 s", "faults a day"},
        {"script: |\n  day 1: fail node001\n  day 2: cut spine x\n", ":3: \"x\" is no spine"},
        {"preset: lama3", ":1: preset: \"lama3\" is unknown"},
        {"preset: llama3\nrate: -4 per day", ":2: rate: \"-4 per day\" is negative"},
        {"preset: llama3\nrate: 4", ":2: rate: \"4\" is not a rate"},
        {"preset: llama3\nrate: 1e9/s", ":2: rate: this makes"},
        {"preset: clustered\nrate: 9/day", ":2: rate: at this rate"},
        {"repair: 1h", ":1: repair: it changes a preset"},
        {SOURCE("repair: 1h"), ":2: rate is missing"},
        {SOURCE("mtbf: 9d, repair: {distribution: normal}"), ":2: distribution: \"normal\""},
        {SOURCE("mtbf: 9d, repair: {distribution: gamma, shape: 0}"), ":2: shape: \"0\""},
        {SOURCE("mtbf: 9d, repair: {distribution: fixed}"), ":2: repair: mean is missing"},
        {"preset: llama3\n" SOURCE("mtbf: 9d"), ":3: there is a source named node"},
        {SOURCE("mtbf: 1h, repair: 1h, bursts: {share: 40%, within: 99 years}"), ":2: millions"},
        {"replay: {file: days.csv, start: soon}", ":1: start: \"soon\" is not a date or a time"},
        {"replay: {file: days.csv, start: 2025-03-01}", "its times are not dates"},
        {"replay: {file: days.csv, start: 13d}", "start is 3 d after the log's end"},
        {"node,start,end\nnode001,9,5", ":2: end: \"5\" is before the start"},
        {"node,start,end\nnode001,1,2\nnode999,1,2", ":3: h100-1024 has no node \"node999\""},
        {"node,start,end\na,01/02/2024 10:00,", ":2: start: \"01/02/2024 10:00\" could have"},
        {"node,start,end\na,45717.4,45717.7", ":2: these could be seconds or"},
        {"node,start,end\na,45717,45719\nb,45730,", ":2: these could be seconds or"},
        {"node,start,end\na,0,1", "faults a day"},
        {"[" EVENT("a", 2, "start") ",\n" EVENT("a", 1, "end") "]",
         ":2: this fault_end follows no"},
        {"[" EVENT("a", 2, "start") ",\n{\n\"node_id\": }]", ":3: this is not JSON"},
    };

    (void)state;
    scratch_file("days.csv", OTHERS(UNDATED));
    for (size_t i = 0; i < LENGTH_OF(CASES); i++)
        assert_contains(refusal_of_faults(scratch_file("bad", CASES[i][0]), CLUSTER), CASES[i][1]);
    assert_contains(refusal_of_faults("lama3", CLUSTER), "did you mean \"llama3\"");
    assert_contains(refusal_of_faults("links", "flat-8"), "is flat");
    assert_contains(refusal_of_faults(scratch_file("bad", "day 1: cut leaf 0"), "flat-8"),
                    ":1: flat-8 is flat");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_script_does_what_it_says),
        cmocka_unit_test(a_line_may_be_spelt_in_many_ways),
        cmocka_unit_test(yaml_changes_a_preset_and_adds_to_it),
        cmocka_unit_test(a_log_of_the_clusters_own_nodes_is_played_once),
        cmocka_unit_test(a_shuffled_log_keeps_its_rate_on_any_cluster),
        cmocka_unit_test(a_log_with_a_place_in_time_keeps_it_under_every_seed),
        cmocka_unit_test(any_other_log_has_its_own_rate_from_a_seeded_point),
        cmocka_unit_test(the_fingerprint_covers_a_named_log),
        cmocka_unit_test(the_infinitehbd_log_gives_its_check_figures),
        cmocka_unit_test(a_month_of_the_infinitehbd_log_has_its_rate),
        cmocka_unit_test(bad_files_are_refused_with_their_line),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}
