/* Fourier transforms by cuFFT, which stops at three dimensions: the time slices in one batch, then the lines
 * in time of each array. They run on the backend's stream, in order with its kernels. */
#include "variants/backends/cuda_device.h"
#include "variants/backends/fourier.h"

#include <dlfcn.h>
#include <stdlib.h>

#if __has_include(<cufft.h>)
#include <cufft.h>

#define CUFFT_FUNCTIONS(X) X(cufftPlanMany) X(cufftSetStream) X(cufftExecC2C) X(cufftExecZ2Z) X(cufftDestroy)

struct fourier_plan {
    CUFFT_FUNCTIONS(FUNCTION_POINTER)
    struct fourier_shape shape;
    char *from, *to;
    cufftHandle handles[2]; /* slices, lines */
    int handle_count;
};

static bool check_result(cufftResult result, const char *call, struct error *error)
{
    return result == CUFFT_SUCCESS ||
           FAIL(error, result == CUFFT_ALLOC_FAILED ? CODE_UNAVAILABLE : CODE_WRONG,
                "%s failed with cuFFT error %d", call, (int)result);
}

static bool load_cufft(struct fourier_plan *table, struct error *error)
{
    /* cuFFT's major version is one below the toolkit's. */
    void *library = open_toolkit_library("libcufft", 12, 11, error);
    if (!library)
        return false;
    const char *missing = nullptr;
    CUFFT_FUNCTIONS(LOOK_UP)
    return !missing || FAIL(error, CODE_UNAVAILABLE, "cuFFT lacks %s", missing);
}

static void destroy_plan(struct fourier_plan *plan)
{
    while (plan->handle_count > 0)
        plan->cufftDestroy(plan->handles[--plan->handle_count]);
    free(plan);
}

static bool add_handle(struct fourier_plan *plan, const struct cuda *cuda, int rank, int *extents, int stride,
                       int distance, int count, struct error *error)
{
    cufftHandle *handle = &plan->handles[plan->handle_count];
    const cufftType type = plan->shape.precision == PRECISION_DOUBLE ? CUFFT_Z2Z : CUFFT_C2C;
    if (!check_result(plan->cufftPlanMany(handle, rank, extents, extents, stride, distance, extents, stride,
                                          distance, type, count),
                      "cufftPlanMany", error))
        return false;
    plan->handle_count++;
    return check_result(plan->cufftSetStream(*handle, cuda->stream), "cufftSetStream", error);
}

static struct fourier_plan *make_plan(const struct device *device, struct fourier_shape shape,
                                      const struct buffer *from, const struct buffer *to, struct error *error)
{
    struct fourier_plan *plan = allocate_zeroed(1, sizeof *plan, error);
    if (!plan)
        return nullptr;
    *plan = (struct fourier_plan){.shape = shape, .from = from->handle, .to = to->handle};
    int *extent = shape.lattice.extent;
    int space[] = {extent[DIR_Z], extent[DIR_Y], extent[DIR_X]};
    const int slice = (int)get_slice_volume(shape.lattice);
    if (load_cufft(plan, error) &&
        add_handle(plan, device->state, 3, space, 1, slice, FOURIER_ARRAYS * extent[DIR_T], error) &&
        (!shape.includes_time || add_handle(plan, device->state, 1, &extent[DIR_T], slice, 1, slice, error)))
        return plan;
    destroy_plan(plan);
    return nullptr;
}

static bool execute_handle(const struct fourier_plan *plan, cufftHandle handle, void *from, void *to,
                           int direction, struct error *error)
{
    return check_result(plan->shape.precision == PRECISION_DOUBLE
                            ? plan->cufftExecZ2Z(handle, from, to, direction)
                            : plan->cufftExecC2C(handle, from, to, direction),
                        "cufftExec", error);
}

static bool transform_arrays(const struct fourier_plan *plan, char *from, int direction, struct error *error)
{
    const int64_t array =
        lattice_volume(plan->shape.lattice) * 2 * get_precision_bytes(plan->shape.precision);
    bool ok = execute_handle(plan, plan->handles[0], from, plan->to, direction, error);
    for (int i = 0; ok && plan->shape.includes_time && i < FOURIER_ARRAYS; i++)
        ok = execute_handle(plan, plan->handles[1], plan->to + i * array, plan->to + i * array, direction,
                            error);
    return ok;
}

static bool transform_forward(const struct fourier_plan *plan, struct error *error)
{
    return transform_arrays(plan, plan->from, CUFFT_FORWARD, error);
}

static bool transform_inverse(const struct fourier_plan *plan, struct error *error)
{
    return transform_arrays(plan, plan->to, CUFFT_INVERSE, error);
}

const struct fourier_library cufft_library = {make_plan, transform_forward, transform_inverse, destroy_plan};
#else
static struct fourier_plan *fail_without_cufft(const struct device *, struct fourier_shape,
                                               const struct buffer *, const struct buffer *,
                                               struct error *error)
{
    return FAIL_WITH_NULL(error, CODE_UNAVAILABLE, "built without cuFFT: install it and run make");
}

const struct fourier_library cufft_library = {.plan = fail_without_cufft};
#endif
