/* As in Nobile's model of SAP on QPACE, faces travel while the node computes:
 *     T = max(T_fp + T_memory, T_network)
 * for SAP, whose block solver works in cache between its loads. The operator streams, so for it the first
 * term is the longer of the two. Vector algebra and global sums overlap nothing. */
#include "harness/jobs/models/scaling.h"

#include "harness/jobs/models/suite_model.h"
#include "harness/runs/accessors.h"
#include "harness/runs/read.h"

/* To 1e-10 on a quenched 16^4 configuration at beta 6.0, with kappa 0.1345 and csw 1.769. */
enum { DEFAULT_CG_ITERATIONS = 1421, DEFAULT_SAP_ITERATIONS = 60 };

enum { MAX_NODES = 1 << 20, BLOCK_EXTENT = 4, SPINOR_BYTES = 24 * sizeof(float) };

/* What one iteration does. An exchange sends half spinors of half the sites of every face. */
static const struct work {
    const char *name, *kernel;
    int applications, exchanges;
    double spinors, sums; /* moved for each site; over all nodes */
    bool in_cache;
} cg = {"cg", "clover", 4, 4, 4.5, 3, false},
  /* GCR's are the means over a restart of 16. */
    sap = {"sap", "sap", 1, 2 * DEFAULT_SAP_CYCLES, 25, 4, true};

static double apply_fallback(double known, double fallback)
{
    return known > 0 || !(fallback > 0 && isfinite(fallback)) ? known : fallback;
}

bool scaling_read_rates(struct model_parameters *model, const json_t *document, struct error *error)
{
    if (has_string(document, "command", "halo")) {
        model->network = apply_fallback(model->network, get_number(document, "gb_per_second"));
        model->latency = apply_fallback(model->latency, get_number(document, "latency_seconds"));
        return true;
    }
    if (!run_check(document, error))
        return false;
    const struct rates rates = get_run_rates(document);
    model->bandwidth = apply_fallback(model->bandwidth, rates.bytes / get_run_ranks(document));
    model->arithmetic = apply_fallback(model->arithmetic, rates.flops / get_run_ranks(document));
    return true;
}

static double predict_exchange_seconds(const struct model_parameters *model, struct lattice local_lattice)
{
    double face_sites = 0;
    for (int mu = 0; mu < DIRECTIONS; mu++)
        face_sites += lattice_is_split(local_lattice, mu)
                          ? 2.0 * (double)lattice_volume(local_lattice) / local_lattice.extent[mu]
                          : 0;
    return face_sites > 0 ? model->latency + 1e-9 * face_sites * SPINOR_BYTES / 4 / model->network : 0;
}

/* `site` is the kernel's cost for each site. */
static json_t *predict_solver(const struct model_parameters *model, const struct work *work, struct cost site,
                              int iterations, struct lattice local_lattice, int nodes)
{
    const double sites = (double)lattice_volume(local_lattice);
    const double memory_seconds = 1e-9 * sites * site.bytes / model->bandwidth;
    const double compute_seconds = 1e-9 * sites * site.flops / model->arithmetic;
    const double on_node =
        work->applications * (work->in_cache ? compute_sap_node_time((struct sap_times){
                                                   compute_seconds / model->block_efficiency, memory_seconds})
                                             : fmax(compute_seconds, memory_seconds / SAP_MEMORY_EFFICIENCY));
    const double on_network = work->exchanges * predict_exchange_seconds(model, local_lattice);
    const double algebra = 1e-9 * sites * work->spinors * SPINOR_BYTES / model->bandwidth;
    const double sums = work->sums * log2(nodes) * model->latency;
    const double overlapped = fmax(on_node, on_network);
    const char *bound = on_node >= on_network ? "node" : "network";
    return json_pack("{sf sf ss}", "seconds", iterations * (overlapped + algebra + sums), "iteration_seconds",
                     overlapped + algebra + sums, "bound", sums > overlapped ? "sums" : bound);
}

