#include "tools/cli.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "input/spelling.h"
#include "input/units.h"

enum { MAX_OPTIONS = 64, MAX_OPTION_LENGTH = 48 };

struct parser {
    const struct verb *verb;
    const char *const *words;
    size_t word_count, next;
    struct arguments *arguments;
    struct error *error;
};

static const struct cli_option help_option = {.name = "help"};

/* The verb's shared options, then its own, then --help, then NULL. */
static const struct cli_option *option_at(const struct verb *verb, size_t index)
{
    for (size_t i = 0; verb->shared_option && verb->shared_option(i); i++)
        if (index-- == 0)
            return verb->shared_option(i);
    for (const struct cli_option *own = verb->options; own && own->name; own++)
        if (index-- == 0)
            return own;
    return index == 0 ? &help_option : NULL;
}

static const struct cli_option *find_option(const struct verb *verb, const char *name,
                                            size_t length)
{
    for (size_t i = 0;; i++) {
        const struct cli_option *option = option_at(verb, i);

        if (!option || (strlen(option->name) == length && strncmp(option->name, name, length) == 0))
            return option;
    }
}

static bool refuse_unknown_option(const struct parser *parser, const char *word, size_t length)
{
    char spelt[MAX_OPTIONS][MAX_OPTION_LENGTH];
    const char *choices[MAX_OPTIONS];
    char given[2 * MAX_OPTION_LENGTH];
    size_t count = 0;

    for (; count < MAX_OPTIONS && option_at(parser->verb, count); count++) {
        (void)snprintf(spelt[count], sizeof spelt[count], "--%s",
                       option_at(parser->verb, count)->name);
        choices[count] = spelt[count];
    }
    (void)snprintf(given, sizeof given, "%.*s", (int)length, word);
    return error_set(parser->error, ERROR_INPUT, "%s has no option %s; %s", parser->verb->name,
                     given, spelling_advice(given, choices, count).text);
}

static bool is_long_option(const char *word)
{
    return strncmp(word, "--", 2) == 0;
}

/* `--name --json` is far more often a forgotten value than a name, so it takes `--name=--json`. */
static const char *take_value(struct parser *parser)
{
    if (parser->next == parser->word_count || is_long_option(parser->words[parser->next]))
        return NULL;
    return parser->words[parser->next++];
}

static bool take_option(struct parser *parser, const char *word)
{
    size_t length = strcspn(word, "=");
    const char *value = word[length] ? word + length + 1 : NULL;
    const struct cli_option *option =
        is_long_option(word) ? find_option(parser->verb, word + 2, length - 2) : NULL;

    if (strcmp(word, "-o") == 0)
        option = find_option(parser->verb, "output", strlen("output"));
    if (!option)
        return refuse_unknown_option(parser, word, length);
    if (value && !option->value_name)
        return error_set(parser->error, ERROR_INPUT, "--%s takes no value; leave out \"=%s\"",
                         option->name, value);
    if (!value)
        value = option->value_name ? take_value(parser) : "";
    if (!value)
        return error_set(parser->error, ERROR_INPUT, "--%s needs a value: --%s %s", option->name,
                         option->name, option->value_name);
    parser->arguments->options[parser->arguments->option_count++] =
        (struct cli_value){option->name, value};
    return true;
}

static bool check_operands(const struct verb *verb, const struct arguments *arguments,
                           struct error *error)
{
    if (arguments->operand_count < verb->min_operands)
        return error_set(error, ERROR_INPUT, "%s needs %s; see railsim %s --help", verb->name,
                         verb->operands, verb->name);
    if (arguments->operand_count > verb->max_operands)
        return error_set(error, ERROR_INPUT, "%s has no use for \"%s\"; see railsim %s --help",
                         verb->name, arguments->operands[verb->max_operands], verb->name);
    return true;
}

bool cli_parse(const struct verb *verb, const char *const *words, size_t word_count,
               struct arguments *arguments, struct error *error)
{
    struct parser parser = {verb, words, word_count, 0, arguments, error};
    struct error later_mistake;
    bool options_ended = false;

    *arguments = (struct arguments){
        .operands = calloc(word_count + 1, sizeof *arguments->operands),
        .options = calloc(word_count + 1, sizeof *arguments->options),
    };
    if (!arguments->operands || !arguments->options)
        return error_no_memory(error);
    while (parser.next < word_count) {
        const char *word = words[parser.next++];

        if (options_ended || word[0] != '-' || word[1] == '\0')
            arguments->operands[arguments->operand_count++] = word;
        else if (strcmp(word, "--") == 0)
            options_ended = true;
        else if (!take_option(&parser, strcmp(word, "-h") == 0 ? "--help" : word))
            parser.error = &later_mistake; /* the first is reported, and the rest is still read */
    }
    return parser.error == error &&
           (cli_flag(arguments, "help") || check_operands(verb, arguments, error));
}

void cli_clear(struct arguments *arguments)
{
    free(arguments->operands);
    free(arguments->options);
    *arguments = (struct arguments){0};
}

const char *cli_value(const struct arguments *arguments, const char *name, const char *fallback)
{
    for (size_t i = arguments->option_count; i-- > 0;)
        if (strcmp(arguments->options[i].name, name) == 0)
            return arguments->options[i].value;
    return fallback;
}

bool cli_flag(const struct arguments *arguments, const char *name)
{
    return cli_value(arguments, name, NULL) != NULL;
}

const char **cli_values(const struct arguments *arguments, const char *name, size_t *count)
{
    const char **values = calloc(arguments->option_count + 1, sizeof *values);

    *count = 0;
    for (size_t i = 0; values && i < arguments->option_count; i++)
        if (strcmp(arguments->options[i].name, name) == 0)
            values[(*count)++] = arguments->options[i].value;
    return values;
}

bool cli_count(const struct arguments *arguments, const char *name, size_t most, size_t *count,
               struct error *error)
{
    const char *text = cli_value(arguments, name, NULL);
    uint64_t value;

    if (!text)
        return true;
    if (!parse_count(text, most, &value) || value == 0)
        return error_set(error, ERROR_INPUT, "--%s: \"%.80s\" is not a whole number from 1 to %s",
                         name, text, format_count(most).text);
    *count = value;
    return true;
}

bool cli_span_us(const struct arguments *arguments, const char *name, int64_t *span_us,
                 struct error *error)
{
    const char *text = cli_value(arguments, name, NULL);

    return !text || (parse_duration_us(text, span_us) && *span_us > 0) ||
           error_set(error, ERROR_INPUT, "--%s: \"%.60s\" is not a time above 0; write 5s or 2h",
                     name, text);
}

bool cli_print_json(json_t *object, struct error *error)
{
    /* With 15 digits, 0.1 prints as 0.1. */
    char *text = object ? json_dumps(object, JSON_INDENT(2) | JSON_REAL_PRECISION(15)) : NULL;

    json_decref(object);
    if (!text)
        return error_no_memory(error);
    puts(text);
    free(text);
    return true;
}
