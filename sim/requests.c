#include "sim/requests.h"

#include "core/array.h"
#include "core/base/divide.h"
#include "core/base/time.h"
#include "sim/allowed.h"
#include "sim/cluster_core.h"
#include "workloads/slurm/identity.h"

/* The number of a list of types, which the core does not take as a type. */
#define SEVERAL_GPU_TYPES (NO_SUCH_GPU_TYPE - 1)

struct requests {
    uint32_t *gpu_type_of; /* the cluster's number for each of the workload's */
    uint32_t shares_a_gpu; /* of the first node that has any; fractions are counted in these */
    struct allowed_cache allowed;

    /* Of the job in hand. */
    const char *id;
    bool refused;
    struct rs_request components[RS_MAX_COMPONENTS];
    struct rs_part parts[RS_MAX_COMPONENTS];
};

bool requests_open(struct world *world)
{
    const struct names *wanted = &world->workload->gpu_types;
    const struct cluster *cluster = world->cluster;
    struct requests *requests = world->requests = calloc(1, sizeof *requests);

    if (!requests || !(requests->gpu_type_of = calloc((size_t)wanted->count + 1, sizeof(uint32_t))))
        return error_no_memory(world->error);
    for (uint32_t type = 1; type <= wanted->count; type++) {
        const char *name = names_text(wanted, type);

        requests->gpu_type_of[type] =
            strchr(name, '|') ? SEVERAL_GPU_TYPES : cluster_gpu_type_named(cluster, name);
    }
    for (uint32_t node = 0; node < cluster->node_count && !requests->shares_a_gpu; node++)
        requests->shares_a_gpu = node_shares_a_gpu(cluster, node);
    return true;
}

void requests_close(struct world *world)
{
    if (!world->requests)
        return;
    allowed_cache_clear(&world->requests->allowed);
    free(world->requests->gpu_type_of);
    free(world->requests);
}

static void refuse(struct world *world, const char *why)
{
    caution(world->options->cautions, world->requests->id, "rejected: %s", why);
    world->requests->refused = true;
}

static void ask_for_shares(struct world *world, const struct job_details *details,
                           struct rs_request *request, struct node_needs *needs)
{
    struct requests *requests = world->requests;
    struct rs_part *part = &requests->parts[request - requests->components];
    uint32_t nodes = request->nodes ? request->nodes : 1, shares = details->shards + details->mps;

    if (shares ? !world->cluster->site->from_slurm : !requests->shares_a_gpu) {
        caution(
            world->options->cautions, requests->id,
            "this cluster does not share GPUs in that way, so a whole GPU stands in for a part");
        request->gpus = nodes;
        return;
    }
    if (shares) {
        needs->share_kind = details->shards ? SHARE_SHARD : SHARE_MPS;
    } else {
        needs->shares_a_gpu = requests->shares_a_gpu;
        shares = (uint32_t)divide_up((uint64_t)details->gpu_thousandths * needs->shares_a_gpu,
                                     THOUSANDTHS);
    }
    *part = (struct rs_part){.node_count = nodes,
                             .shares = (uint32_t)divide_up(shares, nodes),
                             .cpus = (uint32_t)divide_up(request->cpus, nodes),
                             .memory_mib = divide_up(request->memory_mib, nodes)};
    request->parts = part;
    request->part_count = 1;
}

/* A job that names neither CPUs nor GPUs has a whole CPU on each node, as in a replay. */
static uint32_t millicores_of(const struct job *job, const struct job_details *details,
                              bool has_gpus)
{
    uint64_t cpus = job->cpus || has_gpus ? job->cpus : flat_size_of(job);
    uint64_t millicores = cpus * THOUSANDTHS - details->unused_millicores;

    return millicores < UINT32_MAX ? (uint32_t)millicores : UINT32_MAX;
}

static void ask_for_amounts(struct world *world, const struct job *job, struct rs_request *request,
                            struct node_needs *needs)
{
    const struct job_details *details = workload_details(world->workload, job);
    const struct site *site = world->cluster->site;
    bool shares = details->gpu_thousandths || details->shards || details->mps;

    request->gpus = job->gpus;
    request->gpu_type = job->gpus || shares ? world->requests->gpu_type_of[job->gpu_type] : 0;
    request->nodes = job->nodes;
    request->cpus =
        world->in_millicores ? millicores_of(job, details, job->gpus || shares) : job->cpus;
    request->memory_mib = !site->from_slurm || site->tracks_memory ? job->memory_mib : 0;
    request->segment_nodes = job->segment_nodes;
    request->exclusive = details->exclusive || site->select == SELECT_LINEAR;
    request->capped_at_one_node = site->from_slurm && job->nodes == 1;
    if (request->gpu_type == SEVERAL_GPU_TYPES) {
        request->gpu_type = 0;
        needs->gpu_types = job->gpu_type;
    }
    if (shares)
        ask_for_shares(world, details, request, needs);
}

