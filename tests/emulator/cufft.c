/* cuFFT's complex transforms, by FFTW. A transform is queued on its plan's stream, as a kernel is. */
#include "tests/emulator/memory.h"
#include "tests/emulator/streams.h"

#include <cufft.h>
#include <fftw3.h>
#include <stdlib.h>
#include <string.h>

struct fft_layout {
    int embedding[3], stride, distance;
};

struct fft_plan {
    int rank, extents[3], batch_count;
    struct fft_layout input, output;
    cufftType type;
    CUstream stream;
};

struct queued_transform {
    struct fft_plan plan;
    void *input, *output;
    int direction;
};

/* cuFFT ignores the strides and distances of a plan that has no embedding, so one is required here. */
static CUresult create_plan(cufftHandle *handle, struct fft_plan plan, const int *extents,
                            const int *input_embedding, const int *output_embedding)
{
    LOCK_DRIVER();
    RETURN_IF_ERROR(check_call("cufftPlanMany", NEEDS_CONTEXT));
    REQUIRE(plan.rank >= 1 && plan.rank <= 3 && plan.batch_count > 0 && input_embedding && output_embedding);
    REQUIRE(plan.type == CUFFT_C2C || plan.type == CUFFT_Z2Z);
    for (int i = 0; i < plan.rank; i++) {
        plan.extents[i] = extents[i];
        plan.input.embedding[i] = input_embedding[i];
        plan.output.embedding[i] = output_embedding[i];
    }
    struct object *object = create_object(FFT_PLAN);
    if (!(object->fft_plan = malloc(sizeof plan)))
        abort();
    *object->fft_plan = plan;
    *handle = (cufftHandle)(object - objects);
    return CUDA_SUCCESS;
}

static struct object *find_plan(cufftHandle handle)
{
    return handle >= 0 && handle < MAX_OBJECTS ? FIND(FFT_PLAN, &objects[handle]) : nullptr;
}

static CUresult set_plan_stream(cufftHandle handle, CUstream stream)
{
    LOCK_DRIVER();
    RETURN_IF_ERROR(check_call("cufftSetStream", NEEDS_CONTEXT));
    const struct object *object = find_plan(handle);
    REQUIRE(object && FIND(STREAM, stream));
    object->fft_plan->stream = stream;
    return CUDA_SUCCESS;
}

static CUresult destroy_plan(cufftHandle handle)
{
    ENTER(NEEDS_CONTEXT_TO_RELEASE);
    struct object *object = find_plan(handle);
    RETURN_IF_ERROR(check_destroyable(__func__, object));
    free(object->fft_plan);
    return destroy_object(__func__, object);
}

/* Both libraries give a forward transform the sign -1, and neither normalizes. */
static CUresult execute_transform(void *data)
{
    const struct queued_transform *transform = data;
    const struct fft_plan *plan = &transform->plan;
#define EXECUTE(prefix)                                                                                      \
    do {                                                                                                     \
        prefix##_plan host_plan = prefix##_plan_many_dft(                                                    \
            plan->rank, plan->extents, plan->batch_count, transform->input, plan->input.embedding,           \
            plan->input.stride, plan->input.distance, transform->output, plan->output.embedding,             \
            plan->output.stride, plan->output.distance, transform->direction, FFTW_ESTIMATE);                \
        prefix##_execute(host_plan);                                                                         \
        prefix##_destroy_plan(host_plan);                                                                    \
    } while (0)
    if (plan->type == CUFFT_Z2Z)
        EXECUTE(fftw);
    else
        EXECUTE(fftwf);
    return CUDA_SUCCESS;
}

/* Null unless the whole batch lies in one allocation. */
static void *translate_batch(const struct fft_plan *plan, const struct fft_layout *layout,
                             const void *address)
{
    size_t last = 0;
    for (int i = 0; i < plan->rank; i++)
        last = last * (size_t)layout->embedding[i] + (size_t)plan->extents[i] - 1;
    last = last * (size_t)layout->stride + (size_t)(plan->batch_count - 1) * (size_t)layout->distance;
    return translate_address(
        (uintptr_t)address,
        (last + 1) * (plan->type == CUFFT_Z2Z ? sizeof(cufftDoubleComplex) : sizeof(cufftComplex)));
}

static CUresult enqueue_transform(cufftHandle handle, cufftType type, const void *input, const void *output,
                                  int direction)
{
    LOCK_DRIVER();
    RETURN_IF_ERROR(check_call("cufftExec", NEEDS_CONTEXT));
    const struct object *object = find_plan(handle);
    REQUIRE(object && object->fft_plan->type == type &&
            (direction == CUFFT_FORWARD || direction == CUFFT_INVERSE));
    const struct fft_plan *plan = object->fft_plan;
    struct object *stream = FIND(STREAM, plan->stream);
    const struct queued_transform transform = {*plan, translate_batch(plan, &plan->input, input),
                                               translate_batch(plan, &plan->output, output), direction};
    REQUIRE(stream && transform.input && transform.output);
    enqueue_launch(stream, execute_transform, &transform, sizeof transform);
    return CUDA_SUCCESS;
}

static cufftResult convert_result(CUresult result)
{
    return result == CUDA_SUCCESS               ? CUFFT_SUCCESS
           : result == CUDA_ERROR_OUT_OF_MEMORY ? CUFFT_ALLOC_FAILED
                                                : CUFFT_EXEC_FAILED;
}

/* NOLINTBEGIN(readability-inconsistent-declaration-parameter-name, readability-non-const-parameter): see
 * cufft.h. */

cufftResult cufftPlanMany(cufftHandle *handle, int rank, int *extents, int *input_embedding, int input_stride,
                          int input_distance, int *output_embedding, int output_stride, int output_distance,
                          cufftType type, int batch_count)
{
    const struct fft_plan plan = {.rank = rank,
                                  .batch_count = batch_count,
                                  .input = {.stride = input_stride, .distance = input_distance},
                                  .output = {.stride = output_stride, .distance = output_distance},
                                  .type = type};
    return convert_result(create_plan(handle, plan, extents, input_embedding, output_embedding));
}

cufftResult cufftSetStream(cufftHandle handle, cudaStream_t stream)
{
    return convert_result(set_plan_stream(handle, stream));
}

cufftResult cufftExecC2C(cufftHandle handle, cufftComplex *input, cufftComplex *output, int direction)
{
    return convert_result(enqueue_transform(handle, CUFFT_C2C, input, output, direction));
}

cufftResult cufftExecZ2Z(cufftHandle handle, cufftDoubleComplex *input, cufftDoubleComplex *output,
                         int direction)
{
    return convert_result(enqueue_transform(handle, CUFFT_Z2Z, input, output, direction));
}

cufftResult cufftDestroy(cufftHandle handle)
{
    return convert_result(destroy_plan(handle));
}

/* NOLINTEND(readability-inconsistent-declaration-parameter-name, readability-non-const-parameter) */
