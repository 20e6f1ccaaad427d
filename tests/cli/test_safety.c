/* Whatever befalls a verb that writes, what was there before is still there, and whole. */
#include "tests/support/harness.h"

#include <signal.h>
#include <sqlite3.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

#include "core/array.h"
#include "tests/support/query.h"

#define SMALL " --cluster h100-64 --trace jobs.csv"
#define LONG " --cluster h100-64 --set generator.jobs=3000"
#define SERVE "serve --cluster h100-64"

enum { WRITERS = 8, KILLED = 128, PATIENCE_MS = 120000 };

/* Each is completed by the path that it writes. */
static const char *const STORERS[] = {
    "run" SMALL " --db ",
    "sweep" SMALL " --vary queue=easy,fcfs --seeds 1 --rows --db ",
    "size" SMALL " --target 'pass_rate >= 50%' --seeds 1 --db ",
    "merge other.db --db ",
    "check suite.yaml --write-baseline ",
};
static const char *const READERS[] = {"compare --db ", "export jobs --db ", "explain --db ",
                                      "report --db ", "merge --db spare.db "};
static const char *const JOURNALISTS[] = {"run" SMALL " --db spare.db --journal ",
                                          SERVE " --journal "};
static const char *const REPORTERS[] = {"report --db one.db -o ", "check suite.yaml --junit ",
                                        "check suite.yaml --markdown "};

/* In the scratch folder, where $r is the program. */
static struct child start(const char *script)
{
    const char *whole =
        text_printf("r=$(realpath \"$0\") && cd \"$1\" || exit 99\nset -e\n%s", script);

    return start_program(
        (const char *const[]){"sh", "-c", whole, railsim_path(), scratch_path(""), NULL}, NULL);
}

static struct finished expect(int status, const char *script)
{
    struct finished finished = finish_program(start(script));

    if (finished.status != status)
        fail_msg("%s\nended with %d, not %d:\n%s%s", script, finished.status, status, finished.out,
                 finished.err);
    return finished;
}

static struct finished expect_untouched(int status, const char *script, const char *name)
{
    expect(0, text_printf("cp %s before", name));

    struct finished finished = expect(status, script);

    expect(0, text_printf("cmp %s before", name));
    return finished;
}

static void assert_all_refuse(const char *const *verbs, size_t count, const char *name)
{
    for (size_t i = 0; i < count; i++)
        assert_contains(expect_untouched(2, text_printf("$r %s%s", verbs[i], name), name).err,
                        name);
}

static void assert_runs_are_whole(const char *name)
{
    const char *path = scratch_path(name);

    assert_string_equal(database_text(path, "PRAGMA integrity_check"), "ok");
    assert_string_equal(
        database_text(path, "SELECT run_id FROM runs r WHERE (SELECT count(*) FROM jobs j WHERE"
                            " j.run_id = r.run_id) IS NOT (SELECT value FROM metrics m WHERE"
                            " m.run_id = r.run_id AND m.name = 'jobs')"),
        "");
}

static double runs_in(const char *name)
{
    return database_number(scratch_path(name), "SELECT count(*) FROM runs");
}

static int prepare(void **state)
{
    (void)state;
    (void)signal(SIGINT, SIG_DFL); /* a shell's background job would pass it on as ignored */
    (void)signal(SIGPIPE, SIG_DFL);
    scratch_file("jobs.csv", "job_id,submit,duration,gpus\n1,0,600,16\n2,5,60,8\n");
    scratch_file("plan.yaml", "trace: jobs.csv\ncluster: h100-64\n");
    scratch_file("suite.yaml",
                 "checks:\n  - {name: a, scenario: plan.yaml, assert: [jobs == 2]}\n");
    scratch_file("long.yaml", "defaults: {cluster: h100-64, generator.jobs: 3000}\n"
                              "checks:\n- {name: a, assert: [jobs > 0]}\n"
                              "- {name: b, seeds: 4, assert: [jobs > 0]}\n");
    expect(0, "$r run plan.yaml --db one.db --journal one.jsonl\n"
              "$r run" LONG " --db other.db");
    return 0;
}

static void a_foreign_damaged_or_newer_database_is_refused_untouched(void **state)
{
    static const char *const NAMES[] = {"jobs.csv", "foreign.db", "newer.db", "cut.db"};

    (void)state;
    expect(0, "cp one.db newer.db; cp one.db foreign.db; head -c 40000 one.db > cut.db");
    database_text(scratch_path("newer.db"), "PRAGMA user_version = 1000");
    database_text(scratch_path("foreign.db"), "PRAGMA application_id = 7");
    for (size_t i = 0; i < LENGTH_OF(NAMES); i++) {
        assert_all_refuse(STORERS, LENGTH_OF(STORERS), NAMES[i]);
        assert_all_refuse(READERS, LENGTH_OF(READERS), NAMES[i]);
    }
}