static bool compute_site_cost(const struct work *work, struct cost *cost, struct error *error)
{
    json_auto_t *entry =
        json_pack("{ss so ss ss}", "kernel", work->kernel, "lattice",
                  make_json_lattice((struct lattice){{8, 8, 8, 8}}), "group", "su3", "precision", "single");
    const bool known = compute_kernel_cost(entry, cost, error);
    *cost = (struct cost){cost->bytes / get_case_volume(entry), cost->flops / get_case_volume(entry)};
    return known;
}

/* The grid of least surface that leaves each node whole blocks. */
static bool split_lattice(struct lattice lattice, int nodes, struct lattice *local_lattice)
{
    const struct lattice block = {{BLOCK_EXTENT, BLOCK_EXTENT, BLOCK_EXTENT, BLOCK_EXTENT}};
    struct lattice halves = lattice;
    int grid[DIRECTIONS];
    for (int mu = 0; mu < DIRECTIONS; mu++)
        halves.extent[mu] /= BLOCK_EXTENT / 2;
    if (!is_tiled_by_block(lattice, block) || !find_min_surface_grid(halves, nodes, grid))
        return false;
    *local_lattice = get_local_lattice_of_rank(lattice, grid);
    return is_tiled_by_block(*local_lattice, block);
}

json_t *scaling_predict(struct model_parameters model, struct lattice lattice, struct error *error)
{
    struct cost cg_site = {};
    struct cost sap_site = {};
    struct lattice local_lattice;
    model.block_efficiency = apply_fallback(model.block_efficiency, SAP_BLOCK_EFFICIENCY);
    model.cg_iterations = (int)apply_fallback(model.cg_iterations, DEFAULT_CG_ITERATIONS);
    model.sap_iterations = (int)apply_fallback(model.sap_iterations, DEFAULT_SAP_ITERATIONS);
    if (!split_lattice(lattice, 1, &local_lattice))
        return FAIL_WITH_NULL(
            error, CODE_BAD_INPUT,
            "the model's 4^4 blocks do not tile %s: each extent must be 4 or a multiple of 8",
            lattice_name(lattice).text);
    if (!compute_site_cost(&cg, &cg_site, error) || !compute_site_cost(&sap, &sap_site, error))
        return nullptr;
    json_t *document = json_pack(
        "{si ss sb so sf sf sf sf sf si si sn s[]}", "schema", SCHEMA, "command", "model scaling",
        "predicted", true, "lattice", make_json_lattice(lattice), "gb_per_second", model.bandwidth,
        "gflop_per_second", model.arithmetic, "network_gb_per_second", model.network, "latency_seconds",
        model.latency, "block_efficiency", model.block_efficiency, "cg_iterations", model.cg_iterations,
        "sap_iterations", model.sap_iterations, "sap_overtakes_cg_at", "points");
    for (int nodes = 1; nodes <= MAX_NODES; nodes *= 2) {
        if (!split_lattice(lattice, nodes, &local_lattice))
            continue;
        json_t *by_cg = predict_solver(&model, &cg, cg_site, model.cg_iterations, local_lattice, nodes);
        json_t *by_sap = predict_solver(&model, &sap, sap_site, model.sap_iterations, local_lattice, nodes);
        const bool sap_leads = get_number(by_sap, "seconds") < get_number(by_cg, "seconds");
        if (!sap_leads || json_is_null(json_object_get(document, "sap_overtakes_cg_at")))
            json_object_set_new(document, "sap_overtakes_cg_at",
                                sap_leads ? json_integer(nodes) : json_null());
        json_array_append_new(
            get_or_add_array(document, "points"),
            json_pack("{si so sf so so}", "nodes", nodes, "grid",
                      make_json_lattice(get_rank_grid(local_lattice)), "break_even",
                      get_number(by_sap, "iteration_seconds") / get_number(by_cg, "iteration_seconds"),
                      cg.name, by_cg, sap.name, by_sap));
    }
    return document;
}
