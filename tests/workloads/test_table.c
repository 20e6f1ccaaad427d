#include "tests/support/traces.h"

#include "core/array.h"
#include "core/mix.h"

#define HEADER "job_id,submit,duration,gpus\n"

static const char *own(const char *rows)
{
    return trace_as_text(text_printf(HEADER "%s", rows), NULL);
}

static void our_own_format_reads_back_as_it_is_written(void **state)
{
    const char *text =
        "job_id,submit,duration,gpus,time_limit,nodes,cpus,memory,segment,gpu_type,user,account,"
        "qos\n"
        "\"#1\",0.000001,100.5,16,3600,2,32,65536,1,h100,zo\xc3\xab,\"a,\"\"b\"\"\",high\n"
        "2,5,0,0,,,,,,,,,\n";

    (void)state;
    assert_string_equal(trace_as_text(text, NULL), text);
}

static void reads_a_table_however_it_was_saved(void **state)
{
    static const char *const TEXTS[] = {
        "\xef\xbb\xbfGPUs;Duration;Submit;Job ID\r\n8;5400,5;60;a\r\n;;;\r\n",
        "job_id\tsubmit\tduration\tgpus\t\na\t1 min\t01:30:00.5\t8.0\t\n",
        "# a comment\n\njob_id | submit | duration | gpus\na | 6e1 | 5,400.5 | 8\n# another",
    };

    (void)state;
    for (size_t i = 0; i < LENGTH_OF(TEXTS); i++)
        assert_string_equal(trace_as_text(TEXTS[i], NULL), HEADER "a,60,5400.5,8\n");
}

static void sorts_by_arrival_and_keeps_the_order_of_ties(void **state)
{
    (void)state;
    assert_string_equal(own("z,9,1,1\ny,3,1,1\nx,9,1,1\nw,0,1,1\n"),
                        HEADER "w,0,1,1\ny,3,1,1\nz,9,1,1\nx,9,1,1\n");
}

static void merges_copies_and_renames_other_jobs_with_the_same_id(void **state)
{
    (void)state;
    assert_string_equal(own("a,0,1,1\na,0,1,1\na,1,2,1\na~2,2,1,1\n"),
                        HEADER "a,0,1,1\na~3,1,2,1\na~2,2,1,1\n"
                               "1 merged: a copy of an earlier row (line 3)\n"
                               "1 renamed to ID~N: an earlier job has the same id (line 4)\n");
    assert_string_equal(trace_as_text("submit,duration,gpus\n0,1,1\n0,1,1\n", NULL),
                        HEADER "1,0,1,1\n2,0,1,1\n");
}

static void accounts_for_every_line_that_is_no_job(void **state)
{
    (void)state;
    assert_string_equal(trace_as_text("March jobs\n" HEADER
                                      "a,0,5,1\nb,0,,1\nc,NA,5,1\n#d,0,5,1\n" HEADER
                                      "Total,0,15,4\n",
                                      NULL),
                        HEADER "a,0,5,1\n1 skipped: no run time (line 4)\n"
                               "1 skipped: no submit time (line 5)\n"
                               "1 skipped: commented out with # (line 6)\n"
                               "1 skipped: the total of the rows above (line 8)\n"
                               "1 ignored: text above the header (line 1)\n"
                               "1 ignored: the header again (line 7)\n");
    assert_string_equal(own("total,0,1,1\nb,1,1,1\n"), HEADER "total,0,1,1\nb,1,1,1\n");
}

static void refuses_a_bad_row_with_its_line_and_value(void **state)
{
    static const char *const CASES[][2] = {
        {"a,0,5,8x\n", ":2: gpus: \"8x\" is not a whole number"},
        {"a,0,5,1.5\n", "nor a part of one GPU"},
        {"a,0,5,0.0001\n", "nor a part of one GPU"},
        {"a,0,5,\n", "write 0 for a job without GPUs"},
        {"a,0,5,4294967297\n", "is too large"},
        {"a,0,-5,1\n", ":2: duration: \"-5\" is negative"},
        {"a,0,NaN,1\n", "\"NaN\" is not a length of time"},
        {"a,0,10:30,1\n", "\"10:30\" is not a length of time"},
        {"a,09:30:00,5,1\n", "\"09:30:00\" is not a time"},
        {"a,0,1e300,1\n", ":2: duration: \"1e300\" looks like another unit"},
        {"a,0,\"1,234\",1\n", ":2: \"1,234\" may have a decimal mark or a thousands separator"},
        {"a,0,5,1\nb,0,5\n", ":3: the row that begins \"b\" has 3 cells, and the header has 4"},
        {"a,0,5,1,1\n", "has 5 cells"},
        {"a,0,5,1\nb,2024-03-01,5,1\n", ":3: submit: \"2024-03-01\" is a date, after"},
        {"a,2024-03-01,5,1\nb,0,5,1\n", ":3: submit: \"0\" is a number, after"},
        {"a,01/03/2024,5,1\n", "--columns 'submit=submit:dmy'"},
        {"", "there are no jobs below the header"},
    };

    (void)state;
    for (size_t i = 0; i < LENGTH_OF(CASES); i++)
        assert_contains(own(CASES[i][0]), CASES[i][1]);
    assert_contains(trace_as_text("submit,duration,gpus,gpus\n0,1,1,2\n", NULL), "two columns");
}