static void a_journal_is_written_over_nothing_but_a_journal(void **state)
{
    static const char *const NAMES[] = {"jobs.csv", "plan.yaml", "one.db", "newer.jsonl"};

    (void)state;
    scratch_file("newer.jsonl", "{\"type\":\"config\",\"railsim_journal\":1000}\n");
    for (size_t i = 0; i < LENGTH_OF(NAMES); i++)
        assert_all_refuse(JOURNALISTS, LENGTH_OF(JOURNALISTS), NAMES[i]);
    scratch_file("torn.jsonl", "{\"type\":\"con");
    expect(0, "$r " SERVE " --journal torn.jsonl\n"
              "for name in torn.jsonl j.gz j.gz j.zst j.zst; do\n"
              "  $r run plan.yaml --db spare.db --journal $name; $r replay $name\ndone");
    expect_untouched(2, "$r run plan.yaml --set keep.user=nobody --journal one.jsonl", "one.jsonl");
}

static void a_report_replaces_no_input(void **state)
{
    static const char *const INPUTS[] = {"jobs.csv", "plan.yaml", "suite.yaml", "link.csv"};

    (void)state;
    expect(0, "ln -s jobs.csv link.csv");
    assert_all_refuse(REPORTERS, LENGTH_OF(REPORTERS), "one.db");
    for (size_t i = 0; i < LENGTH_OF(INPUTS); i++)
        assert_all_refuse(REPORTERS + 1, LENGTH_OF(REPORTERS) - 1, INPUTS[i]);
    expect(2, "$r check suite.yaml --junit both --markdown ./both");
    expect(2, "$r check suite.yaml --write-baseline new.db --junit ./new.db");
    expect(2, "$r run plan.yaml --db newer --journal ./newer");
    expect_untouched(0, "$r merge one.db --db one.db", "one.db");
}

/* A limit on the size of files stands in for the disk. */
static void a_full_disk_loses_nothing(void **state)
{
    (void)state;
    expect(0, "cp one.db full.db; echo old > full.html");
    for (size_t i = 0; i < LENGTH_OF(STORERS); i++) {
        expect_untouched(3, text_printf("ulimit -f 16; $r %sfull.db", STORERS[i]), "full.db");
        expect(3, text_printf("ulimit -f 16; $r %snever.db", STORERS[i]));
        expect(0, "test ! -s never.db");
    }
    expect_untouched(3, "ulimit -f 16; $r report --db one.db -o full.html", "full.html");
    expect(0, "$r check suite.yaml --junit full.xml");
    expect(3, "ulimit -f 0; $r check suite.yaml --junit full.xml");
    expect(0, "test ! -s full.xml");
    expect_untouched(3, "ulimit -f 16; $r run" LONG " --journal one.jsonl", "one.jsonl");
    assert_string_equal(expect(0, "find . -name '*.part' -o -name railsim.db").out, "");
    for (size_t i = 0; i < LENGTH_OF(JOURNALISTS); i++)
        expect(3, text_printf("echo '{\"type\":\"pass\"}' | $r %s/dev/full", JOURNALISTS[i]));
    for (size_t i = 1; i < LENGTH_OF(REPORTERS); i++)
        expect(3, text_printf("$r %s/dev/full", REPORTERS[i]));
    expect(3, "$r export jobs --db one.db > /dev/full");
}

static void a_read_only_folder_is_read_and_not_written(void **state)
{
    /* Root may write anywhere until it gives that up. */
    const char *as = geteuid() == 0 ? "setpriv --bounding-set=-dac_override " : "";

    (void)state;
    if (finish_program(start(text_printf("mkdir -m 555 probe; %ssh -c '! touch probe/a'", as)))
            .status != 0) {
        print_message("needs a user whom permissions bind\n");
        skip();
    }
    expect(0, "mkdir shut; cp one.db shut; chmod 555 shut");
    for (size_t i = 0; i < LENGTH_OF(STORERS); i++)
        expect_untouched(3, text_printf("%s$r %sshut/one.db", as, STORERS[i]), "shut/one.db");
    for (size_t i = 0; i < LENGTH_OF(JOURNALISTS); i++)
        expect(3, text_printf("%s$r %sshut/new", as, JOURNALISTS[i]));
    for (size_t i = 0; i < LENGTH_OF(REPORTERS); i++)
        expect(3, text_printf("%s$r %sshut/new", as, REPORTERS[i]));
    expect(0, text_printf("chmod 444 shut/one.db; %s$r export jobs --db shut/one.db\n"
                          "%s$r merge shut/one.db --db spare.db; chmod 755 shut",
                          as, as));
}

