/* Heatbath draws. Every lane makes attempt 0, 1, ... of its own counter and keeps the first that it accepts,
 * so a site gets the same numbers whatever its neighbours in the vector need. */
#ifndef VARIANTS_DEVICE_SAMPLING_H
#define VARIANTS_DEVICE_SAMPLING_H

#include "variants/device/functions.h"
#include "variants/device/random.h"
#include "variants/device/subgroups.h"

/* Below this coupling Kennedy and Pendleton's method rejects too often, and Creutz's takes over. As the
 * coupling vanishes, that becomes the Haar measure. */
#define STEEP_COUPLING 2
#define FLAT_COUPLING 1e-15

/* The attempt whose numbers give the directions of two subgroups. */
#define DIRECTION_ATTEMPT 0xffffffffU

/* In a kernel with barriers, PoCL 3.1 miscompiles an inlined loop that threads leave at different times. A
 * CPU is faster with one copy of it. */
#ifdef POCL_DEVICE_ADDRESS_BITS
#define DIVERGENT static __attribute__((noinline))
#else
#define DIVERGENT OUTLINED
#endif

/* The depth d = 1 - cos(angle) of a point drawn with weight exp(-coupling d), on S^3 or on S^2. */
DIVERGENT real draw_depth(const site_stream *stream, int subgroup, real coupling, bool on_s3)
{
    const mask flat = coupling < STEEP_COUPLING;
    const real inverse = 1 / larger(coupling, REAL(FLAT_COUPLING));
    real depth = REAL(0);
    mask pending = depth == 0;
    for (unsigned attempt = 0; any_lane(pending); attempt++) {
        real u[4];
        draw_uniforms(stream, subgroup, attempt, u);
        real drop = -logarithm(u[0]);
        if (on_s3) {
            const real cosine = compute_sine_pi(REAL(0.5) - u[1]);
            drop -= cosine * cosine * logarithm(u[2]);
        }
        if (any_lane(flat)) {
            const real range = -2 * smaller(larger(coupling, REAL(FLAT_COUPLING)), REAL(STEEP_COUPLING));
            drop = choose(flat, -compute_log1p(u[0] * compute_expm1(range)), drop);
        }
        const real d = drop * inverse;
        depth = choose(pending, d, depth);
        /* A NaN is accepted, and so ends the loop. */
        pending &= on_s3 ? u[3] * u[3] > choose(flat, d * (2 - d), 1 - d / 2) : d > 2;
    }
    return depth;
}

/* exp(2 pi i u) */
DEVICE number compute_unit_phase(real u)
{
    const real cosine = compute_sine_pi(REAL(0.5) - u);
    const real sine = compute_sine_pi(smaller(u, 1 - u));
    return make_number(cosine * cosine - sine * sine, 2 * sine * cosine);
}

/* Two uniform numbers for the direction of a subgroup's draw. */
DEVICE void draw_direction(const site_stream *stream, int subgroup, real *height, real *turn)
{
    real u[4];
    draw_uniforms(stream, subgroup / 2, DIRECTION_ATTEMPT, u);
    *height = subgroup % 2 ? u[2] : u[0];
    *turn = subgroup % 2 ? u[3] : u[1];
}

/* An element g of SU(2) drawn with weight exp(coupling Re tr[g pull^+] / 2). */
DEVICE quaternion draw_su2(const site_stream *stream, int subgroup, real coupling, quaternion pull)
{
    real height;
    real turn;
    draw_direction(stream, subgroup, &height, &turn);
    const number phase = scaled(2 * square_root(height * (1 - height)), compute_unit_phase(turn));
    const real depth = draw_depth(stream, subgroup, coupling * square_root(get_quaternion_norm2(pull)), true);
    const real radius = square_root(depth * (2 - depth));
    const quaternion x = {{1 - depth, radius * (1 - 2 * height)}, scaled(radius, phase)};
    return multiply_quaternions(x, normalized(pull));
}

#endif
