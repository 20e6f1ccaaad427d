/* One job gets one answer from `request`, `console`, `run` and a snapshot of a live cluster. */
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "core/mix.h"
#include "tests/support/harness.h"
#include "tests/support/query.h"

enum { SITES = 12, LONE_JOBS = 5, QUEUED_JOBS = 16, NODES = 4, MOST_WORDS = 40 };

static const char SQUEUE[] =
    "#!/bin/sh\n[ \"$1\" = --json=list ] && exec echo data_parser/v0.0.44\n"
    "cat \"${0%/*}/queue\"\n";
static const char SCONTROL[] = "#!/bin/sh\ncase $* in\n*config) echo 'SLURM_VERSION = 26.05.1';;\n"
                               "*node) for n in 1 2 3 4; do echo NodeName=n$n State=IDLE; done;;\n"
                               "*reservation) echo 'No reservations in the system';;\nesac\n";

static uint64_t stream;

static unsigned draw(unsigned choices)
{
    stream += MIX_INCREMENT;
    return (unsigned)(mix(stream) % choices);
}

#define ONE_OF(...) \
    ((const char *const[]){__VA_ARGS__})[draw(sizeof(const char *[]){__VA_ARGS__} / sizeof(char *))]

static int install(void **state)
{
    (void)state;
    return chmod(scratch_file("squeue", SQUEUE), 0700) ||
           chmod(scratch_file("scontrol", SCONTROL), 0700) ||
           setenv("PATH", text_printf("%s:%s", scratch_path(""), getenv("PATH")), 1);
}

struct site {
    const char *path, *text;
    unsigned cpus_per_gpu;
};

static struct site draw_site(uint64_t seed)
{
    stream = mix(seed);

    struct site site = {.cpus_per_gpu = 3 * draw(2)};
    const char *unit = ONE_OF("CR_Core_Memory", "CR_Core_Memory", "CR_CPU_Memory", "CR_Core");
    const char *memory =
        ONE_OF("DefMemPerCPU=3000", "DefMemPerNode=40000", "DefMemPerGPU=12000", "");
    const char *cores =
        ONE_OF("CoresPerSocket=16 ThreadsPerCore=1", "CoresPerSocket=8 ThreadsPerCore=2");

    site.text = text_printf("ClusterName=t\nGresTypes=gpu\nSelectType=select/cons_tres\n"
                            "SelectTypeParameters=%s\n%s\nEnforcePartLimits=ALL\n"
                            "NodeName=n[1-4] Sockets=2 %s RealMemory=100000 Gres=gpu:h100:8\n"
                            "PartitionName=DEFAULT State=UP%s\n"
                            "PartitionName=p Default=YES Nodes=ALL MaxTime=120\n"
                            "PartitionName=low Nodes=n[1-2] DefaultTime=10\n"
                            "PartitionName=high Nodes=n[3-4] DefaultTime=20 PriorityTier=5\n",
                            unit, memory, cores, site.cpus_per_gpu ? " DefCpuPerGPU=3" : "");
    site.path = scratch_file("slurm.conf", site.text);
    return site;
}

/* The words of the command have spaces between them. */
static struct finished run_words(const char *command, const char *input)
{
    const char *words[MOST_WORDS] = {railsim_path()};
    char *copy = strdup(command), *rest = NULL;

    for (size_t count = 1; (words[count] = strtok_r(count > 1 ? NULL : copy, " ", &rest));)
        assert_true(++count < MOST_WORDS);

    struct finished finished = run_program(words, input ? scratch_file("input", input) : NULL);

    free(copy);
    return finished;
}

static const char *text_after(const char *text, const char *key, const char *ends)
{
    assert_contains(text, key);
    text = strstr(text, key) + strlen(key);
    return text_printf("%.*s", (int)strcspn(text, ends), text);
}

