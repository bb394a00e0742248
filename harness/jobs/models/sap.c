#include "harness/jobs/models/sap.h"

#include "harness/jobs/bench/run.h"
#include "harness/process/device_workers.h"
#include "harness/runs/accessors.h"
#include "kernels/wilson/wilson.h"

enum { MIN_EXTENT = 16, FEW_STEPS = 1, MANY_STEPS = 9 };

/* The talk's table, with its slower network. The efficiencies are fractions of the peak. */
static const struct {
    struct lattice block;
    double block_efficiency, measured;
    struct sap_times times;
} talk[] = {
    {{{8, 4, 8, 4}}, 0.36, 0.259, {458, 145, 128}},
    {{{8, 2, 6, 6}}, 0.34, 0.23, {258, 89, 128}},
    {{{8, 2, 2, 10}}, 0.30, 0.193, {172, 52, 94}},
};

static json_t *make_block_estimate(struct lattice block, double block_efficiency, struct sap_times times)
{
    return json_pack("{ss so so so so so ss}", "block", lattice_name(block).text, "block_efficiency",
                     make_json_number(block_efficiency), "arithmetic_time",
                     make_json_number(times.arithmetic), "memory_time", make_json_number(times.memory),
                     "network_time", make_json_number(times.network), "efficiency",
                     make_json_number(block_efficiency * times.arithmetic / compute_sap_visit_time(times)),
                     "bound", times.network > compute_sap_node_time(times) ? "network" : "node");
}

static void add_measurement(json_t *entry, double efficiency)
{
    SET_MEMBERS(entry, "{so so}", "measured_efficiency", make_json_number(efficiency), "error",
                make_json_number(get_number(entry, "efficiency") / efficiency - 1));
}

json_t *sap_model_from_talk()
{
    json_t *model = json_pack("{si ss}", "schema", SCHEMA, "rates", "talk");
    for (int i = 0; i < COUNT_OF(talk); i++) {
        json_t *entry = make_block_estimate(talk[i].block, talk[i].block_efficiency, talk[i].times);
        add_measurement(entry, talk[i].measured);
        json_array_append_new(get_or_add_array(model, "blocks"), entry);
    }
    return model;
}

static int get_requested_value(const struct request *request, enum axis axis)
{
    const struct axis_values *named = &request->restriction.allowed[axis];
    return named->count ? named->value[0] : get_all_axis_values(axis).value[0];
}

static enum precision get_precision(const struct request *request)
{
    return request->precisions.count ? (enum precision)request->precisions.value[0] : PRECISION_SINGLE;
}

static struct axis_values get_blocks(const struct request *request)
{
    struct axis_values blocks = request->restriction.allowed[find_axis(&sap_block_axis)];
    if (blocks.count == 0)
        for (int i = 0; i < COUNT_OF(talk); i++)
            values_add(&blocks, encode_block(talk[i].block));
    return blocks;
}

/* Faces of one side for each site. */
static double count_faces_per_site(struct lattice block)
{
    double faces = 0;
    for (int mu = 0; mu < DIRECTIONS; mu++)
        faces += 1.0 / block.extent[mu];
    return faces;
}

/* On a lattice that is cut in every direction. */
static double count_step_flops(struct lattice block)
{
    const struct lattice largest = {{MAX_EXTENT, MAX_EXTENT, MAX_EXTENT, MAX_EXTENT}};
    return (double)lattice_volume(block) * count_sap_step_flops(block, largest);
}

/* A visit reads the links and the clover term, and reads and writes the solution, the even residual and the
 * faces. The network's links work at once, so the largest face counts. */
static json_t *predict_block(const struct request *request, struct lattice block,
                             struct model_parameters machine, int recon)
{
    const double sites = (double)lattice_volume(block);
    const int stored = get_stored_bytes(get_precision(request));
    const double face_bytes = FACE_REALS * get_precision_bytes(get_precision(request));
    const int thinnest = MIN(MIN(block.extent[0], block.extent[1]), MIN(block.extent[2], block.extent[3]));
    const double flops =
        (get_requested_value(request, find_axis(&sap_steps_axis)) + 1) * count_step_flops(block);
    const double bytes =
        sites * ((DIRECTIONS * recon + 72 + 48 + 24) * stored + 4 * count_faces_per_site(block) * face_bytes);
    const struct sap_times times = {
        1e-9 * flops / (machine.block_efficiency * machine.arithmetic), 1e-9 * bytes / machine.bandwidth,
        machine.network > 0 ? 1e-9 * sites / thinnest * face_bytes / machine.network : 0};
    json_t *entry = make_block_estimate(block, machine.block_efficiency, times);
    SET_MEMBERS(entry, "{sf sf so so so}", "flops", flops, "bytes", bytes, "gflop_per_second",
                make_json_number(machine.arithmetic), "gb_per_second", make_json_number(machine.bandwidth),
                "seconds_per_site",
                make_json_number(get_requested_value(request, find_axis(&sap_cycles_axis)) *
                                 compute_sap_visit_time(times) / sites));
    return entry;
}

