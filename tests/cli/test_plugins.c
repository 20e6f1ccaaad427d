/* Rules' settings and plugins, built against the installed header and used through every verb. */
#include "tests/support/harness.h"

#include <stdio.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "core/array.h"
#include "tests/support/dice.h"
#include "tests/support/query.h"

#define BUSY "--cluster", "h100-32", "--trace", crowd()
#define PROGRAM "docs/examples/policy.py"
#define GREETING "echo '{\"railsim_policy\":1,\"answers\":[\"order\"]}'; read q; "
#define CREATED GREETING "echo '{\"n\":1,\"answer\":null}'; read q; "
#define TABLE "const struct rs_policy railsim_policy = {.size = sizeof(struct rs_policy), "
#define JOB "const struct rs_job_view *"
#define SCORE(body)                                                                           \
    "double f(void *s, " JOB "j, const struct rs_node_view *n, uint64_t *m) {" body "}" TABLE \
    ".score = f};"
#define COST(body) "double f(void *s, " JOB "r, " JOB "w) {" body "}" TABLE ".victim_cost = f};"
#define NAN_FOR_TWO_GPUS \
    "double f(void *s, " JOB "j) { return j->gpus == 2 ? NAN : 0; }" TABLE ".order = f};"

static const char *installed(const char *name)
{
    return text_printf("%s/opt/railsim/%s", build_path("staged"), name);
}

static const char *build(const char *name, const char *source, const char *flags)
{
    const char *path = scratch_path(name);
    struct finished cc =
        run_command("sh", "-c", "$(cat \"$1\") $2 -shared -fPIC -I\"$3\" -o \"$4\" \"$5\"", "sh",
                    build_path("staged/compiler"), flags, installed("include"), path, source);

    if (cc.status != 0)
        fail_msg("%s", cc.err);
    return path;
}

static const char *example(void)
{
    static const char *path;

    if (!path)
        path = build("mine.so", installed("share/doc/railsim/docs/examples/policy.c"),
                     "-std=c11 -Wall -Wextra -Wpedantic -Werror");
    return path;
}

static const char *library_of(const char *code)
{
    const char *source = text_printf("#include <math.h>\n#include <railsim_policy.h>\n%s\n", code);

    return build("other.so", scratch_file("other.c", source), "");
}

static const char *program_of(const char *script)
{
    const char *path = scratch_file("program", text_printf("#!/bin/sh\n%s\n", script));

    assert_int_equal(chmod(path, S_IRWXU), 0);
    return path;
}

static const char *crowd(void)
{
    static const char *path;
    struct dice dice = {1};
    const char *jobs = "job_id,submit,duration,gpus\n";

    if (path)
        return path;
    for (uint32_t id = 0; id < 100; id++) {
        uint32_t duration_s = 60U << roll(&dice, 9), gpus = 1U << roll(&dice, 5);

        jobs = text_printf("%s%u,%u,%u,%u\n", jobs, id, id * 300, duration_s, gpus);
    }
    path = scratch_file("crowd.csv", jobs);
    return path;
}

static const char *fresh_db(void)
{
    static int count;

    return scratch_path(text_printf("%d.db", count++));
}

static const char *digest_of(struct finished run)
{
    if (run.status != 0)
        fail_msg("%s", run.err);
    return strstr(run.out, ", digest ");
}

#define DIGEST(...) digest_of(railsim("run", BUSY, "--db", fresh_db(), __VA_ARGS__))

static const char *three_jobs(void)
{
    return scratch_file(
        "jobs.csv", "job_id,submit,duration,gpus\nlong,0,36000,4\npair,10,60,2\nwide,1000,60,8\n");
}

static void assert_fails(const char *option, const char *plugin, const char *timeout,
                         const char *message)
{
    const char *db = fresh_db();

    assert_refused(railsim("run", "--trace", three_jobs(), "--cluster", "h100-8", "--db", db,
                           option, plugin, "--plugin-timeout", timeout),
                   message);
    assert_int_not_equal(access(db, F_OK), 0);
}

