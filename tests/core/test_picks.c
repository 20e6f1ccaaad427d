/* The rules' choices of whole nodes on ragged trees, against twins that take no short cut. */
#include "core/array.h"
#include "core/jobs.h"
#include "tests/support/dice.h"
#include "tests/support/rig.h"

enum { NODES = 150, WORDS = 3, SEEDS = 600 };

struct trial {
    struct rs_core *core;
    const struct machine *machine;
    uint64_t free[WORDS], picked[WORDS];
    uint32_t wanted;
};

/* A switch with one child has the same nodes as that child, which makes a double. */
static uint32_t draw_tree(struct dice *dice, struct rs_domain *domains)
{
    uint32_t count = 0, ranks = roll(dice, 2) ? 1 : 4;

    for (uint32_t node = 0, pod = 0, hall = 0; node < NODES;) {
        uint32_t size = 3 + roll(dice, 3);
        size = size < NODES - node ? size : NODES - node;
        domains[count++] = (struct rs_domain){node, size, roll(dice, ranks)};
        node += size;
        if (roll(dice, 3))
            continue;
        if (roll(dice, 5))
            domains[count++] = (struct rs_domain){pod, node - pod, 0};
        pod = node;
        if (roll(dice, 3))
            continue;
        domains[count++] = (struct rs_domain){hall, node - hall, 0};
        hall = node;
    }
    return count;
}

static struct trial draw_trial(uint64_t seed, const char *rule, bool tree)
{
    struct dice dice = {seed};
    struct rs_domain domains[3 * NODES];
    struct rs_config config = {.placement = rule, .domains = domains};
    struct trial trial = {0};

    config.domain_count = tree ? draw_tree(&dice, domains) : 0;
    trial.core = rig_create((struct rig_shape){.nodes = NODES, .gpus = 8}, config);
    trial.machine = &trial.core->machine;
    for (uint32_t node = 0, one_in = 2 + roll(&dice, 30); node < NODES; node++)
        if (roll(&dice, one_in))
            bitmap_add(trial.free, node);
        else
            rig_occupy(trial.core, 2 + node,
                       (struct rs_span){.first_node = node, .node_count = 1, .gpu_mask = 0xff}, 10);
    trial.wanted = 2 + roll(&dice, roll(&dice, 2) ? 12 : bitmap_count(trial.free, 0, NODES) - 2);
    return trial;
}

static void take_range(struct trial *trial, uint32_t first, uint32_t end)
{
    for (uint32_t node = first; node < end && trial->wanted; node++)
        if (bitmap_has(trial->free, node)) {
            bitmap_remove(trial->free, node);
            bitmap_add(trial->picked, node);
            trial->wanted--;
        }
}

static void take_domain(struct trial *trial, uint32_t domain)
{
    take_range(trial, trial->machine->domains[domain].first_node,
               trial->machine->domains[domain].end_node);
}

static uint32_t free_in(const struct trial *trial, uint32_t domain)
{
    return machine_count_in(trial->machine, trial->free, domain);
}

static bool is_better(const struct trial *trial, uint32_t count, uint32_t best)
{
    if (count >= trial->wanted)
        return best < trial->wanted || count < best;
    return best < count;
}

static void take_runs(struct trial *trial)
{
    while (trial->wanted) {
        uint32_t best = 0, best_length = 0;
        for (uint32_t node = 0, length = 0; node <= NODES; node++) {
            bool is_free = node < NODES && bitmap_has(trial->free, node);
            if (!is_free && is_better(trial, length, best_length)) {
                best = node - length;
                best_length = length;
            }
            length = is_free ? length + 1 : 0;
        }
        take_range(trial, best, best + best_length);
    }
}

/* Lists the switches from a leaf up to the root, a double as its domain again. */
static uint32_t list_switches(const struct trial *trial, uint32_t leaf, uint32_t *switches)
{
    uint32_t count = 0;

    for (uint32_t at = leaf; at != ROOT_DOMAIN; at = trial->machine->domains[at].parent)
        for (uint32_t i = 0; i <= trial->machine->domains[at].doubles; i++)
            switches[count++] = at;
    switches[count] = ROOT_DOMAIN;
    return count;
}