static void eight_writers_of_every_kind_share_a_new_database(void **state)
{
    struct child writers[WRITERS] = {
        start("$r merge other.db --db shared.db"),
        start("$r merge other.db one.db --db shared.db"),
        start("$r sweep" SMALL " --vary queue=sjf,fcfs --seeds 2 --rows --db shared.db"),
        start("$r check suite.yaml --write-baseline shared.db"),
    };

    (void)state;
    for (int i = 4; i < WRITERS; i++)
        writers[i] = start(text_printf("$r run" SMALL " --seed %d --db shared.db"
                                       " --journal shared.jsonl",
                                       i));
    for (int i = 0; i < WRITERS; i++)
        assert_int_equal(finish_program(writers[i]).status, 0);
    assert_near(runs_in("shared.db"), 2 + 4 + 1 + 4, 0);
    assert_runs_are_whole("shared.db");
    expect(0, "$r replay shared.jsonl");
}

/* Returns once a file that matches the pattern has something in it. */
static void await_file(const char *pattern)
{
    expect(0, text_printf("for i in $(seq %d); do\n"
                          "  for file in %s; do test ! -s \"$file\" || exit 0; done; sleep 0.01\n"
                          "done; exit 1",
                          PATIENCE_MS / 10, pattern));
}

static void a_live_journal_has_one_writer_and_outlives_it(void **state)
{
    struct child first = start("mkfifo quiet; exec $r " SERVE " --journal live.jsonl <> quiet");

    (void)state;
    await_file("live.jsonl");
    assert_contains(expect_untouched(3, "$r " SERVE " --journal live.jsonl", "live.jsonl").err,
                    "another program is writing it");
    kill(first.pid, SIGKILL);
    finish_program(first);
    expect(0, "$r " SERVE " --journal live.jsonl; $r replay live.jsonl");
}

/* Counted from when SQLite's own journal appears, so that the kills fall within the writing. */
static void kill_while_storing(const char *verb, long delay_us)
{
    const char *rollback = scratch_path("killed.db-journal");
    struct child child = start(text_printf("exec $r %skilled.db", verb));
    siginfo_t ended = {0};

    while (access(rollback, F_OK) != 0 && ended.si_pid == 0) {
        waitid(P_PID, (id_t)child.pid, &ended, WEXITED | WNOHANG | WNOWAIT);
        nanosleep(&(struct timespec){.tv_nsec = 100000}, NULL);
    }
    nanosleep(&(struct timespec){.tv_nsec = 1000 * delay_us}, NULL);
    kill(child.pid, SIGKILL);

    int status = finish_program(child).status;

    assert_true(status == 0 || status == KILLED + SIGKILL);
}

static void a_kill_at_any_moment_leaves_whole_runs(void **state)
{
    static const char *const VERBS[] = {
        "run" LONG " --db ",
        "merge other.db --db ",
        "sweep" LONG " --vary load=1,2 --seeds 1 --rows --db ",
        "size" LONG " --target 'pass_rate >= 50%' --seeds 1 --rows --db ",
        "check long.yaml --write-baseline ",
    };
    const char *first_run = expect(0, "$r export jobs --db one.db").out;

    (void)state;
    for (size_t i = 0; i < LENGTH_OF(VERBS); i++) {
        for (long delay_us = 0; delay_us < 30000; delay_us = 4 * delay_us + 1000) {
            expect(0, "rm -f killed.db*; cp one.db killed.db");
            kill_while_storing(VERBS[i], delay_us);
            assert_string_equal(expect(0, "$r export jobs --db killed.db --run 1").out, first_run);
            expect(0, "$r run plan.yaml --db killed.db");
            assert_runs_are_whole("killed.db");
        }
    }
}

/* Had the run gone on to its end, it would have been stored. */
static void a_run_that_is_stopped_keeps_the_old_journal_and_stores_nothing(void **state)
{
    static const int SIGNALS[] = {SIGINT, SIGTERM, SIGKILL};

    (void)state;
    for (size_t i = 0; i < LENGTH_OF(SIGNALS); i++) {
        struct child child = start("cp one.jsonl old.jsonl; cp one.db old.db\n"
                                   "exec $r run --set generator.jobs=300000 --db old.db"
                                   " --journal old.jsonl");

        await_file("old.jsonl.*.part");
        kill(child.pid, SIGNALS[i]);
        assert_int_equal(finish_program(child).status, KILLED + SIGNALS[i]);
        expect(0, "cmp one.jsonl old.jsonl; cmp one.db old.db; rm old.jsonl.*.part");
    }
}