static void warns_of_a_column_that_may_be_misspelt(void **state)
{
    (void)state;
    assert_contains(trace_as_text("submit,duration,gpus,time_limt\n0,1,1,2\n", NULL),
                    "columns not read: time_limt");
}

static void knows_the_published_layouts(void **state)
{
    static const char *const CASES[][2] = {
        {"job_id,arrival_s,service_sec,gpu_count\n7#0,4.0,60.0,2\n", HEADER "7#0,4,60,2\n"},
        {"timestamp,duration,num_gpus,gpu_time,cluster\n2021-01-01 00:01:00,5.0,2,10.0,1e5\n"
         "2021-01-01 00:00:00,7.0,1,7.0,ab\n",
         "job_id,submit,duration,gpus,account\n2,0,7,1,ab\n1,60,5,2,1e5\n"},
        {"job_id,user,vc,gpu_num,cpu_num,node_num,state,submit_time,start_time,end_time,duration\n"
         "1,u,v,16,64,2,FAILED,2021-01-01 00:00:00,2021-01-01 00:00:10,2021-01-01 00:00:40,30\n",
         "job_id,submit,duration,gpus,nodes,cpus,user,account\n1,0,30,16,2,64,u,v\n"},
        /* Kalos, whose duration includes the wait. */
        {"job_id,node_num,gpu_num,mem_per_pod_GB,submit_time,start_time,end_time,duration\n"
         "k,1,8,99,2021-01-01 08:00:00+08:00,2021-01-01 00:00:10Z,2021-01-01 00:00:40Z,40\n"
         "l,1,8,99,2021-01-01 00:00:00Z,,2021-01-01 00:00:40Z,40\n",
         "job_id,submit,duration,gpus,nodes\nk,0,30,8,1\n1 skipped: never started (line 3)\n"},
    };

    (void)state;
    for (size_t i = 0; i < LENGTH_OF(CASES); i++)
        assert_string_equal(trace_as_text(CASES[i][0], NULL), CASES[i][1]);
}

static void proposes_a_mapping_for_an_unknown_header(void **state)
{
    const char *message = trace_as_text("# note\nname,submit_time,took,num_gpus\na,0,1,1\n", NULL);

    (void)state;
    assert_contains(message, ":2: not a known layout");
    assert_contains(message, "'job_id=name,submit=submit_time,duration=COLUMN,gpus=num_gpus'");
    assert_contains(trace_as_text("Jobs\n,at,took\n0,1,2\n", NULL), ":2: not a known layout");
}

static void maps_columns_and_units_and_keeps_those_with_our_names(void **state)
{
    (void)state;
    assert_string_equal(trace_as_text("job_id,at,Ran (min),cards,ram,user\na,1500,2,8,4,u\n",
                                      "submit=at:ms,duration=Ran (min),gpus=cards,memory=ram:GiB"),
                        "job_id,submit,duration,gpus,memory,user\na,1.5,120,8,4096,u\n");
    assert_string_equal(trace_as_text("submit,from,to,gpus\n0,5,12,1\n0,9,8,1\n",
                                      "submit=submit:s,start=from:s,end=to:s"),
                        HEADER
                        "1,0,7,1\n1 skipped: submit, start and end are out of order (line 3)\n");
    assert_string_equal(
        trace_as_text("submit,duration,gpus,nodes\n01/03/2024,1,1,4\n02/03/2024,1,1,4\n",
                      "submit=submit:dmy,nodes="),
        HEADER "1,0,1,1\n2,86400,1,1\n");
}

static void refuses_a_bad_mapping(void **state)
{
    static const char *const CASES[][2] = {
        {"gpus", "is not FIELD=COLUMN"},
        {"gpu=gpus", "did you mean \"gpus\"?"},
        {"gpus=cards", "there is no such column"},
        {"submit=submit:years", "\"years\" is not a unit of submit"},
        {"gpus=gpus,gpus=gpus", "given twice"},
    };

    (void)state;
    for (size_t i = 0; i < LENGTH_OF(CASES); i++)
        assert_contains(trace_as_text(HEADER "a,0,1,1\n", CASES[i][0]), CASES[i][1]);
}

