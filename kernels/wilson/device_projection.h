/* The projectors 1 -+ gamma_mu. In the chiral basis gamma_mu has the blocks e_mu above the diagonal and
 * e_mu^+ below, and each row of e_mu holds one power of i. So a projected spinor is two spins, from which the
 * other two follow. */
#ifndef KERNELS_WILSON_DEVICE_PROJECTION_H
#define KERNELS_WILSON_DEVICE_PROJECTION_H

#include "kernels/wilson/device_spinor.h"

typedef struct {
    color_vector e[2];
} half_spinor;

DEVICE int get_partner_spin(int mu, int spin)
{
    return 2 + (mu < DIR_Z ? 1 - spin : spin);
}

/* Of i, in the row of -+e_mu: e is (-i sigma_1, -i sigma_2, -i sigma_3, 1). */
DEVICE int get_partner_power(int mu, bool ahead, int spin)
{
    const int power = mu == DIR_X ? 3 : mu == DIR_Y ? 2 - 2 * spin : mu == DIR_Z ? 3 - 2 * spin : 0;
    return (power + (ahead ? 2 : 0)) % 4;
}

DEVICE half_spinor project_spins(spinor psi, int mu, bool ahead)
{
    half_spinor h;
    FOR_EACH (spin, 2)
        FOR_EACH (i, NC)
            h.e[spin].e[i] = add_times_i_power(psi.e[spin].e[i], get_partner_power(mu, ahead, spin),
                                               psi.e[get_partner_spin(mu, spin)].e[i]);
    return h;
}

/* Adds to `sum` the lower entry that follows from z, which is colour i of one spin of a projected spinor. */
DEVICE void add_to_lower_spin(spinor *sum, bool is_first, number z, int mu, bool ahead, int spin, int i)
{
    number *lower = &sum->e[get_partner_spin(mu, spin)].e[i];
    *lower =
        add_times_i_power(is_first ? make_empty_sum() : *lower, 4 - get_partner_power(mu, ahead, spin), z);
    KEEP_IN_MEMORY(*lower);
}

#endif