static void kill_once_written(const char *script, const char *pattern)
{
    struct child child = start(script);

    await_file(pattern);
    kill(child.pid, SIGKILL);
    assert_int_equal(finish_program(child).status, KILLED + SIGKILL);
}

/* Its gnuplot passes the test of its terminals, and then never ends the first figure. */
static void a_report_that_is_killed_keeps_the_old_page_and_figures(void **state)
{
    (void)state;
    scratch_file("gnuplot", "#!/bin/sh\n"
                            "test -e tested || exec touch tested\n"
                            "echo yes > drawing; exec sleep 100\n");
    expect(0, "$r report --db one.db -o kept.html --figures kept\n"
              "cat other.db kept.html kept/* > sum; chmod +x gnuplot");
    kill_once_written("PATH=$PWD:$PATH exec $r report --db other.db -o kept.html --figures kept",
                      "drawing");
    expect(0, "cat other.db kept.html kept/* | cmp - sum");
}

static void a_closed_pipe_ends_a_verb_quietly_and_costs_no_run(void **state)
{
    const char *closed = "rm -f pipe; mkfifo pipe; exec 3<> pipe 4> pipe 3<&-; exec $r";

    (void)state;
    assert_string_equal(
        expect(KILLED + SIGPIPE, text_printf("%s export jobs --db other.db >&4", closed)).err, "");
    expect(KILLED + SIGPIPE, text_printf("%s run plan.yaml --db piped.db >&4", closed));
    expect(KILLED + SIGPIPE, text_printf("%s merge other.db --db piped.db >&4", closed));
    assert_near(runs_in("piped.db"), 2, 0);
    expect(3, "$r run plan.yaml --db piped.db >&-");
    expect(0, "echo '{\"type\":\"pass\"}' | $r " SERVE " --journal piped.jsonl"
              " --set plan.depth=5 2>&-; $r replay piped.jsonl; ! grep warning piped.jsonl");
    assert_near(runs_in("piped.db"), 3, 0);
    assert_runs_are_whole("piped.db");
}

/* Words that run a command with this C code in front of libc's. */
static const char *preloading(const char *code)
{
    scratch_file("shim.c", code);
    expect(0, "cc -shared -fPIC -o shim.so shim.c -ldl");
    return "LD_PRELOAD=$PWD/shim.so ASAN_OPTIONS=verify_asan_link_order=0:$ASAN_OPTIONS";
}

static const char *without_pauses(void)
{
    return preloading("int usleep(unsigned us) { return 0; }\n"
                      "int nanosleep(const void *span, void *left) { return 0; }\n");
}

static const char *without_locks(const char *cause)
{
    return preloading(text_printf(
        "#include <errno.h>\n#include <sys/syscall.h>\n#include <linux/fcntl.h>\n"
        "long syscall(long, ...);\n"
        "int fcntl(int file, int order, void *with) {\n"
        "    if (order == F_SETLK || order == F_SETLKW || order == F_GETLK)\n"
        "        return errno = %s, -1;\n"
        "    return syscall(SYS_fcntl, file, order, with);\n}\n"
        "int fcntl64(int file, int order, void *with) { return fcntl(file, order, with); }\n",
        cause));
}

/* As an sqlite3 shell would, until the caller closes it. */
static sqlite3 *hold(const char *name, const char *sql)
{
    sqlite3 *holder;

    assert_int_equal(sqlite3_open(scratch_path(name), &holder), SQLITE_OK);
    assert_int_equal(sqlite3_exec(holder, sql, NULL, NULL, NULL), SQLITE_OK);
    return holder;
}

/* Each table is far more than a pipe holds, and the reader stops after its first lines. */
static void a_slow_reader_of_an_export_holds_nobody_up(void **state)
{
    static const char *const TABLES[] = {"jobs", "holdings", "nodes", "outages", "faults"};

    (void)state;
    expect(0, "$r run --cluster h100-131072 --set generator.jobs=6000 --set generator.gpus=16"
              " --failures llama3 --db slow.db");
    for (size_t i = 0; i < LENGTH_OF(TABLES); i++)
        expect(0, text_printf("$r export %s --db slow.db --run 1 > whole\n"
                              "test $(wc -c < whole) -gt 100000\n"
                              "$r export %s --db slow.db --run 1 | {\n"
                              "  dd bs=1 count=5000\n"
                              "  timeout 100 $r run plan.yaml --db slow.db > /dev/null; cat\n"
                              "} | cmp - whole",
                              TABLES[i], TABLES[i]));
}