static void settings_reach_their_rule_and_warn_under_others(void **state)
{
    const char *db = fresh_db();
    struct finished run =
        railsim("run", BUSY, "--db", db, "--queue", "srtf", "--set", "policy.min_run=5h", "--set",
                "policy.levels=3", "--set", "plugin.x=1", "--set", "recovery.checkpoint_stall=1");

    (void)state;
    assert_string_equal(
        run.err,
        "railsim: warning: policy.levels has no effect unless queue is tiresias\n"
        "railsim: warning: plugin.x has no effect unless queue or placement is a plugin\n");
    assert_string_not_equal(digest_of(run),
                            DIGEST("--queue", "srtf", "--set", "recovery.checkpoint_stall=1"));
    assert_string_equal(
        database_text(db, "SELECT value FROM settings WHERE key = 'policy.min_run'"), "5h");
    assert_refused(railsim("run", "--set", "policy.levels=2.5"), "whole number from 1 to 10");
    assert_refused(railsim("run", "--set", "plugin.share=2"), "taken by policy.share");
    assert_contains(railsim("policies").out, "policy.min_run=10min");
    assert_contains(railsim("policies", "--json").out, "\"policy.most_delay\"");
}

static void rail_follows_the_wait_target_unless_it_has_its_own(void **state)
{
    const char *following = DIGEST("--queue", "rail", "--wait-target", "0");

    (void)state;
    assert_string_not_equal(following, DIGEST("--queue", "rail"));
    assert_string_equal(following, DIGEST("--queue", "rail", "--set", "policy.wait_target=0"));
}

static void a_victim_pays_for_its_checkpoint_and_restart_and_is_not_lost(void **state)
{
    const char *const queues[] = {"srtf", "tiresias",
                                  library_of(COST("return r->gpus < w->gpus ? 0 : RS_SPARE;"))};

    (void)state;
    for (size_t i = 0; i < LENGTH_OF(queues); i++) {
        const char *db = fresh_db();

        digest_of(railsim("run", "--trace", three_jobs(), "--cluster", "h100-8", "--db", db,
                          "--queue", queues[i], "--set", "recovery.max_requeues=0"));
        /* Its own work, the checkpoint, the other job, and the restart. */
        assert_near(
            database_number(
                db, "SELECT end_s FROM jobs WHERE job_id = 'long' AND outcome = 'completed'"),
            36000 + 300 + 60 + 300, 0);
    }
}

static void a_policy_that_lets_nobody_work_still_ends(void **state)
{
    const char *db = fresh_db();
    const char *policy = library_of("double o(void *s, " JOB "j) { return j->attempts; }"
                                    "double f(void *s, " JOB "r, " JOB "w) { return 0; }" TABLE
                                    ".order = o, .victim_cost = f};");

    (void)state;
    digest_of(railsim(
        "run", "--trace",
        scratch_file("two.csv", "job_id,submit,duration,gpus\na,0,9000,8\nb,0,9000,8\n"),
        "--cluster", "h100-8", "--db", db, "--queue", policy, "--set", "recovery.restart=1d"));
    assert_near(database_number(db, "SELECT count(*) FROM jobs WHERE outcome = 'lost'"), 1, 0);
}

static void the_two_examples_decide_alike(void **state)
{
    const char *digest =
        DIGEST("--queue", example(), "--placement", example(), "--set", "plugin.lead=2h");

    (void)state;
    assert_string_equal(
        digest, DIGEST("--queue", PROGRAM, "--placement", PROGRAM, "--set", "plugin.lead=7200"));
    assert_string_not_equal(digest, DIGEST("--queue", example(), "--placement", example()));
    assert_refused(
        railsim("run", BUSY, "--db", fresh_db(), "--queue", example(), "--set", "plugin.led=1"),
        "mine.so: the plugin cannot be used: its only setting is lead");
    assert_refused(railsim("run", BUSY, "--db", fresh_db(), "--queue", example(), "--placement",
                           PROGRAM, "--set", "plugin.lead=1h"),
                   "policy.py: the plugin cannot be used: its only setting is lead");
}

static void the_other_verbs_warn_of_a_setting_with_no_plugin(void **state)
{
    static const char *const COMMANDS[][3] = {
        {"pack", "--trace=tests/data/samples/jobs.csv", "--cluster=h100-64"},
        {"validate", "--trace=tests/data/samples/sacct.txt", "--cluster=h100-64"},
        {"console", "--queue=easy", "--cluster=h100-64"},
        {"serve", "--queue=easy", "--cluster=h100-64"},
        {"sweep", "--commands", "--cluster=h100-64"},
    };

    (void)state;
    for (size_t i = 0; i < sizeof COMMANDS / sizeof *COMMANDS; i++)
        assert_contains(
            railsim(COMMANDS[i][0], COMMANDS[i][1], COMMANDS[i][2], "--set=plugin.x=1").err,
            "plugin.x has no effect");
}