/* A line for each job of the scenario or trace: when it starts, and on which nodes. */
static const char *replay(const char *rule, const char *arguments)
{
    const char *db = scratch_path("runs.db"), *lines = "";

    unlink(db);

    struct finished run =
        run_words(text_printf("run %s --db %s --set release_delay=0 --set network=off --queue %s",
                              arguments, db, rule),
                  NULL);

    if (run.status != 0)
        fail_msg("%s", run.err);

    const char *holdings = railsim("export", "holdings", "--db", db).out;

    for (int row = 0; row < database_number(db, "SELECT count(*) FROM jobs"); row++) {
        const char *from =
            text_printf("FROM jobs ORDER BY length(job_id), job_id LIMIT 1 OFFSET %d", row);
        const char *key =
            text_printf("\n%s,", database_text(db, text_printf("SELECT job_id %s", from)));
        bool holds[NODES] = {0};

        for (const char *at = holdings; (at = strstr(at + 1, key));)
            holds[strstr(at + strlen(key), ",n")[2] - '1'] = true;
        lines = text_printf("%s%s ", lines,
                            database_text(db, text_printf("SELECT CAST(start_s AS INT) %s", from)));
        for (int node = 0; node < NODES; node++)
            lines = holds[node] ? text_printf("%sn%d", lines, node + 1) : lines;
        lines = text_printf("%s\n", lines);
    }
    return lines;
}

/* From "n[1-2,4]" to "n1n2n4". */
static const char *expanded(const char *hosts)
{
    const char *names = "";

    for (const char *at = hosts; *(at += strcspn(at, "1234")); at++)
        for (char node = (char)(at[-1] == '-' ? at[-2] + 1 : *at); node <= *at; node++)
            names = text_printf("%sn%c", names, node);
    return names;
}

/* The same lines, from sbatch commands. */
static const char *at_console(const struct site *site, const char *rule, const char *commands)
{
    const char *lines = "";
    const char *out =
        run_words(
            text_printf("console --cluster %s --slurm-version 26.05 --queue %s", site->path, rule),
            text_printf("%sadvance 1d\nsqueue -h -t all -S i -o '@%%S %%N'\n", commands))
            .out;

    for (const char *at = out; (at = strchr(at, '@')); at++) {
        const char *clock = strchr(at, 'T') + 1;

        lines = text_printf("%s%ld %s\n", lines,
                            strtol(clock, NULL, 10) * 3600 + strtol(clock + 3, NULL, 10) * 60,
                            expanded(text_after(at, " ", "\n")));
    }
    return lines;
}

static const char *draw_options(void)
{
    const char *size =
        ONE_OF("--gpus=3", "--gpus=12", "--gpus=40", "-N2 --gpus=9", "-N2-3 --gres=gpu:2",
               "-n5 --gpus-per-task=3", "-n40", "-N3 --gres=gpu:h100:8", "--gres=gpu:9",
               "--gres=gpu:a100:1", "-N2 --ntasks-per-node=3", "-N1 --gpus=2 : -N2 --gpus=16");
    const char *cpus = ONE_OF("", "", "-c3", "-c20", "--exclusive");
    const char *memory = ONE_OF("", "", "--mem=30G", "--mem-per-cpu=9G", "--mem=0");
    const char *place = ONE_OF("", "", "-x n1", "-w n3", "-p low,high", "-p p,low --time-min=3",
                               "-p low", "-p none", "-t 600");

    return text_printf("%s %s %s %s", cpus, memory, place, size);
}