static void a_writer_that_waits_says_so_and_lets_others_read(void **state)
{
    (void)state;
    for (size_t i = 0; i < LENGTH_OF(STORERS); i++) {
        expect(0, "rm -f told; cp one.db held.db");

        sqlite3 *holder = hold("held.db", "BEGIN; SELECT count(*) FROM runs");
        struct child writer = start(text_printf("$r %sheld.db 2> told", STORERS[i]));

        expect(0, "timeout 100 sh -c 'until grep -qs \"waiting for held.db\" told;"
                  " do sleep 0.02; done'");
        expect(0, "timeout 100 $r compare --db held.db");
        sqlite3_close(holder);
        assert_int_equal(finish_program(writer).status, 0);
        assert_true(runs_in("held.db") > 1);
    }
}

static void whoever_gives_up_on_a_lock_says_why(void **state)
{
    static const char *const LOCKS[] = {"BEGIN; SELECT count(*) FROM runs", "BEGIN IMMEDIATE",
                                        "BEGIN EXCLUSIVE"};
    const char *impatient = without_pauses();

    (void)state;
    expect(0, "cp one.db held.db");
    for (size_t k = 0; k < LENGTH_OF(LOCKS); k++) {
        sqlite3 *holder = hold("held.db", LOCKS[k]);
        bool stops_readers = k + 1 == LENGTH_OF(LOCKS);

        for (size_t i = 0; i < (stops_readers ? LENGTH_OF(READERS) : LENGTH_OF(STORERS)); i++) {
            const char *verb = stops_readers ? READERS[i] : STORERS[i];
            const char *err = expect(3, text_printf("%s $r %sheld.db", impatient, verb)).err;

            assert_contains(err, "waiting for held.db");
            assert_contains(err, "held.db: another process has kept the database locked");
        }
        sqlite3_close(holder);
    }
    expect(0, "cmp one.db held.db");
}

static void a_file_system_without_locks_is_named_at_once(void **state)
{
    static const char *const CAUSES[] = {"ENOLCK", "ENOSYS", "EOPNOTSUPP"};

    (void)state;
    expect(0, "mkdir mount");
    for (size_t k = 0; k < LENGTH_OF(CAUSES); k++) {
        const char *lockless = without_locks(CAUSES[k]);

        for (size_t i = 0; i < LENGTH_OF(STORERS); i++)
            assert_contains(
                expect(3, text_printf("%s $r %smount/new.db", lockless, STORERS[i])).err,
                "mount/new.db: its file system cannot lock files");
        for (size_t i = 0; i < LENGTH_OF(READERS); i++)
            assert_contains(expect(3, text_printf("%s $r %sone.db", lockless, READERS[i])).err,
                            "on a local disk");
        /* A simulation would leave its journal. */
        expect(3, text_printf("%s $r run plan.yaml --db mount/new.db --journal mount/j", lockless));
        assert_string_equal(expect(0, "ls -A mount").out, "");
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_foreign_damaged_or_newer_database_is_refused_untouched),
        cmocka_unit_test(a_journal_is_written_over_nothing_but_a_journal),
        cmocka_unit_test(a_report_replaces_no_input),
        cmocka_unit_test(a_full_disk_loses_nothing),
        cmocka_unit_test(a_read_only_folder_is_read_and_not_written),
        cmocka_unit_test(eight_writers_of_every_kind_share_a_new_database),
        cmocka_unit_test(a_live_journal_has_one_writer_and_outlives_it),
        cmocka_unit_test(a_kill_at_any_moment_leaves_whole_runs),
        cmocka_unit_test(a_run_that_is_stopped_keeps_the_old_journal_and_stores_nothing),
        cmocka_unit_test(a_report_that_is_killed_keeps_the_old_page_and_figures),
        cmocka_unit_test(a_closed_pipe_ends_a_verb_quietly_and_costs_no_run),
        cmocka_unit_test(a_slow_reader_of_an_export_holds_nobody_up),
        cmocka_unit_test(a_writer_that_waits_says_so_and_lets_others_read),
        cmocka_unit_test(whoever_gives_up_on_a_lock_says_why),
        cmocka_unit_test(a_file_system_without_locks_is_named_at_once),
    };

    return cmocka_run_group_tests(tests, prepare, NULL);
}
