/* However a plugin ends or hangs its process, no verb takes the work for done. */
#include "tests/support/harness.h"

#include <signal.h>
#include <stdlib.h>
#include <string.h>

#include "core/array.h"

#define SMALL " --cluster h100-16 --trace jobs.csv"
#define PLUGIN " --queue ./unruly.so"
#define REPORTS " --junit out.xml --markdown out.md"
#define SUBMIT "{\"type\":\"event\",\"kind\":\"submit\",\"job\":1,\"request\":{\"gpus\":8}}"

/* It does $DEED at $MOMENT, so the file and its hash are those of a plugin that behaves. */
static const char SOURCE[] =
    "#include <signal.h>\n#include <stdlib.h>\n#include <string.h>\n"
    "#include <unistd.h>\n#include <railsim_policy.h>\n"
    "static int is(const char *name, const char *value)\n"
    "{ return getenv(name) && !strcmp(getenv(name), value); }\n"
    "static void act(const char *moment) {\n"
    "    if (!is(\"MOMENT\", moment)) return;\n"
    "    if (is(\"DEED\", \"exit\")) exit(0);\n"
    "    if (is(\"DEED\", \"_exit\")) _exit(0);\n"
    "    if (is(\"DEED\", \"exit1\")) _exit(1);\n"
    "    if (is(\"DEED\", \"exec\")) execlp(\"true\", \"true\", (char *)0);\n"
    "    if (is(\"DEED\", \"abort\")) abort();\n"
    "    if (is(\"DEED\", \"segv\")) { signal(SIGSEGV, SIG_DFL); raise(SIGSEGV); }\n"
    "    if (is(\"DEED\", \"spawn\")) { system(\"sleep 100 & echo $! >> pids\"); return; }\n"
    "    if (is(\"DEED\", \"hang\")) system(\"sleep 100 & echo $PPID $! >> pids\");\n"
    "    if (is(\"DEED\", \"stall\")) system(\"echo $PPID >> pids\");\n"
    "    for (int file = 2; is(\"DEED\", \"mute\") && file < 99; file++) close(file);\n"
    "    for (;;) pause();\n"
    "}\n"
    "__attribute__((constructor)) static void load(void) { act(\"load\"); }\n"
    "__attribute__((destructor)) static void unload(void) { act(\"unload\"); }\n"
    "static const char *create(const struct rs_setting *s, size_t n, void **state)\n"
    "{ act(\"create\"); return 0; }\n"
    "static double order(void *s, const struct rs_job_view *j) { act(\"order\"); return 0; }\n"
    "static double score(void *s, const struct rs_job_view *j, const struct rs_node_view *n,\n"
    "                    uint64_t *mask) { act(\"order\"); return 0; }\n"
    "const struct rs_policy railsim_policy = {.size = sizeof(struct rs_policy),\n"
    "    .create = create, .order = order, .score = score};\n";

static const struct {
    const char *name, *diagnosis;
} DEEDS[] = {
    {"exit", "exited with status 0 before"},  {"_exit", "exited with status 0 before"},
    {"exit1", "exited with status 1 before"}, {"exec", "exited with status 0 before"},
    {"abort", "(signal 6, SIGABRT)"},         {"segv", "(signal 11, SIGSEGV)"},
};
static const char *const MOMENTS[] = {"load", "create", "order"};

/* In the scratch folder, where $r is the program and $top the sources. */
static struct child start(const char *script)
{
    const char *lines = text_printf(
        "top=$PWD r=$(realpath \"$0\"); cd \"$1\" || exit 99; ulimit -c 0; set -e; %s", script);
    const char *const words[] = {"sh", "-c", lines, railsim_path(), scratch_path(""), NULL};

    return start_program(words, NULL);
}

#define EXPECT(status, ...) expect(status, text_printf(__VA_ARGS__))

static struct finished expect(int status, const char *script)
{
    struct finished shell = finish_program(start(script));

    if (shell.status != status)
        fail_msg("not %d but %d from %s\n%s%s", status, shell.status, script, shell.out, shell.err);
    return shell;
}