/* Returns whether it runs. */
static bool check_lone_job(const struct site *site, const char *options)
{
    const char *folder = scratch_path("saved"), *label = text_printf("%s%s: ", site->text, options);
    struct finished request = run_words(
        text_printf("request --cluster %s --slurm-version 26.05 --json -- %s", site->path, options),
        NULL);
    const char *console =
        at_console(site, "fcfs", text_printf("sbatch %s --wrap 'sleep 60'\n", options));

    run_command("rm", "-rf", folder);

    struct finished when =
        run_words(text_printf("slurm when --cluster %s --queue fcfs --json --save %s -- %s",
                              site->path, folder, options),
                  NULL);

    assert_int_equal(when.status, request.status);
    if (request.status != 0) {
        assert_int_equal(request.status, 1);
        assert_contains(when.err, text_after(request.out, "\"reason\": \"", "\""));
        assert_null(strstr(console, " n"));
        return false;
    }

    const char *nodes = expanded(text_after(when.out, "\"nodes\": \"", "\""));
    const char *expected = text_printf("%s0 %s\n", label, nodes);

    assert_int_equal(strtol(text_after(request.out, "\"nodes\": ", ","), NULL, 10),
                     strlen(nodes) / 2);
    assert_string_equal(
        text_printf("%s%s", label, replay("fcfs", text_printf("%s/scenario.yaml", folder))),
        expected);
    /* The console has a line for each component. */
    assert_string_equal(
        text_printf("%s0 %s\n", label,
                    strchr(console, '\n')[1] ? nodes : text_after(console, "0 ", "\n")),
        expected);
    return true;
}

static void a_job_on_an_idle_cluster_gets_one_answer(void **state)
{
    unsigned running = 0;

    (void)state;
    scratch_file("queue", "{\"jobs\":[]}");
    for (uint64_t seed = 1; seed <= SITES; seed++) {
        const struct site site = draw_site(seed);

        for (int job = 0; job < LONE_JOBS; job++)
            running += check_lone_job(&site, draw_options());
    }
    assert_in_range(running, SITES * LONE_JOBS / 4, SITES * LONE_JOBS * 3 / 4);
}

/* The same jobs as sbatch commands, as rows of a trace and as squeue lists them. */
struct queue {
    const char *commands, *rows, *listed;
};

static void add_job(struct queue *queue, const struct site *site, unsigned id)
{
    unsigned nodes = 1 + draw(3), gpus = 1 + draw(5), minutes = 1 + draw(60);
    unsigned cpus = draw(2) ? 1 + draw(15) : 0, memory_mib = draw(2) ? 10000 * (1 + draw(6)) : 0;
    const char *partitions = nodes > 2 ? "p" : ONE_OF("p", "low", "low,high", "p,high");
    unsigned least_minutes = draw(2) ? 1 + draw(minutes) / 8 : 0;

    queue->commands = text_printf(
        "%ssbatch -p%s%s -N%u --gpus-per-node=%u -t%u%s%s --wrap 'sleep %u'\n", queue->commands,
        partitions, least_minutes ? text_printf(" --time-min=%u", least_minutes) : "", nodes, gpus,
        minutes, cpus ? text_printf(" -c%u", cpus) : "",
        memory_mib ? text_printf(" --mem=%u", memory_mib) : "", 60 * minutes);
    queue->rows = text_printf("%s%u,0,%u,%u,%u,%u,%u,%u,\"%s\",%u\n", queue->rows, id, 60 * minutes,
                              60 * minutes, nodes, nodes * gpus, nodes * cpus, nodes * memory_mib,
                              partitions, 60 * least_minutes);
    queue->listed =
        text_printf("%s%s{\"job_id\":%u,\"job_state\":[\"PENDING\"],\"priority\":1,\"partition\":"
                    "\"%s\",\"time_minimum\":%u,\"time_limit\":%u,"
                    "\"node_count\":%u,\"cpus\":%u,\"tres_per_node\":\"gres/gpu:%u\"%s%s}",
                    queue->listed, id > 1 ? "," : "", id, partitions, least_minutes, minutes, nodes,
                    nodes * (cpus ? cpus : 1), gpus,
                    !cpus && site->cpus_per_gpu ? ",\"cpus_per_tres\":\"gres/gpu:3\"" : "",
                    memory_mib ? text_printf(",\"memory_per_node\":%u", memory_mib) : "");
}

