#include "variants/launch/scalar_unit.h"

#include "variants/compile/source.h"

static_assert(DEVICE_SCALARS <= 256, "an instruction has 8 bits for each operand");

bool compile_scalar_unit(struct scalar_unit *unit, const struct device *device, struct error *error)
{
    if (!device->backend->gpu_shaped || device->backend->by_directives || comm_get_size() > 1)
        return true;
    unit->device = device;
    AUTO_FREE char *source = assemble_scalar_source(device->backend, error);
    unit->program = source ? device->backend->compile(device, source, error) : nullptr;
    return unit->program != nullptr;
}

bool allocate_scalar_unit(struct scalar_unit *unit, struct error *error)
{
    const struct device *device = unit->device;
    return !device || (buffer_reserve(device, &unit->buffer, sizeof unit->values, error) &&
                       device->backend->copy(device, &unit->buffer, unit->values, sizeof unit->values,
                                             TO_DEVICE, error));
}

void free_scalar_unit(struct scalar_unit *unit)
{
    release_program(unit->device, unit->program);
    buffer_free(unit->device, &unit->buffer);
}

bool flush_scalar_unit(struct scalar_unit *unit, struct error *error)
{
    if (!unit->pending_partials && !unit->pending_word_count)
        return true;
    const struct launch_batch batch = {
        .program = unit->program,
        .grid = {.slices = 1, .chunks = 1, .block = SCALAR_KERNEL_BLOCK},
        .argument_bytes = sizeof(struct arguments),
        .launch_count = 1,
        .launches = &unit->pending,
        .table = &unit->buffer,
        .partials = unit->pending_partials ? unit->pending_partials : &unit->buffer,
        .repeats = 1,
    };
    const bool submitted = unit->device->backend->submit(unit->device, &batch, error);
    unit->pending = (struct launch){};
    unit->pending_partials = nullptr;
    unit->pending_word_count = 0;
    return submitted;
}

bool reduce_into_scalars(struct scalar_unit *unit, const struct bound_kernel *kernel, device_scalar first,
                         struct error *error)
{
    const struct grid *grid = &kernel->plan.grid;
    const int sum_count = kernel->plan.problem.kernel->sums;
    const int destination = 2 * first;
    if (!unit->device) {
        double sums[MAX_REDUCTIONS];
        if (!read_sums(kernel, sums, nullptr, error))
            return false;
        for (int k = 0; k < sum_count + sum_count % 2; k++)
            unit->values[destination + k] = k < sum_count ? sums[k] : 0;
        return true;
    }
    double *words = unit->pending.arguments.doubles;
    words[PARTIAL_ROWS] = (double)(grid->slices * grid->chunks);
    words[PARTIAL_COLUMNS] = (double)grid->chunk_partials;
    words[SUM_COUNT] = sum_count;
    words[SUM_DESTINATION] = destination;
    unit->pending_partials = &kernel->partials;
    return true;
}

bool queue_scalar_instruction(struct scalar_unit *unit, struct scalar_instruction instruction,
                              struct error *error)
{
    if (!unit->device) {
        execute_scalar_instruction(unit->values, instruction);
        return true;
    }
    if (FIRST_INSTRUCTION_WORD + unit->pending_word_count + 2 > MAX_SCALARS &&
        !flush_scalar_unit(unit, error))
        return false;
    double *words = unit->pending.arguments.doubles + FIRST_INSTRUCTION_WORD;
    words[unit->pending_word_count++] =
        instruction.operation << 24 | instruction.to << 16 | instruction.a << 8 | instruction.b;
    if (instruction.operation == SCALAR_SET)
        words[unit->pending_word_count++] = instruction.value;
    return true;
}

const double *read_scalars(struct scalar_unit *unit, struct error *error)
{
    const struct device *device = unit->device;
    const bool ok = !device || (flush_scalar_unit(unit, error) &&
                                device->backend->copy(device, &unit->buffer, unit->values,
                                                      sizeof unit->values, FROM_DEVICE, error));
    return ok ? unit->values : nullptr;
}