static void a_core_with_no_simulator_warns_of_the_simulators_keys(void **state)
{
    static const char *const VERBS[] = {"console", "serve"};

    (void)state;
    for (size_t i = 0; i < sizeof VERBS / sizeof *VERBS; i++)
        assert_string_equal(
            railsim(VERBS[i], "--cluster=h100-64", "--queue=conservative", "--set=plan.depth=5",
                    "--set=failures=llama3")
                .err,
            "railsim: warning: failures has no effect here; it is for railsim run\n");
}

static void explain_runs_a_plugin_only_if_it_is_named_and_unchanged(void **state)
{
    const char *db = fresh_db(), *plugin = library_of(SCORE("return n->node;"));
    const char *moved = scratch_path("moved.so");

    (void)state;
    digest_of(railsim("run", BUSY, "--db", db, "--placement", plugin));
    assert_contains(railsim("explain", "--db", db).out, "give it with --plugin");
    assert_contains(railsim("explain", "--db", db, "--plugin", PROGRAM).out,
                    "give it with --plugin");
    assert_contains(railsim("explain", "--db", db, "--plugin", plugin, "--json").out,
                    "\"replayed\": true");
    assert_int_equal(rename(plugin, moved), 0);
    assert_contains(railsim("explain", "--db", db, "--plugin", moved, "--json").out,
                    "\"replayed\": true");
    assert_contains(railsim("explain", "--db", db, "--plugin", plugin).out,
                    "cannot read the plugin");
    library_of(SCORE("return -1.0 * n->node;"));
    assert_contains(railsim("explain", "--db", db, "--plugin", plugin).out,
                    "its placement has changed since");
}

static void a_sweep_finds_it_beside_the_scenario_and_notices_a_rebuild(void **state)
{
    const char *db = fresh_db(), *scenario = scratch_file("s.yaml", "placement: ./other.so\n");

    (void)state;
    for (int sign = -1; sign <= 1; sign += 2) {
        library_of(text_printf(SCORE("return %d.0 * n->node;"), sign));
        assert_int_equal(railsim("sweep", scenario, BUSY, "--db", db, "--queue", PROGRAM, "--vary",
                                 "plugin.lead=0,7200", "--seeds", "1", "--jobs", "2")
                             .status,
                         0);
    }
    assert_near(database_number(db, "SELECT count(DISTINCT digest) FROM runs"), 4, 0);
    assert_near(
        database_number(db, "SELECT count(DISTINCT hash) FROM inputs WHERE role = 'placement'"), 2,
        0);
}

static void a_bad_library_is_refused_and_no_run_is_stored(void **state)
{
    static const struct {
        const char *option, *code, *message;
    } CASES[] = {
        {"--queue", "int other;", "no symbol railsim_policy"},
        {"--queue", "const struct rs_policy railsim_policy = {0};", "set .size"},
        {"--queue",
         "struct { struct rs_policy old; long added; } railsim_policy = {{sizeof railsim_policy}, "
         "1};",
         "a newer railsim"},
        {"--queue", SCORE("return 0;"), "it is no queue rule"},
        {"--placement", NAN_FOR_TWO_GPUS, "it is no placement rule"},
        {"--queue", NAN_FOR_TWO_GPUS, "other.so: asked about job pair, its order is not"},
        {"--queue", COST("return -2;"), "job long, its victim cost"},
        {"--placement", SCORE("return INFINITY;"), "job long, its score"},
        {"--placement", SCORE("*m = 15; return 0;"), "job pair, its gpu_mask has another number"},
        {"--placement", SCORE("*m = (1 << j->gpus) - 1; return 0;"),
         "job pair, its gpu_mask has a GPU"},
    };

    (void)state;
    for (size_t i = 0; i < LENGTH_OF(CASES); i++)
        assert_fails(CASES[i].option, library_of(CASES[i].code), "10s", CASES[i].message);
    assert_fails("--queue", "mine.so", "10s", "write ./mine.so");
    assert_fails("--queue", scratch_path("absent.so"), "10s", "cannot read the plugin");
    assert_fails("--queue", scratch_file("text.so", "text"), "10s", "cc -shared");
}

