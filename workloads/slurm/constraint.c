#include "workloads/slurm/constraint.h"

#include <string.h>

#include "topologies/slurm/site.h"
#include "workloads/slurm/grammar.h"

#define OPERATORS "&|,()[]*"

enum { MAX_DEPTH = 16, MAX_LENGTH = 4096 };

struct reader {
    const char *at;
    const char *features;
    bool malformed;
};

static bool read_expression(struct reader *reader, unsigned depth);

static bool read_term(struct reader *reader, unsigned depth)
{
    size_t length = strcspn(reader->at, OPERATORS);
    const char *closer = *reader->at == '(' ? ")" : "]";
    bool holds = site_list_has_feature(reader->features, reader->at, length);
    uint32_t count;

    reader->at += length;
    if (!length && depth < MAX_DEPTH &&
        (slurm_take_word(&reader->at, "(") || slurm_take_word(&reader->at, "["))) {
        holds = read_expression(reader, depth + 1);
        reader->malformed |= !slurm_take_word(&reader->at, closer);
    } else {
        reader->malformed |= !length;
    }
    if (!slurm_take_word(&reader->at, "*"))
        return holds;
    reader->malformed |= !slurm_take_count(&reader->at, &count);
    return true;
}

static bool read_expression(struct reader *reader, unsigned depth)
{
    bool holds = read_term(reader, depth);

    while (*reader->at && strchr("&,|", *reader->at)) {
        bool either = *reader->at++ == '|';

        if (!*reader->at)
            break;
        bool next = read_term(reader, depth);
        holds = either ? holds || next : holds && next;
    }
    return holds;
}

bool constraint_holds(const char *expression, const char *features)
{
    return read_expression(&(struct reader){.at = expression, .features = features}, 0);
}

static bool any_node_has(const struct cluster *cluster, const char *name, size_t length)
{
    for (uint32_t node = 0; node < cluster->node_count; node++)
        if (site_list_has_feature(cluster->site->nodes[node].features, name, length))
            return true;
    return false;
}

bool constraint_check(const struct cluster *cluster, const char *expression,
                      struct slurm_answer *answer)
{
    struct reader reader = {.at = expression, .malformed = strlen(expression) > MAX_LENGTH};

    (void)read_expression(&reader, 0);
    if (reader.malformed || *reader.at) {
        answer_reject(answer, "Invalid feature specification");
        return answer_advise(answer, "\"%.80s\" is no constraint; write one such as a&(b|c)",
                             expression);
    }
    for (const char *at = expression; *(at += strspn(at, OPERATORS));) {
        size_t length = strcspn(at, OPERATORS);
        bool is_count = at > expression && at[-1] == '*';

        if (!is_count && !any_node_has(cluster, at, length)) {
            answer_reject(answer, "Invalid feature specification");
            return answer_advise(answer, "no node has the feature \"%.*s\"; case matters",
                                 (int)length, at);
        }
        at += length;
    }
    if (strchr(expression, '*'))
        answer_note(answer,
                    "counts in --constraint are not modelled: a counted feature is ignored");
    if (strchr(expression, '['))
        answer_note(answer,
                    "brackets in --constraint are not modelled: they act as parentheses, so "
                    "the job's nodes need not match each other");
    return true;
}
