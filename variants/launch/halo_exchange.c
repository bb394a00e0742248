#include "variants/launch/halo_exchange.h"

#include "variants/compile/source.h"
#include "variants/fields/host_buffer.h"
#include "variants/launch/arguments.h"

#include <string.h>

static int64_t get_face_offset(const struct exchange *exchange, const struct plan *plan, int face,
                               bool is_outgoing)
{
    return (int64_t)get_face_start(plan->domain.map, exchange->shape, face, is_outgoing) *
           exchange->shape.reals * plan->domain.lanes * get_precision_bytes(plan->problem.precision);
}

static bool is_staged(const struct plan *plan)
{
    return plan->problem.device->backend->gpu_shaped &&
           plan->variant.value[AXIS_HALO_BUFFERS] == BUFFERS_HOST;
}

struct compilation {
    struct exchange *exchange;
    const struct device *device;
    const char *source;
    struct error *error;
};

static void compile_once(void *context, int)
{
    const struct compilation *task = context;
    if (!task->exchange->program)
        task->exchange->program = task->device->backend->compile(task->device, task->source, task->error);
}

static bool compile_pack_kernel(struct exchange *exchange, const struct plan *plan, int index,
                                struct error *error)
{
    const struct device *device = plan->problem.device;
    AUTO_FREE char *source = assemble_halo_source(plan, index, error);
    if (!comm_reduce_status(source != nullptr, error) || !source)
        return false;
    const struct digest digest = digest_bytes(source, strlen(source));
    if (strcmp(digest.text, exchange->source.text) != 0) {
        release_program(device, exchange->program);
        exchange->program = nullptr;
    }
    exchange->source = digest;
    topology_compile_parallel(device->topology, 1, compile_once,
                              &(struct compilation){exchange, device, source, error});
    return comm_reduce_status(exchange->program != nullptr, error);
}

bool exchange_prepare(struct exchange *exchange, const struct plan *plan, int index, struct error *error)
{
    exchange->shape = get_halo_shape(plan, index);
    if (!exchange->shape.faces)
        return true;
    const int64_t bytes = get_face_offset(exchange, plan, FACES, true);
    const bool allocated =
        buffer_reserve(plan->problem.device, &exchange->halo_buffer, bytes, error) &&
        (!is_staged(plan) || reserve_host_buffer(plan->problem.device, &exchange->staged, bytes, error));
    return comm_reduce_status(allocated, error) &&
           (!plan->domain.map.ghosts || compile_pack_kernel(exchange, plan, index, error));
}

void exchange_free(struct exchange *exchange, const struct device *device)
{
    release_program(device, exchange->program);
    buffer_free(device, &exchange->halo_buffer);
    free_host_buffer(device, &exchange->staged);
    *exchange = (struct exchange){};
}

static bool submit_pack_kernel(const struct exchange *exchange, const struct plan *plan,
                               struct transfer_order order, bool unpacks, struct error *error)
{
    if (!plan->domain.map.ghosts)
        return true;
    const struct qm_parameters parameters = {.scalars = {order.faces, unpacks, order.returning}};
    struct launch launch = make_empty_launch(plan, &parameters, (unsigned)order.parity);
    struct launch_batch batch = make_empty_batch(plan, exchange->program);
    batch.launches = &launch;
    launch.targets[batch.target_count++] = order.field;
    batch.launch_count = 1;
    batch.table = batch.partials = &exchange->halo_buffer;
    batch.grid = make_halo_grid(plan, exchange->shape);
    return plan->problem.device->backend->submit(plan->problem.device, &batch, error);
}

/* Copies between the halo buffer and its host copy. Incoming faces are the first half. */
static bool copy_staged_halo(const struct exchange *exchange, const struct plan *plan,
                             enum copy_direction direction, struct error *error)
{
    const struct device *device = plan->problem.device;
    return !is_staged(plan) ||
           device->backend->copy(device, &exchange->halo_buffer, exchange->staged.data,
                                 get_face_offset(exchange, plan, FACES, direction == FROM_DEVICE), direction,
                                 error);
}

static void start_messages(struct exchange *exchange, const struct plan *plan, bool returning)
{
    char *halo_data = is_staged(plan) ? exchange->staged.data : exchange->halo_buffer.handle;
    for (int face = 0; face < FACES; face++) {
        if (!(exchange->pending_faces >> face & 1) ||
            __builtin_popcount(exchange->active_requests) == plan->variant.value[AXIS_MESSAGES])
            continue;
        const int side = face % 2 != returning ? 1 : -1;
        const int64_t start = get_face_offset(exchange, plan, face, false);
        comm_start_sendrecv(face, (struct sendrecv){halo_data + get_face_offset(exchange, plan, face, true),
                                                    halo_data + start,
                                                    get_face_offset(exchange, plan, face + 1, false) - start,
                                                    get_neighbour_rank(plan->local_lattice, face / 2, -side),
                                                    get_neighbour_rank(plan->local_lattice, face / 2, side)});
        exchange->pending_faces &= ~(1U << face);
        exchange->active_requests |= 1U << face;
    }
}

bool exchange_begin(struct exchange *exchange, const struct plan *plan, struct transfer_order order,
                    struct error *error)
{
    if (!submit_pack_kernel(exchange, plan, order, false, error) ||
        !copy_staged_halo(exchange, plan, FROM_DEVICE, error) ||
        !(is_staged(plan) || wait_for_device(plan->problem.device, error)))
        return false;
    exchange->pending_faces = order.faces;
    start_messages(exchange, plan, order.returning);
    return true;
}

bool exchange_end(struct exchange *exchange, const struct plan *plan, struct transfer_order order,
                  struct error *error)
{
    while (exchange->active_requests) {
        comm_wait_sendrecv(__builtin_ctz(exchange->active_requests));
        exchange->active_requests &= exchange->active_requests - 1;
        start_messages(exchange, plan, order.returning);
    }
    return copy_staged_halo(exchange, plan, TO_DEVICE, error) &&
           submit_pack_kernel(exchange, plan, order, true, error);
}
