/* Fourier transforms by FFTW, parallel over time slices and then over lines in time. Plans are estimated
 * rather than measured, so that results are bitwise reproducible. */
#include "variants/backends/fourier.h"

#include <fftw3.h>
#include <stdlib.h>

enum { FORWARD, INVERSE, SIGNS };

/* Each transforms the chunk that starts its arrays, and is applied to the others. */
struct chunk_plan {
    fftw_plan in_double;
    fftwf_plan in_single;
};

struct fourier_plan {
    struct fourier_shape shape;
    char *from, *to;
    struct chunk_plan slice[SIGNS], lines[SIGNS];
};

static struct chunk_plan plan_chunk(enum precision precision, int rank, const int *extents, int count,
                                    int stride, void *from, void *to, int direction)
{
    const int sign = direction == FORWARD ? FFTW_FORWARD : FFTW_BACKWARD;
    if (precision == PRECISION_DOUBLE)
        return (struct chunk_plan){.in_double =
                                       fftw_plan_many_dft(rank, extents, count, from, nullptr, stride, 1, to,
                                                          nullptr, stride, 1, sign, FFTW_ESTIMATE)};
    return (struct chunk_plan){.in_single =
                                   fftwf_plan_many_dft(rank, extents, count, from, nullptr, stride, 1, to,
                                                       nullptr, stride, 1, sign, FFTW_ESTIMATE)};
}

static void transform_chunk(struct chunk_plan plan, void *from, void *to)
{
    if (plan.in_double)
        fftw_execute_dft(plan.in_double, from, to);
    else
        fftwf_execute_dft(plan.in_single, from, to);
}

static void destroy_plan(struct fourier_plan *plan)
{
#pragma omp critical(fftw_planner)
    for (int direction = 0; direction < SIGNS; direction++) {
        fftw_destroy_plan(plan->slice[direction].in_double);
        fftw_destroy_plan(plan->lines[direction].in_double);
        fftwf_destroy_plan(plan->slice[direction].in_single);
        fftwf_destroy_plan(plan->lines[direction].in_single);
    }
    free(plan);
}

/* Chunks start at multiples of Lx Ly complex numbers, and so keep the alignment that FFTW planned for. */
static struct fourier_plan *make_plan(const struct device *, struct fourier_shape shape,
                                      const struct buffer *from, const struct buffer *to, struct error *error)
{
    struct fourier_plan *plan = allocate_zeroed(1, sizeof *plan, error);
    if (!plan)
        return nullptr;
    *plan = (struct fourier_plan){.shape = shape, .from = from->handle, .to = to->handle};
    const int *extent = shape.lattice.extent;
    const int space[] = {extent[DIR_Z], extent[DIR_Y], extent[DIR_X]};
    /* FFTW's planner is not reentrant, and each thread of a library's caller may have a device open. */
#pragma omp critical(fftw_planner)
    for (int direction = 0; direction < SIGNS; direction++) {
        plan->slice[direction] =
            plan_chunk(shape.precision, 3, space, 1, 1, direction == FORWARD ? plan->from : plan->to,
                       plan->to, direction);
        plan->lines[direction] =
            plan_chunk(shape.precision, 1, &extent[DIR_T], extent[DIR_X] * extent[DIR_Y],
                       (int)get_slice_volume(shape.lattice), plan->to, plan->to, direction);
    }
    return plan;
}

static void transform_arrays(const struct fourier_plan *plan, int direction)
{
    const int *extent = plan->shape.lattice.extent;
    const int64_t plane =
        (int64_t)extent[DIR_X] * extent[DIR_Y] * 2 * get_precision_bytes(plan->shape.precision);
    const int64_t slice = plane * extent[DIR_Z];
    char *from = direction == FORWARD ? plan->from : plan->to;
#pragma omp parallel
    {
#pragma omp for
        for (int chunk = 0; chunk < FOURIER_ARRAYS * extent[DIR_T]; chunk++)
            transform_chunk(plan->slice[direction], from + chunk * slice, plan->to + chunk * slice);
#pragma omp for
        for (int chunk = 0; chunk < (plan->shape.includes_time ? FOURIER_ARRAYS * extent[DIR_Z] : 0);
             chunk++) {
            char *start =
                plan->to + chunk / extent[DIR_Z] * slice * extent[DIR_T] + chunk % extent[DIR_Z] * plane;
            transform_chunk(plan->lines[direction], start, start);
        }
    }
}

static bool transform_forward(const struct fourier_plan *plan, struct error *)
{
    transform_arrays(plan, FORWARD);
    return true;
}

static bool transform_inverse(const struct fourier_plan *plan, struct error *)
{
    transform_arrays(plan, INVERSE);
    return true;
}

const struct fourier_library fftw_library = {make_plan, transform_forward, transform_inverse, destroy_plan};
