#include "tests/support/rig.h"

#include <inttypes.h>

#include "tests/support/core_check.h"

enum { MOST_NODES = 256 };

void (*rig_fail_allocation)(unsigned which);
bool rig_checks_core = true;

struct tries {
    unsigned which, most;
};

/* It goes 1, 1 2, 1 2 3 at first, since what one try allocates and keeps, the next does not ask
 * for. Then it goes straight up. */
static bool try_again(struct tries *tries, enum rs_status status)
{
    if (!rig_fail_allocation)
        return tries->most++ == 0;
    bool again = !tries->most || status == RS_NO_MEMORY;
    if (tries->which++ == tries->most) {
        tries->most++;
        tries->which = tries->most > 4 ? tries->most : 1;
    }
    rig_fail_allocation(again ? tries->which : 0);
    return again;
}

struct rs_core *rig_create(struct rig_shape shape, struct rs_config config)
{
    struct rs_node nodes[MOST_NODES];
    struct rs_domain domains[2 * MOST_NODES];
    struct rs_core *core = NULL;

    assert_in_range(shape.nodes, 1, MOST_NODES);
    for (uint32_t i = 0; i < shape.nodes; i++) {
        nodes[i] = (struct rs_node)RIG_NODE(shape.gpus, 1, 64, 1024);
        if (shape.leaf_nodes && i % shape.leaf_nodes == 0)
            domains[config.domain_count++] = (struct rs_domain){i, shape.leaf_nodes, 0};
        if (shape.pod_nodes && i % shape.pod_nodes == 0)
            domains[config.domain_count++] = (struct rs_domain){i, shape.pod_nodes, 0};
    }
    config.size = sizeof config;
    config.nodes = config.nodes ? config.nodes : nodes;
    config.node_size = sizeof *nodes;
    config.node_count = shape.nodes;
    config.domains = config.domains ? config.domains : domains;

    enum rs_status status = RS_OK;
    for (struct tries tries = {0}; try_again(&tries, status);)
        status = rs_create(&config, &core);
    assert_int_equal(status, RS_OK);
    return core;
}

enum rs_status rig_try(struct rs_core *core, int64_t now_us, struct rs_event event)
{
    struct rs_request request;

    event.size = sizeof event;
    if (event.request) {
        request = *event.request;
        request.size = sizeof request;
        event.request = &request;
    }
    enum rs_status status = RS_OK;
    for (struct tries tries = {0}; try_again(&tries, status);)
        status = rs_apply(core, now_us, &event);
    return status;
}

enum rs_status rig_try_pass(struct rs_core *core, int64_t now_us, int64_t *wake_us)
{
    enum rs_status status = RS_OK;

    for (struct tries tries = {0}; try_again(&tries, status);)
        status = rs_decide(core, now_us, wake_us);
    if (rig_checks_core && status == RS_OK)
        core_check(core);
    return status;
}

void rig_apply(struct rs_core *core, int64_t now_us, struct rs_event event)
{
    assert_int_equal(rig_try(core, now_us, event), RS_OK);
}

void rig_submit(struct rs_core *core, int64_t now_us, uint64_t job, struct rs_request request)
{
    rig_apply(core, now_us, (struct rs_event){.kind = RS_SUBMIT, .job = job, .request = &request});
}

void rig_end(struct rs_core *core, int64_t now_us, uint64_t job)
{
    rig_apply(core, now_us, (struct rs_event){.kind = RS_ENDED, .job = job, .attempt = 1});
}

void rig_occupy(struct rs_core *core, uint64_t job, struct rs_span span, int64_t limit_us)
{
    struct rs_request request = {.gpus = span.node_count *
                                         (uint32_t)__builtin_popcountll(span.gpu_mask),
                                 .nodes = span.node_count,
                                 .limit_us = limit_us};

    rig_apply(
        core, 0,
        (struct rs_event){
            .kind = RS_ADOPT, .job = job, .request = &request, .spans = &span, .span_count = 1});
}

static const char *decision_text(const struct rs_decision *decision)
{
    const char *text = text_printf("%" PRIu64, decision->job);

    if (decision->kind == RS_REJECT)
        return text_printf("%s!%s", text, rs_reason_name(decision->reason));
    if (decision->kind == RS_ELIGIBLE)
        return text_printf("%s eligible", text);
    if (decision->kind == RS_STOP)
        return text_printf("%s stop", text);
    for (uint32_t i = 0; i < decision->span_count; i++) {
        const struct rs_span *span = &decision->spans[i];
        text = text_printf("%s%c%" PRIu32, text, i ? ',' : '=', span->first_node);
        if (span->node_count > 1)
            text = text_printf("%s-%" PRIu32, text, span->first_node + span->node_count - 1);
        text = text_printf("%s:%02" PRIx64, text, span->gpu_mask);
        if (span->shares)
            text = text_printf("%s/%" PRIu32, text, span->shares);
    }
    if (decision->partition)
        text = text_printf("%s in %" PRIu32, text, decision->partition);
    return decision->limit_us ? text_printf("%s for %" PRId64, text, decision->limit_us) : text;
}

const char *rig_decide(struct rs_core *core, int64_t now_us)
{
    const char *text = "";
    int64_t wake_us;

    assert_int_equal(rs_decide(core, now_us, &wake_us), RS_OK);
    if (rig_checks_core)
        core_check(core);
    for (const struct rs_decision *decision; (decision = rs_next_decision(core));)
        text = text_printf("%s%s%s", text, *text ? " " : "", decision_text(decision));
    return text;
}