static void a_bad_program_is_refused_and_no_run_is_stored(void **state)
{
    static const char *const CASES[][2] = {
        {"exit 4", "it exited with status 4"},
        {"echo hello", "it wrote 'hello' in place of {\"railsim_policy\""},
        {"echo '{\"railsim_policy\":2}'", "a newer railsim"},
        {CREATED "kill -9 $$", "job long, it died of signal 9"},
        {CREATED "echo '{\"n\":1,\"answer\":0}'", "in place of {\"n\": 2,"},
        {CREATED "echo '{\"n\":2,\"answer\":\"0\"}'", "an answer that is a number"},
        {CREATED "cat /dev/zero", "a line of over"},
    };

    (void)state;
    for (size_t i = 0; i < LENGTH_OF(CASES); i++)
        assert_fails("--queue", program_of(CASES[i][0]), "1min", CASES[i][1]);
    assert_fails("--queue", program_of(CREATED "sleep 600"), "100ms", "did not answer within");
    assert_fails("--queue", scratch_file("plain.py", "pass"), "10s", "chmod +x");
}

static void a_journal_loads_only_the_plugin_that_the_user_names(void **state)
{
    const char *journal = scratch_path("journal.jsonl");

    (void)state;
    DIGEST("--queue", PROGRAM, "--placement", example(), "--set", "plugin.lead=7200", "--journal",
           journal);
    assert_refused(railsim("replay", journal), "give it with --plugin");
    assert_refused(railsim("replay", journal, "--plugin", PROGRAM), "the very file that was used");
    assert_contains(railsim("replay", journal, "--plugin", PROGRAM, "--plugin", example()).out,
                    "No decision differs");

    const char *config = scratch_file("config", run_command("head", "-n1", journal).out);
    const char *serve[] = {railsim_path(), "serve",   "--plugin", PROGRAM,
                           "--plugin",     example(), NULL};

    assert_contains(run_program(serve, config).out, "\"status\":\"ok\"");
    serve[2] = NULL;
    assert_contains(run_program(serve, config).out, "give it with --plugin");
}

static void serve_and_the_console_name_the_job_of_an_illegal_answer(void **state)
{
    const char *argv[] = {railsim_path(),
                          "serve",
                          "--cluster",
                          "h100-8",
                          "--queue",
                          library_of(NAN_FOR_TWO_GPUS),
                          NULL};

    (void)state;
    assert_contains(
        run_program(argv, scratch_file("lines", "{\"type\":\"event\",\"kind\":\"submit\",\"job\":7,"
                                                "\"request\":{\"gpus\":2}}\n{\"type\":\"pass\"}\n"))
            .out,
        "job 7, and its order is not a finite number");
    argv[1] = "console";
    assert_refused(
        run_program(
            argv,
            scratch_file("lines", "sbatch -G 1 --wrap 'sleep 9'\nsbatch -G 2 --wrap 'sleep 9'\n")),
        "job 2, its order is not a finite number");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(settings_reach_their_rule_and_warn_under_others),
        cmocka_unit_test(rail_follows_the_wait_target_unless_it_has_its_own),
        cmocka_unit_test(a_victim_pays_for_its_checkpoint_and_restart_and_is_not_lost),
        cmocka_unit_test(a_policy_that_lets_nobody_work_still_ends),
        cmocka_unit_test(the_two_examples_decide_alike),
        cmocka_unit_test(the_other_verbs_warn_of_a_setting_with_no_plugin),
        cmocka_unit_test(a_core_with_no_simulator_warns_of_the_simulators_keys),
        cmocka_unit_test(explain_runs_a_plugin_only_if_it_is_named_and_unchanged),
        cmocka_unit_test(a_sweep_finds_it_beside_the_scenario_and_notices_a_rebuild),
        cmocka_unit_test(a_bad_library_is_refused_and_no_run_is_stored),
        cmocka_unit_test(a_bad_program_is_refused_and_no_run_is_stored),
        cmocka_unit_test(a_journal_loads_only_the_plugin_that_the_user_names),
        cmocka_unit_test(serve_and_the_console_name_the_job_of_an_illegal_answer),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}