static int prepare(void **state)
{
    static const char SUITE[] = "defaults: {trace: jobs.csv, cluster: h100-16}\nchecks:\n"
                                "- {name: first, assert: [jobs == 3]}\n"
                                "- {name: mine, scenario: {queue: %s}, assert: [jobs == 3]}\n"
                                "- {name: last, assert: [jobs == 3]}\n";

    (void)state;
    (void)signal(SIGINT, SIG_DFL);
    scratch_file("jobs.csv", "job_id,submit,duration,gpus\n1,0,600,16\n2,5,60,8\n3,6,60,8\n");
    scratch_file("suite.yaml", text_printf(SUITE, "./unruly.so"));
    scratch_file("piped.yaml", text_printf(SUITE, "./program"));
    scratch_file("program", "#!/bin/sh\nsleep 100 & echo $$ $! >> pids; wait\n");
    scratch_file("unruly.c", SOURCE);
    scratch_file("asks", SUBMIT "\n{\"type\":\"pass\",\"at_us\":0}\n");
    scratch_file("typed", "sbatch --gpus 8 --wrap 'sleep 9'\n");
    expect(0, "chmod +x program; cc -w -shared -fPIC -I\"$top/core\" -o unruly.so unruly.c\n"
              "$r run" SMALL PLUGIN " --db good.db --journal good.jsonl");
    return 0;
}

static void begin_green(void)
{
    expect(0, "rm -f pids; $r check suite.yaml --write-baseline base.db" REPORTS "\n"
              "grep -q 'failures=\"0\" errors=\"0\"' out.xml; cp base.db before.db");
}

static void assert_nothing_is_stale(void)
{
    assert_contains(text_of_file(scratch_path("out.xml")), "errors=\"1\"");
    assert_contains(text_of_file(scratch_path("out.md")), "## railsim check: did not finish");
    expect(0, "cmp base.db before.db");
}

/* A process that nobody has reaped yet is a zombie, and counts as gone. */
static void assert_all_are_gone(void)
{
    expect(0, "test -s pids; for pid in $(cat pids); do timeout 60 sh -c \"\n"
              "  while grep -qs '^State:.[^Z]' /proc/$pid/status; do sleep 0.02; done\"\ndone");
}

static void no_verb_succeeds_when_a_plugin_ends_its_process(void **state)
{
    static const char *const VERBS[] = {
        "run" SMALL PLUGIN " --db never.db",
        "sweep" SMALL PLUGIN " --vary load=1,2 --seeds 1 --db never.db",
        "size" SMALL PLUGIN " --target 'pass_rate >= 50%' --seeds 1 --db never.db",
        "explain --db good.db --plugin unruly.so",
        "pack" SMALL " --placement ./unruly.so",
        "replay good.jsonl --plugin unruly.so",
        "serve --cluster h100-16" PLUGIN " < asks",
        "console --cluster h100-16" PLUGIN " < typed",
    };

    (void)state;
    for (size_t v = 0; v < LENGTH_OF(VERBS); v++) {
        EXPECT(0, "$r %s; rm -f never.db", VERBS[v]);
        for (size_t i = 0; i < LENGTH_OF(DEEDS); i++) {
            for (size_t m = 0; m < LENGTH_OF(MOMENTS); m++) {
                const char *err =
                    EXPECT(3, "DEED=%s MOMENT=%s $r %s", DEEDS[i].name, MOMENTS[m], VERBS[v]).err;

                assert_contains(err, DEEDS[i].diagnosis);
                assert_contains(err, "unruly.so");
            }
        }
        expect(0, "test ! -e never.db");
    }
}

static void a_supervised_verb_keeps_its_own_statuses_and_signals(void **state)
{
    static const int SIGNALS[] = {SIGINT, SIGTERM, SIGKILL};

    (void)state;
    expect(2, "$r run" SMALL PLUGIN " --set keep.user=nobody");
    expect(3, "DEED=_exit MOMENT=unload $r run" SMALL PLUGIN " --set keep.user=nobody");
    for (size_t i = 0; i < LENGTH_OF(SIGNALS); i++) {
        expect(0, "rm -f pids");

        struct child run = start("DEED=stall MOMENT=order exec $r run" SMALL PLUGIN);

        expect(0, "timeout 60 sh -c 'until test -s pids; do sleep 0.02; done'");
        kill(run.pid, SIGNALS[i]);
        assert_int_equal(finish_program(run).status, 128 + SIGNALS[i]);
        assert_all_are_gone();
    }
}

