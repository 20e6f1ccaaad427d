/* The `sh` blocks of each page with a walk-through run as one script, in an empty folder, with
 * `railsim` on the path. Commands that cannot run here go in a block of another language. */
#include <glob.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "tests/support/harness.h"

static const char *script_of(const char *page)
{
    char *script = NULL;
    size_t size;
    FILE *out = open_memstream(&script, &size);
    bool inside = false;

    assert_non_null(out);
    for (const char *line = page, *end; (end = strchr(line, '\n')); line = end + 1) {
        if (strncmp(line, "```", 3) == 0)
            inside = !inside && strncmp(line, "```sh\n", 6) == 0;
        else if (inside)
            fwrite(line, 1, (size_t)(end - line) + 1, out);
    }
    assert_int_equal(fclose(out), 0);

    const char *kept = text_printf("%s", script);
    free(script);
    return kept;
}

static struct finished follow(const char *page, const char *name)
{
    static const char PRELUDE[] = "bin=$(cd \"$(dirname \"$1\")\" && pwd)\n"
                                  "mkdir \"$2\" && cd \"$2\"\n"
                                  "PATH=$bin:$PATH exec sh -ex \"$3\"";

    return run_command("sh", "-ec", PRELUDE, "sh", railsim_path(), scratch_path(name),
                       scratch_file(text_printf("%s.sh", name), script_of(page)));
}

static void every_page_can_be_followed(void **state)
{
    glob_t pages;
    int followed = 0;

    (void)state;
    assert_int_equal(glob("docs/*.md", 0, NULL, &pages), 0);
    for (size_t i = 0; i < pages.gl_pathc; i++) {
        const char *path = pages.gl_pathv[i];

        if (!strstr(text_of_file(path), "\n## Walk-through\n"))
            continue;

        struct finished finished = follow(text_of_file(path), strrchr(path, '/') + 1);

        if (finished.status != 0)
            fail_msg("%s ended with status %d:\n%s", path, finished.status, finished.err);
        assert_contains(finished.err, "+ railsim ");
        followed++;
    }
    assert_true(followed >= 3);
    globfree(&pages);
}

static void a_wrong_command_is_noticed_and_other_blocks_are_not_run(void **state)
{
    (void)state;
    assert_int_equal(follow("```sh\nrailsim rn\ntrue\n```\n", "wrong").status, 2);
    assert_int_equal(follow("```text\nfalse\n```\n```sh\nrailsim help\n```\n", "right").status, 0);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(every_page_can_be_followed),
        cmocka_unit_test(a_wrong_command_is_noticed_and_other_blocks_are_not_run),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}