static void name_nodes(struct world *world, const struct job *job, struct node_needs *needs)
{
    const struct job_details *details = workload_details(world->workload, job);

    needs->node_list = details->node_list;
    needs->excluded_nodes = details->excluded_nodes;
    needs->most_nodes = details->node_list ? job->nodes : 0;
    if (world->cluster->site->from_slurm) {
        needs->partition = details->partition;
        needs->constraint = details->constraint;
    } else if (details->partition || details->constraint) {
        caution(world->options->cautions, world->requests->id,
                "partitions and constraints are ignored, since the cluster is not a slurm.conf");
    }
}

static bool ask_for_nodes(struct world *world, const struct node_needs *needs,
                          struct rs_request *request)
{
    const struct site *site = world->cluster->site;

    request->partition = site->default_partition;
    if (!site->from_slurm && memcmp(needs, &(struct node_needs){0}, sizeof *needs) == 0)
        return true;

    const struct allowed *allowed =
        allowed_nodes(&world->requests->allowed, world->cluster, world->workload, needs);

    if (!allowed)
        return error_no_memory(world->error);
    if (allowed->refusal)
        refuse(world, allowed->refusal);
    request->only_on = allowed->only_on;
    request->required = allowed->choice.required;
    request->partition = allowed->choice.partition;
    request->exclusive |= request->partition && site->partitions[request->partition - 1].exclusive;
    /* As with sbatch, a job that gives no count of nodes has at least those that it names. */
    if (!request->nodes && request->gpus <= (uint64_t)allowed->choice.listed * world->node_gpus)
        request->nodes = allowed->choice.listed;
    return true;
}

static bool describe_component(struct world *world, const struct job *job,
                               struct rs_request *request)
{
    struct node_needs needs = {0};

    *request = (struct rs_request){.size = sizeof *request};
    if (world->cluster->flat) {
        request->nodes = flat_size_of(job);
        request->exclusive = true;
    } else {
        ask_for_amounts(world, job, request, &needs);
    }
    if (job->details)
        name_nodes(world, job, &needs);
    return ask_for_nodes(world, &needs, request);
}

static void identify(struct world *world, const struct job *job, struct rs_request *request)
{
    const struct workload *workload = world->workload;
    const struct slurm_names names = {.user = names_text(&workload->users, job->user),
                                      .account = names_text(&workload->accounts, job->account),
                                      .qos = names_text(&workload->qos, job->qos),
                                      .partition = request->partition};
    struct slurm_identity identity = {0};
    struct slurm_answer answer = {0};

    if (!slurm_identify(world->cluster, &names, &identity, &answer))
        refuse(world, *answer.remedy ? answer.remedy : answer.reason);
    request->association = identity.association;
    request->qos = identity.qos;
}

static void add_conditions(struct world *world, const struct job *job, struct rs_request *request)
{
    const struct job_details *details = workload_details(world->workload, job);
    const struct site *site = world->cluster->site;
    const char *reservation = names_text(&world->workload->texts, details->reservation);

    request->begin_us = details->held_us ? job->submit_us + details->held_us : 0;
    request->array = details->array;
    request->array_limit = details->array_limit;
    request->nice = details->nice;
    request->no_requeue |= details->no_requeue;
    request->most_leaves = details->switches;
    if (details->switches)
        request->patience_us =
            details->switch_wait_us == NO_TIME ? site->max_switch_wait_us : details->switch_wait_us;
    if (site->from_slurm)
        request->patience_us = earlier_of(request->patience_us, site->max_switch_wait_us);
    if (*reservation && !(request->reservation = site_find_reservation(site, reservation)))
        caution(world->options->cautions, world->requests->id,
                "the site lists no reservation \"%.60s\", so it is replayed outside any",
                reservation);
}

bool request_for(struct world *world, uint32_t index, struct rs_request **request)
{
    const struct workload *workload = world->workload;
    const struct job *job = &workload->jobs[index];
    const struct site *site = world->cluster->site;
    struct requests *requests = world->requests;
    struct rs_request *first = requests->components, *next = first;

    requests->id = workload_job_id(workload, job);
    requests->refused = false;
    for (const struct job *at = job; at && !requests->refused;
         at = workload_next_component(workload, at), next++) {
        if (next == first + RS_MAX_COMPONENTS)
            refuse(world, "it has over 128 components");
        else if (!describe_component(world, at, next))
            return false;
        else if (next > first)
            next[-1].next_component = next;
    }
    first->limit_us = job->estimate_us;
    first->user = job->user;
    first->account = job->account;
    first->no_requeue = site->from_slurm && !site->requeue;
    if (site->from_slurm && !requests->refused)
        identify(world, job, first);
    if (job->details)
        add_conditions(world, job, first);
    *request = requests->refused ? NULL : first;
    return true;
}
