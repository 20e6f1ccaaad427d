/* The manual's links lead somewhere. The README leads to every page, and its output is real. */
#include <ctype.h>
#include <glob.h>
#include <stdbool.h>
#include <string.h>
#include <unistd.h>

#include "tests/support/harness.h"

static const char *next_line(const char *line)
{
    line += strcspn(line, "\n");
    return *line ? line + 1 : line;
}

/* An anchor is its heading in lower case, with hyphens for spaces and without punctuation. */
static bool is_anchor_of(const char *anchor, const char *heading)
{
    for (heading += strspn(heading, "# "); *heading && *heading != '\n'; heading++) {
        int letter = *heading == ' ' ? '-' : tolower((unsigned char)*heading);

        if ((isalnum(letter) || letter == '-' || letter == '_') && *anchor++ != letter)
            return false;
    }
    return !*anchor;
}

static bool has_anchor(const char *text, const char *anchor)
{
    bool in_code = false;

    for (const char *line = text; *line; line = next_line(line)) {
        if (strncmp(line, "```", 3) == 0)
            in_code = !in_code;
        else if (!in_code && *line == '#' && is_anchor_of(anchor, line))
            return true;
    }
    return false;
}

static bool leads_somewhere(const char *page, const char *link)
{
    const char *slash = strrchr(page, '/'), *anchor = strchr(link, '#');
    const char *path = anchor == link ? page
                                      : text_printf("%.*s%.*s", slash ? (int)(slash - page) + 1 : 0,
                                                    page, (int)strcspn(link, "#"), link);

    return access(path, F_OK) == 0 && (!anchor || has_anchor(text_of_file(path), anchor + 1));
}

/* NULL if there is none. Links to the web are not followed. */
static const char *first_broken_link(const char *page)
{
    for (const char *at = text_of_file(page); (at = strstr(at, "](")); at++) {
        const char *link = text_printf("%.*s", (int)strcspn(at + 2, ")"), at + 2);

        if (!strstr(link, "://") && !leads_somewhere(page, link))
            return link;
    }
    return NULL;
}

static void find_pages(glob_t *pages)
{
    assert_int_equal(glob("docs/*.md", 0, NULL, pages), 0);
}

static void every_link_leads_somewhere(void **state)
{
    glob_t pages;

    (void)state;
    find_pages(&pages);
    assert_int_equal(glob("README.md", GLOB_APPEND, NULL, &pages), 0);
    for (size_t i = 0; i < pages.gl_pathc; i++) {
        const char *link = first_broken_link(pages.gl_pathv[i]);

        if (link)
            fail_msg("%s: the link to %s is broken", pages.gl_pathv[i], link);
    }
    globfree(&pages);
}

static void a_broken_link_is_noticed(void **state)
{
    (void)state;
    scratch_file("there.md", "## A `good` one, too\n```sh\n# comment\n```\n");
    assert_null(
        first_broken_link(scratch_file("a.md", "# A\n[x](there.md#a-good-one-too) [y](#a)")));
    assert_non_null(first_broken_link(scratch_file("b.md", "[x](there.md) [y](absent.md)")));
    assert_non_null(first_broken_link(scratch_file("c.md", "[x](there.md#a-good)")));
    assert_non_null(first_broken_link(scratch_file("d.md", "[x](there.md#comment)")));
}

static void the_readme_leads_to_every_page(void **state)
{
    const char *readme = text_of_file("README.md");
    glob_t pages;

    (void)state;
    find_pages(&pages);
    for (size_t i = 0; i < pages.gl_pathc; i++)
        if (!strstr(readme, text_printf("](%s)", pages.gl_pathv[i])))
            fail_msg("README.md's table of pages lacks %s", pages.gl_pathv[i]);
    globfree(&pages);
}

static void the_readme_shows_real_output(void **state)
{
    const char *line = strstr(text_of_file("README.md"),
                              "$ build/railsim run --failures llama3 --set generator.span=14d\n");
    const char *out = railsim("run", "--failures", "llama3", "--set", "generator.span=14d", "--db",
                              scratch_path("readme.db"))
                          .out;

    (void)state;
    assert_non_null(line);
    for (line = next_line(line); *line && *line != '`'; line = next_line(line))
        assert_contains(out, text_printf("%.*s", (int)(next_line(line) - line), line));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(every_link_leads_somewhere),
        cmocka_unit_test(a_broken_link_is_noticed),
        cmocka_unit_test(the_readme_leads_to_every_page),
        cmocka_unit_test(the_readme_shows_real_output),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}
