#include "workloads/slurm/resolve.h"

#include "core/array.h"
#include "workloads/slurm/blocks.h"
#include "workloads/slurm/identity.h"
#include "workloads/slurm/layout.h"
#include "workloads/slurm/node_choice.h"
#include "workloads/slurm/options.h"
#include "workloads/slurm/site_limits.h"

/* One component in one partition. A step that returns false has given a verdict, or set
 * `out_of_memory`. */
struct attempt {
    const struct slurm_submitter *submitter;
    const struct site *site;
    const struct sbatch *sbatch;
    uint32_t index;
    struct slurm_demand demand;
    uint32_t listed;
    struct slurm_component component;
    int64_t limit_us;
    struct slurm_answer answer;
    bool out_of_memory;
};

static const char *value_of(const struct attempt *attempt, enum sbatch_key key)
{
    return sbatch_value(attempt->sbatch, attempt->index, key);
}

static void component_clear(struct slurm_component *component)
{
    free((void *)component->request.parts);
    free((void *)component->request.only_on.ranges);
    free((void *)component->request.required.ranges);
    *component = (struct slurm_component){0};
}

static bool goes_on(struct attempt *attempt, bool had_memory)
{
    attempt->out_of_memory |= !had_memory;
    return had_memory && attempt->answer.verdict == SLURM_RUNS;
}

static bool choose_nodes(struct attempt *attempt, const char *partition)
{
    struct slurm_demand *demand = &attempt->demand;
    struct rs_request *request = &attempt->component.request;
    const struct node_wishes wishes = {
        .partitions = partition,
        .constraint = value_of(attempt, SBATCH_CONSTRAINT),
        .node_list = value_of(attempt, SBATCH_NODELIST),
        .excluded_nodes = value_of(attempt, SBATCH_EXCLUDE),
        .most_nodes = demand->least_nodes + (demand->most_nodes > demand->least_nodes),
    };
    struct node_choice choice;
    bool ok = slurm_choose_nodes(attempt->submitter->cluster, &wishes, &choice, &attempt->answer);

    if (goes_on(attempt, ok) && !demand->least_nodes) {
        demand_cap_nodes_at_tasks(demand, choice.listed, &attempt->answer);
        if (demand->least_nodes) {
            node_choice_clear(&choice);
            return choose_nodes(attempt, partition);
        }
    }
    request->partition = choice.partition;
    request->only_on = choice.only_on;
    request->required = choice.required;
    attempt->listed = choice.listed;
    return goes_on(attempt, ok);
}

static bool join_reservation(struct attempt *attempt, const struct slurm_names *names)
{
    const char *name = value_of(attempt, SBATCH_RESERVATION);
    struct rs_request *request = &attempt->component.request;
    const struct site_partition *partition = &attempt->site->partitions[request->partition - 1];

    if (name && !attempt->site->from_slurm) {
        answer_note(&attempt->answer, "--reservation is ignored: the cluster is not a Slurm site");
        return true;
    }
    request->reservation = name ? site_find_reservation(attempt->site, name) : 0;
    if (name && !request->reservation) {
        answer_reject(&attempt->answer, "Requested reservation is invalid");
        return answer_advise(&attempt->answer, "the site has no reservation \"%.80s\"", name);
    }
    if (name)
        return slurm_may_use_reservation(attempt->site, names, request, &attempt->answer);
    if (!partition->needs_reservation)
        return true;
    answer_reject(&attempt->answer, "Access/permission denied");
    return answer_advise(&attempt->answer, "the partition %s needs --reservation", partition->name);
}

static bool admit(struct attempt *attempt)
{
    struct rs_request *request = &attempt->component.request;
    const struct site_partition *partition = &attempt->site->partitions[request->partition - 1];
    const struct slurm_names names = {attempt->submitter->user, value_of(attempt, SBATCH_ACCOUNT),
                                      value_of(attempt, SBATCH_QOS), request->partition};
    struct slurm_identity identity;

    if (partition->closed) {
        answer_reject(&attempt->answer, "Required partition not available (inactive or drain)");
        return answer_advise(&attempt->answer, "the partition %s takes no jobs; choose another",
                             partition->name);
    }
    if (!slurm_identify(attempt->submitter->cluster, &names, &identity, &attempt->answer))
        return false;
    request->association = identity.association;
    request->qos = identity.qos;
    return join_reservation(attempt, &names);
}

