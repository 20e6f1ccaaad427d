#include "topologies/slurm/tres_text.h"

#include <string.h>
#include <strings.h>

#include "input/decimal.h"

/* Copies up to `end`. False if the part is empty or too long. */
static bool copy_part(char part[CLUSTER_MAX_NAME + 1], const char *start, const char *end)
{
    if (start >= end || (size_t)(end - start) > CLUSTER_MAX_NAME)
        return false;
    memcpy(part, start, (size_t)(end - start));
    part[end - start] = '\0';
    return true;
}

static bool is_count(const char *start, const char *end)
{
    const char *rest = start + strspn(start, "0123456789");

    return rest > start && (rest == end || (rest + 1 == end && strchr("KMkm", *rest)));
}

/* What follows the name. A lone word that is no count is a type, as in gpu:h100 or gpu:1.5. */
static bool take_type_and_amount(const char *start, const char *end, bool after_equals,
                                 struct tres *tres)
{
    const char *last = end;

    while (last > start && !strchr(":=", last[-1]))
        last--;
    if (last > start)
        return copy_part(tres->type, start, last - 1) && copy_part(tres->amount, last, end);
    return copy_part(after_equals || is_count(start, end) ? tres->amount : tres->type, start, end);
}

bool tres_take(const char **list, const char *implied_name, struct tres *tres)
{
    const char *at = *list + strspn(*list, ","), *end = at + strcspn(at, ",(");
    const char *next = *end == '(' ? strchr(end, ')') : end;

    tres->is_gres = strncasecmp(at, "gres/", 5) == 0 || strncasecmp(at, "gres:", 5) == 0;
    *tres->name = *tres->type = *tres->amount = '\0';
    tres->remark = *end == '(' ? end : "";
    if (!next)
        return false;
    next += *next == ')';
    *list = next + strspn(next, ",");
    if (implied_name)
        return copy_part(tres->name, implied_name, strchr(implied_name, '\0')) &&
               take_type_and_amount(at, end, false, tres);
    at += tres->is_gres ? 5 : 0;

    const char *name_end = at + strcspn(at, ":=,(");

    return copy_part(tres->name, at, name_end) &&
           (name_end == end || take_type_and_amount(name_end + 1, end, *name_end == '=', tres));
}

bool tres_count(const struct tres *tres, uint32_t *count)
{
    const char *text = *tres->amount ? tres->amount : "1";
    struct decimal number;
    int64_t scaled;

    if (!is_count(text, strchr(text, '\0')))
        return false;

    const char *unit = decimal_scan(text, '.', &number);

    if (!decimal_scale(number,
                       !*unit                ? 1
                       : strchr("Kk", *unit) ? 1 << 10
                                             : 1 << 20,
                       INT32_MAX, &scaled))
        return false;
    *count = (uint32_t)scaled;
    return true;
}
