#include "tests/support/harness.h"

#include <zlib.h>
#include <zstd.h>

#include "core/array.h"
#include "input/path.h"
#include "input/source.h"
#include "input/units.h"

#define TEXT "one\n\ntwo \xc3\xa9\n"
#define BYTES(literal) scratch_bytes("file", literal, sizeof(literal) - 1)

static struct error error;

static struct fingerprint assert_reads_as(const char *path, const char *expected)
{
    struct fingerprint fingerprint = {0};
    char *text = source_read_all(path, &fingerprint, &error);

    assert_string_equal(text ? text : error.message, expected);
    free(text);
    return fingerprint;
}

static void assert_unreadable(const char *path, const char *message)
{
    char *text = source_read_all(path, NULL, &error);

    assert_null(text);
    assert_int_equal(error.kind, ERROR_INPUT);
    assert_contains(error.message, message);
    free(text);
}

static void gives_utf8_whatever_the_encoding_and_line_ends(void **state)
{
    (void)state;
    assert_reads_as(BYTES("one\r\n\r\ntwo \xc3\xa9"), TEXT);
    assert_reads_as(BYTES("one\r\rtwo \xc3\xa9\r"), TEXT);
    assert_reads_as(BYTES("\xef\xbb\xbf" TEXT), TEXT);
    assert_reads_as(BYTES("one\n\ntwo \xe9\n"), TEXT);
    assert_reads_as(BYTES("\xff\xfeo\0n\0e\0\n\0\n\0t\0w\0o\0 \0\xe9\0"), TEXT);
    assert_reads_as(BYTES("\xc3\xa9\n\xe9\x92\n\xc3\xa9"), "é\né’\né\n");
    assert_reads_as(BYTES(""), "");
}

/* Lines of three bytes put some CRLF across the edge of any block whose size is a power of two. */
static void a_line_end_may_straddle_two_blocks(void **state)
{
    enum { LINES = 100000 };
    static char windows[3 * LINES + 1], unix_text[2 * LINES + 1];

    (void)state;
    for (size_t i = 0; i < LINES; i++) {
        memcpy(windows + 3 * i, "x\r\n", 4);
        memcpy(unix_text + 2 * i, "x\n", 3);
    }
    assert_reads_as(scratch_file("file", windows), unix_text);
}

static size_t gzip_text(unsigned char *packed, size_t capacity)
{
    z_stream stream = {.next_in = (Bytef *)TEXT, .avail_in = sizeof TEXT - 1};

    stream.next_out = packed;
    stream.avail_out = (uInt)capacity;
    assert_int_equal(deflateInit2(&stream, 6, Z_DEFLATED, 16 + MAX_WBITS, 8, 0), Z_OK);
    assert_int_equal(deflate(&stream, Z_FINISH), Z_STREAM_END);
    deflateEnd(&stream);
    return stream.total_out;
}

static void assert_unpacks(unsigned char *packed, size_t length)
{
    assert_int_equal(assert_reads_as(scratch_bytes("file", packed, length), TEXT).hash,
                     assert_reads_as(BYTES(TEXT), TEXT).hash);
    memcpy(packed + length, packed, length);
    assert_reads_as(scratch_bytes("file", packed, 2 * length), TEXT TEXT);
    packed[length] ^= 1;
    assert_unreadable(scratch_bytes("file", packed, 2 * length), "the compressed data is damaged");
    for (size_t cut = 6; cut < length; cut++)
        assert_unreadable(scratch_bytes("file", packed, cut), "cut short");
}

static void unpacks_gzip_and_zstd_whole_or_not_at_all(void **state)
{
    unsigned char packed[256];

    (void)state;
    assert_unpacks(packed, gzip_text(packed, sizeof packed / 2));
    assert_unpacks(packed, ZSTD_compress(packed, sizeof packed / 2, TEXT, sizeof TEXT - 1, 1));
}

static void reads_on_after_padding_between_gzip_members(void **state)
{
    unsigned char packed[512] = {0};
    size_t length = gzip_text(packed, sizeof packed / 4);

    (void)state;
    memcpy(packed + length + 9, packed, length);
    assert_reads_as(scratch_bytes("file", packed, 2 * length + 9), TEXT TEXT);
}

static void reads_the_largest_window_of_zstd(void **state)
{
    /* What `zstd --long=31 --no-check` writes from a pipe: a window of 2 GiB and one raw block. */
    (void)state;
    assert_reads_as(BYTES("\x28\xb5\x2f\xfd\0\xa8\x21\0\0one\n"), "one\n");
}

static void refuses_gzip_whose_checksum_is_wrong(void **state)
{
    unsigned char packed[256];
    size_t length = gzip_text(packed, sizeof packed);

    (void)state;
    packed[length - 8] ^= 1;
    assert_unreadable(scratch_bytes("file", packed, length), "the compressed data is damaged");
}

static void names_what_it_cannot_read(void **state)
{
    (void)state;
    assert_unreadable(scratch_path("absent"), "absent: cannot open it");
    assert_unreadable("tests", "tests: cannot read it");
    assert_unreadable(BYTES("PK\3\4\24\0"), "save the sheet as CSV");
    assert_unreadable(BYTES("fine\nnot\0text\n"), "file:2: a zero byte");
}

static void refuses_a_line_without_end(void **state)
{
    static char line[(SOURCE_LINE_MAX_MIB + 1) * MIB_BYTES];

    (void)state;
    memset(line, 'x', sizeof line);
    assert_unreadable(scratch_bytes("file", line, sizeof line), "file:1: the line is longer than");
}

static void a_path_in_a_file_is_relative_to_that_file(void **state)
{
    char *relative = path_beside("study/a.yaml", "jobs.csv");
    char *absolute = path_beside("study/a.yaml", "/jobs.csv");

    (void)state;
    assert_string_equal(relative, "study/jobs.csv");
    assert_string_equal(absolute, "/jobs.csv");
    free(relative);
    free(absolute);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(gives_utf8_whatever_the_encoding_and_line_ends),
        cmocka_unit_test(a_line_end_may_straddle_two_blocks),
        cmocka_unit_test(unpacks_gzip_and_zstd_whole_or_not_at_all),
        cmocka_unit_test(reads_on_after_padding_between_gzip_members),
        cmocka_unit_test(reads_the_largest_window_of_zstd),
        cmocka_unit_test(refuses_gzip_whose_checksum_is_wrong),
        cmocka_unit_test(names_what_it_cannot_read),
        cmocka_unit_test(refuses_a_line_without_end),
        cmocka_unit_test(a_path_in_a_file_is_relative_to_that_file),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}