static bool lay_out(struct attempt *attempt)
{
    const struct cluster *cluster = attempt->submitter->cluster;
    const struct slurm_demand *demand = &attempt->demand;
    struct rs_request *request = &attempt->component.request;
    struct asking asking = {cluster, &attempt->site->partitions[request->partition - 1], demand,
                            names_find(&cluster->gpu_types, demand->gpu_type)};

    if (*demand->gpu_type && !asking.gpu_type)
        asking.gpu_type = UINT32_MAX;
    request->gpu_type = asking.gpu_type;
    request->exclusive = demand->exclusive;
    request->capped_at_one_node = demand->most_nodes == 1 || demand->tasks == 1;
    attempt->component.mps = demand->mps;
    return goes_on(attempt, layout_make(&asking, &attempt->component, &attempt->answer));
}

/* Slurm accepts these, and then finds no node. */
static bool check_for_dead_ends(struct attempt *attempt)
{
    const struct slurm_demand *demand = &attempt->demand;
    struct slurm_answer *answer = &attempt->answer;

    if (demand->exclusive && asks_for_any(demand->shares)) {
        answer_never(answer, "Resources");
        return answer_advise(answer, "a job that has whole nodes cannot share a GPU; ask for whole "
                                     "GPUs, or do without --exclusive");
    }
    if (!demand->gpus[GRES_A_TASK] || demand->gpus[GRES_A_NODE] || !demand->tasks_a_node ||
        demand->tasks % demand->tasks_a_node == 0)
        return true;
    if (demand->tasks < demand->tasks_a_node)
        answer_reject(answer, NO_SUCH_NODES);
    else if (attempt->site->version >= SLURM_VERSION(26, 5))
        answer_never(answer, "Resources");
    else
        return true;
    return answer_advise(answer, "with --gpus-per-task, make --ntasks a multiple of "
                                 "--ntasks-per-node, or leave that out");
}

static void resolve_in(struct attempt *attempt, const char *partition)
{
    const struct site *site = attempt->site;
    struct rs_request *request = &attempt->component.request;
    struct slurm_demand *demand = &attempt->demand;
    struct slurm_answer *answer = &attempt->answer;

    (void)(choose_nodes(attempt, partition) &&
           demand_settle(demand, attempt->listed, site->version, answer) && admit(attempt) &&
           limits_settle_time(site, request, value_of(attempt, SBATCH_TIME),
                              value_of(attempt, SBATCH_TIME_MIN), &attempt->limit_us, answer) &&
           limits_settle_demand(attempt->submitter->cluster, request, demand, answer) &&
           lay_out(attempt) && check_for_dead_ends(attempt) &&
           blocks_settle(attempt->submitter->cluster, demand, attempt->listed, request, answer) &&
           limits_check_parts(site, request, answer));
    if (!request->nodes)
        request->nodes = demand->least_nodes;
}

static bool is_better(const struct attempt *a, const struct attempt *b)
{
    if (a->answer.verdict != SLURM_RUNS || b->answer.verdict != SLURM_RUNS)
        return a->answer.verdict < b->answer.verdict;

    const struct rs_partition *x = &a->site->partitions[a->component.request.partition - 1].core;
    const struct rs_partition *y = &b->site->partitions[b->component.request.partition - 1].core;
    return x->down != y->down ? y->down : x->priority_tier > y->priority_tier;
}

/* Each once, in the order given. Returns how many, or 0 if one is not there. */
static uint32_t list_partitions(struct attempt *attempt, const char *list, uint32_t *partitions)
{
    uint32_t count = 0;

    while (*list) {
        uint32_t partition = slurm_take_partition(attempt->site, &list, &attempt->answer), at = 0;

        if (!partition)
            return 0;
        while (at < count && partitions[at] != partition)
            at++;
        if (at == count)
            partitions[count++] = partition;
    }
    return count;
}