/* The case of a verified bench, to be released. */
static json_t *bench_sap(struct request request, struct lattice block, int cycles, int steps,
                         struct error *error)
{
    request.kernels[0] = &sap_kernel;
    request.kernel_count = 1;
    for (int mu = 0; mu < DIRECTIONS && !request.lattice_count; mu++)
        request.lattices[0].extent[mu] = (int)round_up(MIN_EXTENT, 2L * block.extent[mu]);
    request.lattice_count = 1;
    restrict_to_schwarz(&request.restriction, &(struct schwarz){block, cycles, steps});
    json_auto_t *run = run_on_node(&(struct node){}, make_worker_task(&bench_task), &request, nullptr, error);
    return run && error->status_code == CODE_SUCCESS
               ? json_incref(json_array_get(json_object_get(run, "cases"), 0))
               : nullptr;
}

static double get_seconds_per_block(const json_t *entry, struct lattice block)
{
    return get_number(json_object_get(entry, "best"), "seconds") * (double)lattice_volume(block) /
           get_case_volume(entry);
}

/* Further steps find the block in cache, so what they add is the block solver's own time. */
static json_t *measure_block(const struct request *request, struct lattice block, struct error *error)
{
    const int cycles = get_requested_value(request, find_axis(&sap_cycles_axis));
    struct request plain = *request;
    plain.method.without_ceilings = true;
    json_auto_t *full =
        bench_sap(*request, block, cycles, get_requested_value(request, find_axis(&sap_steps_axis)), error);
    json_auto_t *few = full ? bench_sap(plain, block, 1, FEW_STEPS, error) : nullptr;
    json_auto_t *many = few ? bench_sap(plain, block, 1, MANY_STEPS, error) : nullptr;
    if (!many)
        return nullptr;
    const double step =
        (get_seconds_per_block(many, block) - get_seconds_per_block(few, block)) / (MANY_STEPS - FEW_STEPS);
    if (!(step > 0))
        return FAIL_WITH_NULL(
            error, CODE_INCONCLUSIVE,
            "more steps took no longer, so the machine is too noisy or the lattice too small");
    const json_t *ceilings = json_object_get(full, "ceilings");
    struct model_parameters machine = {get_number(ceilings, "gb_per_second"),
                                       get_number(ceilings, "gflop_per_second")};
    machine.block_efficiency = 1e-9 * count_step_flops(block) / step / machine.arithmetic;
    const json_t *axes = json_object_get(json_object_get(full, "best"), "axes");
    json_t *entry = predict_block(request, block, machine, (int)get_number(axes, "recon"));
    add_measurement(entry, 1e-9 * cycles * get_number(entry, "flops") / get_seconds_per_block(full, block) /
                               machine.arithmetic);
    json_object_set(entry, "lattice", json_object_get(full, "lattice"));
    return entry;
}

json_t *sap_model_predict(const struct request *request, struct model_parameters machine, struct error *error)
{
    const struct axis_values *allowed = request->restriction.allowed;
    const enum axis cycles = find_axis(&sap_cycles_axis);
    const enum axis steps = find_axis(&sap_steps_axis);
    const int recon = get_requested_value(request, AXIS_RECON);
    if (request->precisions.count > 1 || request->lattice_count > 1 || allowed[steps].count > 1 ||
        allowed[cycles].count > 1 || allowed[AXIS_RECON].count > 1)
        return FAIL_WITH_NULL(error, CODE_BAD_INPUT,
                              "the model takes a list of blocks, but one value of everything else");
    if (recon < 8)
        return FAIL_WITH_NULL(error, CODE_BAD_INPUT, "recon is one of 18, 12, 8");
    if (machine.block_efficiency == 0)
        machine.block_efficiency = SAP_BLOCK_EFFICIENCY;
    const bool has_rates = machine.arithmetic > 0;
    const struct axis_values blocks = get_blocks(request);
    json_auto_t *model =
        json_pack("{si ss ss si si}", "schema", SCHEMA, "rates", has_rates ? "given" : "measured",
                  "precision", get_precision_name(get_precision(request)), "cycles",
                  get_requested_value(request, cycles), "steps", get_requested_value(request, steps));
    for (int i = 0; i < blocks.count; i++) {
        const struct lattice block = decode_block(blocks.value[i]);
        json_t *entry =
            has_rates ? predict_block(request, block, machine, recon) : measure_block(request, block, error);
        if (!entry)
            return nullptr;
        json_array_append_new(get_or_add_array(model, "blocks"), entry);
    }
    return json_incref(model);
}