static void times_in_another_unit_never_pass_silently_as_seconds(void **state)
{
    (void)state;
    assert_contains(trace_as_text("at,duration,gpus\n0,1,1\n2000000000000,1,1\n", "submit=at"),
                    ":3: at: \"2000000000000\" looks like microseconds");
    assert_contains(trace_as_text("at,duration,gpus\n45000.25,1,1\n", "submit=at"), "submit=at:d");
    assert_contains(trace_as_text("at,duration,gpus\n500,1,1\n", "submit=at"),
                    "at was read as seconds");
    assert_contains(own("a,0,1,1\nb,2000000000,1,1\n"), "but looks like milliseconds");
    assert_contains(own("a,45000.25,1,1\n"), "submit=submit:d");
    assert_string_equal(own("a,1700000000,1,1\n"), HEADER "a,1700000000,1,1\n");
}

#define JOB_TABLE                                                  \
    "id_job,timelimit,time_submit,time_start,time_end,gpu_count\n" \
    "1,240,1772438400,1772438400,1772445600,2\n"                   \
    "2,4294967294,1772438460,1772438460,1772474460,4\n"            \
    "3,4294967295,1772438520,1772438520,1772442120,1\n"
#define JOB_TABLE_COLUMNS "submit=time_submit:s,start=time_start:s,end=time_end:s,gpus=gpu_count"

static void reads_slurms_job_table_once_the_unit_of_its_limits_is_stated(void **state)
{
    (void)state;
    assert_string_equal(trace_as_text(JOB_TABLE, JOB_TABLE_COLUMNS), HEADER
                        "1,1772438400,7200,2\n2,1772438460,36000,4\n3,1772438520,3600,1\n"
                        "the numbers in timelimit were not read, since their unit is not known; "
                        "state it, as in --columns 'time_limit=timelimit:min'\n");
    assert_string_equal(trace_as_text(JOB_TABLE, JOB_TABLE_COLUMNS ",time_limit=timelimit:min"),
                        "job_id,submit,duration,gpus,time_limit\n1,1772438400,7200,2,14400\n"
                        "2,1772438460,36000,4,\n3,1772438520,3600,1,\n");
}

static void a_foreign_column_with_one_of_our_names_has_no_known_unit(void **state)
{
    const char *bare = trace_as_text(
        "submit,duration,cards,memory,overrun,held_until\n0,5,1,64,9,9\n", "gpus=cards");

    (void)state;
    assert_contains(bare, HEADER "1,0,5,1\n");
    assert_contains(bare, "duration was read as seconds");
    assert_contains(bare, "'memory=memory:MiB'");
    assert_contains(bare, "the numbers in overrun were not read");
    assert_contains(bare, "the numbers in held_until were not read");
    assert_string_equal(
        trace_as_text("submit,duration,cards,memory,time_limit\n0s,5s,1,1G,01:00:00\n",
                      "gpus=cards"),
        "job_id,submit,duration,gpus,time_limit,memory\n1,0,5,1,3600,1024\n");
    assert_string_equal(
        trace_as_text("name,submit,duration,gpus,time_limit\na,0,5,1,60\n", "job_id=name"),
        "job_id,submit,duration,gpus,time_limit\na,0,5,1,60\n");
}

#define TWO_JOBS "a,0,10,1\nb,0,10,0.500\n"

static void a_total_is_skipped_whatever_it_holds(void **state)
{
    static const char *const TOTALS[] = {"Total,0,20,1.5\n",
                                         "Total,,20,\n",
                                         "TOTAL,20\n",
                                         ",Total,20,1.5\n",
                                         "Total,2024-03-01,#VALUE!,-1\n",
                                         "Total,9e15,\"1,234\",2\n# the end\n"};

    (void)state;
    for (size_t i = 0; i < LENGTH_OF(TOTALS); i++)
        assert_string_equal(own(text_printf(TWO_JOBS "%s", TOTALS[i])),
                            HEADER TWO_JOBS "1 skipped: the total of the rows above (line 4)\n");
    assert_contains(own(TWO_JOBS "Total,0,20,1.5\nGrand total,0,20,1.5\n"), "2 skipped: the total");
    assert_contains(trace_as_text("gpus,submit,duration,job_id\n1,0,1,a\n1.5,0,1,Total\n", NULL),
                    "1 skipped: the total");
    assert_string_equal(own("a,0,1,1\ntotal,1,2,4\nb,2,1,1\n"),
                        HEADER "a,0,1,1\ntotal,1,2,4\nb,2,1,1\n");
    assert_contains(own("a,0,1,1\nTotal,0,1,1.5\nb,2,1,1\n"), ":3: gpus: \"1.5\"");
}