/* Of several partitions the job keeps to one: the first of the highest tier that can run it. */
static void resolve_in_best(struct attempt *best, const char *list)
{
    const struct attempt start = *best;
    uint32_t *partitions = calloc(best->site->partition_count + 1, sizeof *partitions);
    uint32_t count = partitions ? list_partitions(best, list, partitions) : 0;

    best->out_of_memory |= !partitions;
    for (uint32_t i = 0; i < count && !best->out_of_memory; i++) {
        struct attempt next = start;

        resolve_in(&next, start.site->partitions[partitions[i] - 1].name);
        if (i == 0 || next.out_of_memory || is_better(&next, best)) {
            component_clear(&best->component);
            *best = next;
        } else {
            component_clear(&next.component);
        }
    }
    free(partitions);
    if (goes_on(best, !best->out_of_memory))
        answer_note(&best->answer,
                    "waiting in several partitions is not modelled: the job keeps to %s",
                    best->site->partitions[best->component.request.partition - 1].name);
}

static void set_conditions(struct attempt *attempt)
{
    const struct slurm_submitter *submitter = attempt->submitter;
    const struct site *site = attempt->site;
    struct rs_request *request = &attempt->component.request;
    const char *begin = value_of(attempt, SBATCH_BEGIN), *nice = value_of(attempt, SBATCH_NICE);
    const char *switches = value_of(attempt, SBATCH_SWITCHES);
    int64_t time_us, offset_us = submitter->clock_offset_us;

    request->size = sizeof *request;
    request->limit_us = attempt->limit_us == SLURM_NO_TIME_LIMIT ? 0 : attempt->limit_us;
    request->held = value_of(attempt, SBATCH_HOLD) != NULL;
    request->no_requeue = value_of(attempt, SBATCH_NO_REQUEUE) ||
                          (!site->requeue && !value_of(attempt, SBATCH_REQUEUE));
    if (nice)
        request->nice = option_nice(nice);
    if (begin && slurm_parse_moment_us(begin, submitter->now_us + offset_us, &time_us) &&
        time_us - offset_us > submitter->now_us)
        request->begin_us = time_us - offset_us;
    if (switches && site->topology == TOPOLOGY_TREE &&
        option_parse_switches(switches, &request->most_leaves, &time_us))
        request->patience_us =
            time_us < site->max_switch_wait_us ? time_us : site->max_switch_wait_us;
}

static bool check_licenses(struct attempt *attempt)
{
    if (!value_of(attempt, SBATCH_LICENSES))
        return true;
    answer_note(&attempt->answer, "--licenses is not modelled: licenses are never short");
    if (attempt->site->licenses || !attempt->site->from_slurm)
        return true;
    answer_reject(&attempt->answer, "Invalid license specification");
    return answer_advise(&attempt->answer, "slurm.conf has no Licenses; leave out --licenses");
}

static void resolve_component(struct attempt *attempt)
{
    const char *partitions = value_of(attempt, SBATCH_PARTITION);

    if (!demand_read(attempt->submitter->cluster, attempt->sbatch, attempt->index, &attempt->demand,
                     &attempt->answer) ||
        !check_licenses(attempt))
        return;
    if (partitions && strchr(partitions, ',') && attempt->site->from_slurm)
        resolve_in_best(attempt, partitions);
    else
        resolve_in(attempt, partitions);
    set_conditions(attempt);
}

static bool read_array(const struct site *site, const char *text, struct slurm_job *job,
                       struct slurm_answer *answer)
{
    bool valid = slurm_parse_array(text, &job->array);

    if (valid && job->component_count == 1 &&
        job->array.indices[job->array.count - 1] < site->max_array_size)
        return true;
    answer_reject(answer, "Invalid job array specification");
    if (!valid)
        return answer_advise(answer, "--array takes indices such as 0-15, 1,3,5-9:2 or 0-127%%8");
    if (job->component_count > 1)
        return answer_advise(answer, "a heterogeneous job cannot be an array");
    return answer_advise(answer, "indices must stay below the site's MaxArraySize, %u",
                         site->max_array_size);
}

static bool read_relations(const struct site *site, const struct sbatch *sbatch,
                           struct slurm_job *job, struct slurm_answer *answer)
{
    const char *array = sbatch_value(sbatch, 0, SBATCH_ARRAY);
    const char *dependency = sbatch_value(sbatch, 0, SBATCH_DEPENDENCY);

