/* A spinor's halo. Only the two spins that a hop uses travel. A ghost holds them over two zeros, which the
 * hop's own projection leaves as they are. */
#define PART_REALS FACE_REALS
#include "kernels/wilson/device_projection.h"
#include "variants/device/halo.h"

DEVICE void read_face_site(target field, site n, int mu, bool ahead, int part, real *reals)
{
    (void)part;
    const half_spinor h = project_spins(reload_site_vector(field, n), mu, ahead);
    FOR_EACH (k, 2 * NC) {
        reals[k + k] = h.e[k / NC].e[k % NC].re;
        reals[k + k + 1] = h.e[k / NC].e[k % NC].im;
    }
}

/* NOLINTNEXTLINE(readability-non-const-parameter): halo.h fixes the signature. */
DEVICE void write_face_site(target field, site n, int mu, int part, real *reals, unsigned wraps_in_time)
{
    (void)part;
    real expanded[SPINOR_REALS];
    FOR_EACH (k, FACE_REALS) {
        expanded[k] = mu == DIR_T ? choose(make_lane_mask(wraps_in_time), -reals[k], reals[k]) : reals[k];
        expanded[FACE_REALS + k] = REAL(0);
    }
    store_site_vector(field, n, make_spinor(expanded));
}