static uint32_t hops_to_used(const struct trial *trial, uint32_t leaf)
{
    uint32_t ours[8], theirs[8], hops = 0;

    for (uint32_t i = 0; i < trial->machine->leaf_count; i++) {
        if (!machine_count_in(trial->machine, trial->picked, trial->machine->leaves[i]))
            continue;
        uint32_t up = list_switches(trial, leaf, ours);
        uint32_t down = list_switches(trial, trial->machine->leaves[i], theirs);
        for (; up && down && ours[up - 1] == theirs[down - 1]; up--)
            down--;
        hops += up + down;
    }
    return hops;
}

static bool leaf_is_better(const struct trial *trial, uint32_t leaf, uint32_t best)
{
    uint32_t ours[8] = {0}, theirs[8] = {0}, at = 0;
    uint32_t hops = hops_to_used(trial, leaf), best_hops = hops_to_used(trial, best);

    list_switches(trial, leaf, ours);
    list_switches(trial, best, theirs);
    while (free_in(trial, ours[at]) < trial->wanted && free_in(trial, theirs[at]) < trial->wanted &&
           ours[at + 1] != theirs[at + 1])
        at++;
    if (hops != best_hops)
        return hops < best_hops && free_in(trial, ours[at]) >= trial->wanted;
    return is_better(trial, free_in(trial, ours[at]), free_in(trial, theirs[at]));
}

static uint32_t tightest_domain(const struct trial *trial)
{
    const struct domain *domains = trial->machine->domains;
    uint32_t best = ROOT_DOMAIN;

    for (uint32_t i = 1; i < trial->machine->domain_count; i++)
        if (free_in(trial, i) >= trial->wanted && (domains[i].height < domains[best].height ||
                                                   (domains[i].height == domains[best].height &&
                                                    free_in(trial, i) < free_in(trial, best))))
            best = i;
    return best;
}

static void take_leaves(struct trial *trial)
{
    while (trial->wanted) {
        uint32_t best = NO_DOMAIN;
        for (uint32_t i = 0; i < trial->machine->leaf_count; i++) {
            uint32_t leaf = trial->machine->leaves[i];
            if (free_in(trial, leaf) && (best == NO_DOMAIN || leaf_is_better(trial, leaf, best)))
                best = leaf;
        }
        take_domain(trial, best);
    }
}

static void take_children(struct trial *trial)
{
    const struct domain *domains = trial->machine->domains;
    uint32_t domain = tightest_domain(trial);

    while (domains[domain].first_child) {
        uint32_t best = domains[domain].first_child;
        for (uint32_t child = best; child; child = domains[child].next_sibling)
            if (is_better(trial, free_in(trial, child), free_in(trial, best)))
                best = child;
        if (free_in(trial, best) >= trial->wanted)
            domain = best;
        else
            take_domain(trial, best);
    }
    take_domain(trial, domain);
}

/* The job is placed as a plan would place it, and then started. */
static void check_against(void (*twin)(struct trial *), const char *rule, bool tree)
{
    for (uint64_t seed = 1; seed <= SEEDS; seed++) {
        struct trial trial = draw_trial(seed, rule, tree);
        uint64_t planned[WORDS];

        rig_submit(trial.core, 0, 1,
                   (struct rs_request){.nodes = trial.wanted, .gpus = 8 * trial.wanted});
        uint32_t slot = map_find(&trial.core->slots.by_id, 1);
        assert_true(job_gather(trial.core, slot, NULL));
        job_pick_future_nodes(trial.core, slot, planned);
        rig_decide(trial.core, 0);
        twin(&trial);
        assert_memory_equal(planned, trial.picked, sizeof planned);
        assert_memory_equal(trial.core->live.empty, trial.free, sizeof trial.free);
        rs_destroy(trial.core);
    }
}

static void slurm_takes_the_runs_that_fit_best(void **state)
{
    (void)state;
    check_against(take_runs, "slurm", false);
}

static void slurm_takes_the_leaves_that_win_in_file_order(void **state)
{
    (void)state;
    check_against(take_leaves, "slurm", true);
}

static void topology_takes_the_children_that_fit_best(void **state)
{
    (void)state;
    check_against(take_children, "topology", true);
    check_against(take_children, "topology", false);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(slurm_takes_the_runs_that_fit_best),
        cmocka_unit_test(slurm_takes_the_leaves_that_win_in_file_order),
        cmocka_unit_test(topology_takes_the_children_that_fit_best)};

    return cmocka_run_group_tests(tests, NULL, NULL);
}
