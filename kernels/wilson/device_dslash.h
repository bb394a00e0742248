/* The hopping term H on the whole lattice, alone and fused with the clover term A and the solvers' sums. */
#include "kernels/wilson/device_clover_term.h"

typedef vector_view operand;

#include "kernels/wilson/device_hop.h"

/* The hop does its own prefetching. */
DEVICE operand get_hop_operand(const thread *self, source field, site m, int mu)
{
    (void)self, (void)mu;
    m.cached = true;
    return view_vector(field, m);
}

DEVICE real get_operand_real(const thread *self, const operand *psi, int k)
{
    (void)self;
    return get_view_real(psi, k);
}

DEVICE real get_operand_scale(const operand *psi)
{
    return psi->scale;
}

#if defined(DSLASH)
DEVICE void at_site(thread *self, site n, source links, source x, target result)
{
    spinor hopped;
    apply_hop(self, &hopped, links, links, x, n);
    if (self->member == 0)
        store_site_vector(result, n, hopped);
}
#elif defined(CLOVER)
DEVICE void at_site(thread *self, site n, source links, source inverse, source x, target result)
{
    spinor hopped;
    apply_hop(self, &hopped, links, inverse, x, n);
    if (self->member == 0)
        store_clover_product(result, n, inverse, &hopped);
}
#elif defined(ELIMINATE)
/* A^-1 (2 y + H x), twice a solution's odd sites. The arguments are flags for the presence of y and x. */
DEVICE void at_site(thread *self, site n, source links, source inverse, source x, source y, target result)
{
    spinor sum;
    if (self->arguments.scalars[1] != 0)
        apply_hop(self, &sum, links, inverse, x, n);
    else
        sum = make_zero_spinor();
    if (self->member > 0)
        return;
    if (self->arguments.scalars[0] != 0)
        add_scaled_view(&sum, REAL(2), view_vector(y, n));
    store_clover_product(result, n, inverse, &sum);
}
#elif defined(SCHUR)
/* A y - H x / 4, or y + H x / 4 for the right-hand side; with its inner product with w and its squared norm.
 * The arguments say whether it is the latter, the sign of the lower spins, and whether there is a w. */
DEVICE void at_site(thread *self, site n, source links, source clover, source x, source y, source w,
                    target result)
{
    spinor total;
    spinor copy;
    apply_hop(self, &total, links, clover, x, n);
    if (self->member > 0)
        return;
    const bool applies = self->arguments.scalars[0] == 0;
    const spinor *local_spinor = get_vector_pointer(&copy, y, n);
    FOR_EACH_ROLLED (side, 2) {
        number sum[CHIRAL_SIZE];
        FOR_EACH (i, CHIRAL_SIZE)
            sum[i] = scaled(applies ? REAL(-0.25F) : REAL(0.25F), CHIRAL_ENTRY(total, side, i));
        if (applies)
            add_clover_product(clover, n, side, local_spinor, false, sum);
        else
            FOR_EACH (i, CHIRAL_SIZE)
                sum[i] = plus(sum[i], CHIRAL_ENTRY(*local_spinor, side, i));
        FOR_EACH (i, CHIRAL_SIZE)
            CHIRAL_ENTRY(total, side, i) = scaled(side ? scalar_argument(self, 1) : REAL(1), sum[i]);
    }
    store_with_products(self, result, n, &total, self->arguments.scalars[2] != 0, w);
}
#elif defined(RESIDUAL)
#include "variants/device/host_order.h"

/* b - D x, and its squared norm. */
DEVICE void at_site(thread *self, site n, source links, source clover, source x, source b, target residual)
{
    spinor r;
    apply_hop(self, &r, links, clover, x, n);
    r = add_real_multiple(load_site_vector(b, n), REAL(0.5F), r);
    const spinor local_spinor = load_site_vector(x, n);
    r = add_real_multiple(r, REAL(-1), apply_clover(clover, n, &local_spinor));
    real reals[SPINOR_REALS];
    real norm2 = REAL(0);
    copy_vector_reals(r, reals);
    FOR_EACH (k, SPINOR_REALS)
        norm2 += reals[k] * reals[k];
    store_as_on_host(residual, n, 0, 1, SPINOR_REALS, reals);
    reduce(self, n, 0, norm2);
}
#endif