static void assert_check_breaks_down(const char *command, const char *diagnosis, const char *plugin)
{
    struct finished check = EXPECT(3, "%s --write-baseline base.db" REPORTS, command);
    const char *const told[] = {check.out, check.err, text_of_file(scratch_path("out.xml"))};

    for (size_t i = 0; i < LENGTH_OF(told); i++) {
        assert_contains(told[i], "mine");
        assert_contains(told[i], diagnosis);
        assert_contains(told[i], plugin);
    }
    assert_nothing_is_stale();
    assert_string_equal(expect(0, "find . -name '*.part*'").out, "");
}

static void check_diagnoses_a_run_that_ends_early(void **state)
{
    static const char *const TIMES[] = {"load", "create", "order", "unload"};

    (void)state;
    for (size_t i = 0; i < LENGTH_OF(DEEDS); i++) {
        for (size_t m = 0; m < LENGTH_OF(TIMES); m++) {
            begin_green();
            assert_check_breaks_down(
                text_printf("DEED=%s MOMENT=%s $r check suite.yaml", DEEDS[i].name, TIMES[m]),
                DEEDS[i].diagnosis, "unruly.so");
            assert_contains(text_of_file(scratch_path("out.md")), "1 not judged, 2 passed");
        }
    }
}

static void check_ends_a_run_that_hangs_and_all_that_it_started(void **state)
{
    static const char *const HANGS[][2] = {
        {"DEED=hang MOMENT=load $r check suite.yaml", "unruly.so"},
        {"DEED=hang MOMENT=order $r check suite.yaml", "unruly.so"},
        {"$r check piped.yaml", "program"},
    };

    (void)state;
    for (size_t i = 0; i < LENGTH_OF(HANGS); i++) {
        begin_green();
        assert_check_breaks_down(text_printf("%s --only mine --timeout 2s", HANGS[i][0]),
                                 "timed out after 2s", HANGS[i][1]);
        assert_all_are_gone();
    }
    expect(3, "DEED=mute MOMENT=order $r check suite.yaml --only mine --timeout 1s");
    expect(0, "rm pids; DEED=spawn MOMENT=create $r check suite.yaml");
    assert_all_are_gone();
}

static void a_check_that_is_stopped_leaves_nothing_stale_or_running(void **state)
{
    static const int SIGNALS[] = {SIGINT, SIGTERM, SIGKILL};
    static const char *const SUITES[] = {"suite.yaml", "piped.yaml"};

    (void)state;
    for (size_t i = 0; i < LENGTH_OF(SIGNALS); i++) {
        for (size_t k = 0; k < LENGTH_OF(SUITES); k++) {
            begin_green();

            struct child check = start(text_printf(
                "DEED=hang MOMENT=order exec $r check %s --write-baseline base.db" REPORTS,
                SUITES[k]));

            expect(0, "timeout 60 sh -c 'until test -s pids; do sleep 0.02; done'");
            kill(check.pid, SIGNALS[i]);
            assert_int_equal(finish_program(check).status, 128 + SIGNALS[i]);
            assert_all_are_gone();
            assert_nothing_is_stale();
            if (SIGNALS[i] == SIGKILL)
                expect(0, "rm base.db.*.part");
            assert_string_equal(expect(0, "find . -name '*.part*'").out, "");
        }
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(no_verb_succeeds_when_a_plugin_ends_its_process),
        cmocka_unit_test(a_supervised_verb_keeps_its_own_statuses_and_signals),
        cmocka_unit_test(check_diagnoses_a_run_that_ends_early),
        cmocka_unit_test(check_ends_a_run_that_hangs_and_all_that_it_started),
        cmocka_unit_test(a_check_that_is_stopped_leaves_nothing_stale_or_running),
    };

    return cmocka_run_group_tests(tests, prepare, NULL);
}