    if (array && !read_array(site, array, job, answer))
        return false;
    if (!dependency || slurm_parse_dependencies(dependency, &job->dependencies))
        return true;
    answer_reject(answer, "Job dependency problem");
    return answer_advise(answer,
                         "--dependency takes singleton, or after, afterany, afterok, afternotok or "
                         "aftercorr with up to %d job ids, as in afterok:12:13",
                         SLURM_MAX_DEPENDENCIES);
}

/* The verdict on a job is the worst on any of its components. */
static bool add_component(const struct slurm_submitter *submitter, const struct sbatch *sbatch,
                          uint32_t index, struct slurm_job *job, struct slurm_answer *answer)
{
    struct attempt attempt = {.submitter = submitter,
                              .site = submitter->cluster->site,
                              .sbatch = sbatch,
                              .index = index,
                              .limit_us = SLURM_NO_TIME_LIMIT,
                              .answer = *answer};

    attempt.answer.verdict = SLURM_RUNS;
    resolve_component(&attempt);
    job->components[index] = attempt.component;
    if (index)
        job->components[index - 1].request.next_component = &job->components[index].request;
    else
        job->limit_us = attempt.limit_us;
    if (attempt.limit_us != job->limit_us && attempt.answer.verdict == SLURM_RUNS)
        answer_note(&attempt.answer, "components with their own time limits are not modelled: the "
                                     "first one's holds for all");
    if (attempt.answer.verdict >= answer->verdict)
        *answer = attempt.answer;
    return !attempt.out_of_memory;
}

bool slurm_resolve(const struct slurm_submitter *submitter, const struct sbatch *sbatch,
                   struct slurm_job *job, struct slurm_answer *answer, struct error *error)
{
    *job = (struct slurm_job){.limit_us = SLURM_NO_TIME_LIMIT};
    if (answer->verdict == SLURM_REJECTED)
        return true;
    job->components = calloc(sbatch->component_count, sizeof *job->components);
    if (!job->components)
        return error_no_memory(error);
    job->component_count = sbatch->component_count;
    if (!read_relations(submitter->cluster->site, sbatch, job, answer))
        return true;
    for (uint32_t i = 0; i < job->component_count && answer->verdict != SLURM_REJECTED; i++)
        if (!add_component(submitter, sbatch, i, job, answer))
            return error_no_memory(error);
    return true;
}

void slurm_job_clear(struct slurm_job *job)
{
    for (uint32_t i = 0; i < job->component_count; i++)
        component_clear(&job->components[i]);
    free(job->components);
    free(job->array.indices);
    *job = (struct slurm_job){0};
}

void slurm_explain_rejection(const struct slurm_submitter *submitter, const struct slurm_job *job,
                             enum rs_reason reason, struct slurm_answer *answer)
{
    const struct site *site = submitter->cluster->site;
    const struct rs_request *request = &job->components->request;

    if (reason == RS_NEVER_LIMIT) {
        limits_exceeded(site, request, "QOSResourceLimit", answer);
        answer_advise(answer,
                      "it alone exceeds a limit of its QOS or association; ask for less, or "
                      "choose another QOS");
    } else if (request->parts->shares && !site->shares_span_gpus && !request->next_component) {
        answer_never(answer, "Resources");
        answer_advise(answer,
                      "a job's shares on a node come from one GPU, and none has %u; ask for "
                      "fewer, or for a whole GPU",
                      request->parts->shares);
    } else if (request->next_component) {
        answer_never(answer, "Resources");
        answer_advise(answer, "each component fits, but they need different nodes and do not fit "
                              "together; ask for fewer");
    } else {
        answer_reject(answer, NO_SUCH_NODES);
        if (request->segment_nodes)
            answer_advise(answer,
                          "the blocks do not hold %u segments of %u nodes; choose a --segment "
                          "that divides a block, or fewer nodes",
                          request->nodes / request->segment_nodes, request->segment_nodes);
        else if (site->topology == TOPOLOGY_BLOCK)
            answer_advise(answer,
                          "its %u nodes must lie in one block of the smallest size that holds "
                          "so many; name other nodes, or add --segment=1",
                          request->nodes);
        else
            answer_advise(answer, "%s", rs_reason_text(reason));
    }
}