static void a_heading_may_give_its_unit_in_brackets(void **state)
{
    (void)state;
    assert_string_equal(
        trace_as_text(
            "Submit (ms),Duration (hours),GPUs,Time limit [min],Memory (GiB)\n1500,1.5,8,100,4\n",
            NULL),
        "job_id,submit,duration,gpus,time_limit,memory\n1,1.5,5400,8,6000,4096\n");
    assert_contains(trace_as_text("submit,duration (mean),gpus\n0,1,1\n", NULL),
                    "not a known layout");
    assert_contains(trace_as_text("submit,duration (,gpus\n0,1,1\n", NULL), "not a known layout");
}

static void refuses_an_arrival_that_a_spreadsheet_has_rounded(void **state)
{
    (void)state;
    assert_contains(own("a,1.70929E+09,1,1\n"),
                    ":2: submit: \"1.70929E+09\" has lost its last digits");
    assert_string_equal(own("a,1.709290000E+09,1,1\nb,1.70929e+09,1,1\n"),
                        HEADER "a,1709290000,1,1\nb,1709290000,1,1\n");
}

/* trace_as_text checks that each is refused as bad input, or read with every row accounted for. */
static void survives_damage_anywhere(void **state)
{
    static const char SOUND[] = "submit,job_id,duration,gpus,memory\n2024-03-01 09:30,a,1.5h,8,4G\n"
                                "2024-03-02,\"a\",\"1,234.5\",1,\n2024-03-02,b,1-00:00:00,0,12\n";
    static const char DAMAGE[] = "\"#,;\n\t -.:09e\xff";
    size_t read = 0;

    (void)state;
    for (uint64_t seed = 0; seed < 1000; seed++) {
        char text[sizeof SOUND];

        memcpy(text, SOUND, sizeof text);
        for (uint64_t hit = 1; hit <= 1 + seed % 3; hit++)
            text[mix_in(seed, hit) % (sizeof text - 1)] = DAMAGE[mix_in(hit, seed) % sizeof DAMAGE];
        read += strncmp(trace_as_text(text, NULL), "job_id,", strlen("job_id,")) == 0;
    }
    assert_in_range(read, 50, 950);
}

static void a_placeholder_names_no_type_node_or_array(void **state)
{
    (void)state;
    assert_string_equal(trace_as_text("job_id,submit,duration,gpus,gpu_type,partition,required_"
                                      "nodes,array,duration_is,component_of\n"
                                      "a,0,1,1,NA,NA,NA,NA,NA,NA\n"
                                      "b,0,1,0,None,none,NULL,-,,N/A\n",
                                      NULL),
                        "job_id,submit,duration,gpus,partition\na,0,1,1,\nb,0,1,0,none\n");
}

static void a_date_without_separators_is_no_count_of_seconds(void **state)
{
    (void)state;
    assert_contains(own("a,20240229,1,1\nb,20240301,1,1\n"),
                    ":3: submit: \"20240301\" looks like a date");
    assert_contains(own("a,20240301093000,1,1\n"), "looks like a date");
    assert_string_equal(own("a,0,1,1\nb,20240301,1,1\n"), HEADER "a,0,1,1\nb,20240301,1,1\n");
    assert_string_equal(trace_as_text(HEADER "a,20240301,1,1\n", "submit=submit:s"),
                        HEADER "a,20240301,1,1\n");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(our_own_format_reads_back_as_it_is_written),
        cmocka_unit_test(reads_a_table_however_it_was_saved),
        cmocka_unit_test(sorts_by_arrival_and_keeps_the_order_of_ties),
        cmocka_unit_test(merges_copies_and_renames_other_jobs_with_the_same_id),
        cmocka_unit_test(accounts_for_every_line_that_is_no_job),
        cmocka_unit_test(refuses_a_bad_row_with_its_line_and_value),
        cmocka_unit_test(warns_of_a_column_that_may_be_misspelt),
        cmocka_unit_test(knows_the_published_layouts),
        cmocka_unit_test(proposes_a_mapping_for_an_unknown_header),
        cmocka_unit_test(maps_columns_and_units_and_keeps_those_with_our_names),
        cmocka_unit_test(refuses_a_bad_mapping),
        cmocka_unit_test(times_in_another_unit_never_pass_silently_as_seconds),
        cmocka_unit_test(reads_slurms_job_table_once_the_unit_of_its_limits_is_stated),
        cmocka_unit_test(a_foreign_column_with_one_of_our_names_has_no_known_unit),
        cmocka_unit_test(a_total_is_skipped_whatever_it_holds),
        cmocka_unit_test(a_heading_may_give_its_unit_in_brackets),
        cmocka_unit_test(refuses_an_arrival_that_a_spreadsheet_has_rounded),
        cmocka_unit_test(survives_damage_anywhere),
        cmocka_unit_test(a_placeholder_names_no_type_node_or_array),
        cmocka_unit_test(a_date_without_separators_is_no_count_of_seconds),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}