static void a_queue_gets_one_schedule(void **state)
{
    const char *folder = scratch_path("snapshot");

    (void)state;
    for (uint64_t seed = 1; seed <= SITES; seed++) {
        const struct site site = draw_site(seed);
        const char *rule = seed % 3 ? "easy" : "fcfs";
        struct queue queue = {
            "", "job_id,submit,duration,time_limit,nodes,gpus,cpus,memory,partition,min_time\n",
            ""};

        for (unsigned id = 1; id <= QUEUED_JOBS; id++)
            add_job(&queue, &site, id);
        scratch_file("queue", text_printf("{\"jobs\":[%s]}", queue.listed));
        run_command("rm", "-rf", folder);
        assert_int_equal(railsim("slurm", "snapshot", folder, "--cluster", site.path).status, 0);

        const char *label = text_printf("%s%s", site.text, queue.commands);
        const char *expected = text_printf("%s%s", label, at_console(&site, rule, queue.commands));
        const char *trace = text_printf("--cluster %s --slurm-version 26.05 --trace %s", site.path,
                                        scratch_file("jobs.csv", queue.rows));

        assert_string_equal(text_printf("%s%s", label, replay(rule, trace)), expected);
        assert_string_equal(
            text_printf("%s%s", label, replay(rule, text_printf("%s/scenario.yaml", folder))),
            expected);
    }
}

static void a_sites_default_memory_holds_in_a_replay(void **state)
{
    const char *conf = scratch_file(
        "slurm.conf", "SelectType=select/cons_tres\nSelectTypeParameters=CR_Core_Memory\n"
                      "GresTypes=gpu\nDefMemPerCPU=40000\n"
                      "NodeName=n[1-4] CPUs=64 RealMemory=100000 Gres=gpu:h100:8\n"
                      "PartitionName=p Default=YES Nodes=ALL DefCpuPerGPU=1\n");
    const char *rows = "submit,duration,gpus,nodes,cpus,time_limit\n",
               *db = scratch_path("default.db");

    (void)state;
    for (int job = 0; job < 12; job++)
        rows = text_printf("%s0,600,1,1,1,1800\n", rows);
    assert_int_equal(
        railsim("run", "--cluster", conf, "--trace", scratch_file("jobs.csv", rows), "--db", db)
            .status,
        0);
    assert_string_equal(
        database_text(db, "SELECT sum(start_s < 600), sum(start_s >= 600) FROM jobs"), "8|4");
}

static void the_minimum_time_reaches_the_resolver_from_a_trace_and_from_sbatch(void **state)
{
    const struct site site = draw_site(1);
    const char *folder = scratch_path("least"), *db = scratch_path("least.db");
    const char *trace = scratch_file(
        "jobs.csv", "job_id,submit,duration,gpus,time_limit,min_time\na,0,60,1,600,1200\n");

    (void)state;
    assert_contains(railsim("trace", trace, "--csv").out, "min_time\na,0,60,1,600,1200\n");
    assert_contains(railsim("run", "--cluster", site.path, "--trace", trace, "--db", db).err,
                    "make --time-min no longer than --time");
    scratch_file("queue", "{\"jobs\":[]}");
    assert_int_equal(railsim("slurm", "when", "--cluster", site.path, "--save", folder, "--",
                             "-t60", "--time-min=7")
                         .status,
                     0);
    assert_contains(text_of_file(text_printf("%s/jobs.csv", folder)), ",420\n");
}

/* Job 1 leaves one node of `high` for 10 minutes, since job 2 then needs both. */
static void a_lowered_limit_ends_the_job_and_a_start_names_its_partition(void **state)
{
    const struct site site = draw_site(1);
    const char *db = scratch_path("lowered.db");
    const char *trace = scratch_file(
        "jobs.csv", "job_id,submit,duration,nodes,gpus,time_limit,min_time,partition\n"
                    "1,0,600,1,8,600,0,high\n2,0,60,2,16,60,0,high\n3,0,3000,1,8,3600,120,high\n");
    const char *commands = "sbatch -phigh -N1 --gpus=8 -t10 --wrap 'sleep 600'\n"
                           "sbatch -phigh -N2 --gpus=16 -t1 --wrap 'sleep 60'\n"
                           "sbatch -phigh -N1 --gpus=8 -t60 --time-min=2 --wrap 'sleep 3000'\n"
                           "sbatch -plow,high -N2 --gpus=16 -t30 --wrap 'sleep 3000'\n"
                           "sbatch -plow,high -N2 --gpus=16 -t40 --wrap 'sleep 3000'\n"
                           "squeue -h -S i -p low -o '%i %T %P'\nadvance 11m\n"
                           "squeue -h -S i -t all -j 3,5 -o '%i %T %P %l'\n";

    (void)state;
    assert_contains(
        run_words(text_printf("console --cluster %s --queue easy", site.path), commands).out,
        "4 RUNNING low\n5 PENDING high,low\n3 TIMEOUT high 10:00\n5 RUNNING high 40:00\n");
    assert_int_equal(
        railsim("run", "--cluster", site.path, "--trace", trace, "--db", db, "--queue", "easy")
            .status,
        0);
    assert_string_equal(database_text(db, "SELECT CAST(start_s AS INT), CAST(end_s AS INT), "
                                          "outcome FROM jobs WHERE job_id = '3'"),
                        "0|600|timed_out");
}

/* As Slurm 26.05 answers. */
static void the_first_partition_named_gives_the_default_time(void **state)
{
    const struct site site = draw_site(1);
    const char *commands = "sbatch -plow,high -N1 --exclusive --wrap 'sleep 60'\n"
                           "sbatch -pp,high -N1 --exclusive --wrap 'sleep 60'\n"
                           "sbatch -phigh,low -N1 --exclusive --wrap 'sleep 60'\n"
                           "sbatch -pp,high -N1 --exclusive --wrap 'sleep 60'\n"
                           "advance 10\nsqueue -h -S i -o '%P %l'\n";

    (void)state;
    assert_contains(
        run_words(text_printf("console --cluster %s --queue fcfs", site.path), commands).out,
        "high 10:00\nhigh UNLIMITED\nlow 20:00\np 2:00:00\n");
}

/* As Slurm 26.05 answers. */
static void every_partition_must_take_a_job_where_the_site_enforces_all(void **state)
{
    static const struct {
        const char *options;
        int status;
    } CASES[] = {{"-pp,hi -t100", 1},   {"-pp,hi -N4 -t5", 1},  {"-pp,small -N3 -t5", 1},
                 {"-pp,booked -t5", 1}, {"-pp,small -w n1", 1}, {"-pp,drained -t5", 0},
                 {"-pp,down -t5", 0},   {"-pp,hi", 0}};

    (void)state;
    for (int all = 0; all < 2; all++) {
        const char *conf = scratch_file(
            "enforcing.conf",
            text_printf("EnforcePartLimits=%s\nNodeName=n[1-8]\nPartitionName=p Nodes=ALL\n"
                        "PartitionName=hi Nodes=n[5-8] MaxTime=60 MaxNodes=3 PriorityTier=3\n"
                        "PartitionName=small Nodes=n[5-6]\nPartitionName=down Nodes=n5 State=DOWN\n"
                        "PartitionName=drained Nodes=n5 State=DRAIN\n"
                        "PartitionName=booked Nodes=n5 ReqResv=YES\n",
                        all ? "ALL" : "ANY"));

        for (size_t i = 0; i < sizeof CASES / sizeof *CASES; i++)
            if (run_words(text_printf("request --cluster %s -- %s", conf, CASES[i].options), NULL)
                    .status != (all ? CASES[i].status : 0))
                fail_msg("%s, under %s", CASES[i].options, all ? "ALL" : "ANY");
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_job_on_an_idle_cluster_gets_one_answer),
        cmocka_unit_test(a_queue_gets_one_schedule),
        cmocka_unit_test(a_lowered_limit_ends_the_job_and_a_start_names_its_partition),
        cmocka_unit_test(the_first_partition_named_gives_the_default_time),
        cmocka_unit_test(every_partition_must_take_a_job_where_the_site_enforces_all),
        cmocka_unit_test(a_sites_default_memory_holds_in_a_replay),
        cmocka_unit_test(the_minimum_time_reaches_the_resolver_from_a_trace_and_from_sbatch),
    };

    return cmocka_run_group_tests(tests, install, NULL);
}
