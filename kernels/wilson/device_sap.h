/* The Schwarz alternating procedure. A launch visits the blocks of one colour. Each takes from its faces what
 * its neighbours' last corrections did to its residual, solves for a correction of its own, and sends that
 * on. A last launch settles the first colour's residual. The arguments are the numbers of cycles and of
 * steps.
 *
 * The block solver takes minimal residual steps on S = A_ee - H_eo A_oo^-1 H_oe / 4. A step computes the odd
 * partner t = A_oo^-1 H_oe r / 2 of its direction r, so the odd correction is kept up along with the even
 * one, and the odd residual stays zero. `image` holds the even residual between visits, and D solution in the
 * end. */
#include "kernels/wilson/device_workspace.h"

#include "kernels/wilson/device_faces.h"

/* Below this a block's residual is lost in underflow, and it takes no step. */
#define MIN_NORM2 (SCALAR_BYTES == 4 ? 1e-30F : 1e-290)

DEVICE bool is_site_owner(const thread *self, site n)
{
    return n.active && self->member == 0;
}

DEVICE unsigned get_last_launch(const thread *self)
{
    return 2 * (unsigned)self->arguments.scalars[0];
}

/* Sets row PARTNER to A^-1 x. */
DEVICE void store_partner(const thread *self, site n, source clover, const spinor *x)
{
    FOR_EACH_ROLLED (side, 2) {
        number sum[CHIRAL_SIZE];
        add_clover_product(clover, n, side, x, true, sum);
        FOR_EACH (i, CHIRAL_SIZE)
            store_common(self, PARTNER, n, side * CHIRAL_SIZE + i, sum[i]);
    }
}

/* The faces carry H d / 2. */
DEVICE void gather_site(const thread *self, site n, source links, source clover, source rhs, target image,
                        target faces)
{
    const unsigned launch = self->arguments.counters.step;
    const bool last = launch == get_last_launch(self);
    spinor r = make_zero_spinor();
    if (launch > 0)
        receive_faces(self, &r, links, faces, n);
    if (launch < 2)
        add_scaled_view(&r, REAL(1), view_vector(rhs, n));
    else if (get_outer_parity(n.outer_site) == 0)
        add_scaled_view(&r, REAL(1), view_target_vector(image, n));
    if (last) {
        add_scaled_view(&r, REAL(-1), view_vector(rhs, n));
        store_site_vector(image, n, add_real_multiple(make_zero_spinor(), REAL(-1), r));
    } else if (get_outer_parity(n.outer_site)) {
        store_partner(self, n, clover, &r);
    } else {
        FOR_EACH (k, SPINS * NC)
            store_common(self, RESIDUAL, n, k, ENTRY_OF(r, k));
    }
}

DEVICE void gather_block(const thread *self, site origin, source links, source clover, source rhs,
                         target image, target faces)
{
    for (unsigned parity = 0; parity < 2; parity++)
        FOR_BLOCK_SITES (iteration) {
            const site n = get_site_in_block(self, origin, parity, iteration);
            if (is_site_owner(self, n))
                gather_site(self, n, links, clover, rhs, image, faces);
        }
}

/* S r, with its inner product with r and its squared norm. */
DEVICE void store_product(const thread *self, registers *state, site n, source clover, const spinor *hopped,
                          real *sums)
{
    spinor copy;
    const spinor *r = view_row(self, state, RESIDUAL, 0, n, &copy);
    FOR_EACH_ROLLED (side, 2) {
        number sum[CHIRAL_SIZE];
        FOR_EACH (i, CHIRAL_SIZE)
            sum[i] = compute_in_order(scaled(REAL(-0.25F), CHIRAL_ENTRY(*hopped, side, i)));
        add_clover_product(clover, n, side, r, false, sum);
        COMPILER_BARRIER();
        number inner_product = make_number(sums[0], sums[1]);
        FOR_EACH (i, CHIRAL_SIZE) {
            const number z = CHIRAL_ENTRY(*r, side, i);
            store_private(self, state, PRODUCT, n, side * CHIRAL_SIZE + i, sum[i]);
            inner_product = plus(inner_product, times(conjugate(sum[i]), z));
            sums[2] += magnitude2(sum[i]);
        }
        sums[0] = inner_product.re;
        sums[1] = inner_product.im;
    }
}

/* Pass 0 eliminates the odd residual. Then odd passes find t, and even ones S r. */
DEVICE void finish_site(const thread *self, registers *state, site n, source clover, unsigned pass,
                        const spinor *hopped, real *sums)
{
    if (pass & 1)
        store_partner(self, n, clover, hopped);
    else if (pass > 0)
        store_product(self, state, n, clover, hopped, sums);
    else
        FOR_EACH (k, SPINS * NC) {
            store_common(self, RESIDUAL, n, k,
                         plus(load_common(self, RESIDUAL, n, k), scaled(REAL(0.5F), ENTRY_OF(*hopped, k))));
            store_private(self, state, CORRECTION, n, k, make_number(REAL(0), REAL(0)));
            store_private(self, state, CORRECTION + 1, n, k, load_common(self, PARTNER, n, k));
        }
}

/* During its first passes a CPU prefetches the next block's fields, one chunk at each site. */
#if defined(BACKEND_CPU) && PREFETCH && !ONE_TILE
enum { PREFETCHING_PASSES = 8, LINE_BYTES = 64 };

DEVICE void prefetch_chunk(const void *field, offset block_bytes, site n, unsigned pass, offset iteration)
{
    const offset chunk_count = PREFETCHING_PASSES * PARITY_SITES;
    const offset chunk = (block_bytes / LINE_BYTES + chunk_count - 1) / chunk_count;
    const char *first = (const char *)field + (n.outer_site.block + 1) * block_bytes +
                        (pass % PREFETCHING_PASSES * PARITY_SITES + iteration) * chunk * LINE_BYTES;
    FOR_EACH (line, (int)chunk)
        __builtin_prefetch(first + (offset)line * LINE_BYTES, 0, 2);
}
#else
#define prefetch_chunk(field, block_bytes, n, pass, iteration) (void)0
#endif

#define BLOCK_BYTES(layout)                                                                                  \
    (get_element_offset(layout, count_outer_sites(get_site_map()) * LANES, 0) * sizeof(stored))

DEVICE void run_pass(const thread *self, registers *state, site origin, source links, source clover,
                     target solution, target image, target faces, unsigned pass, real *sums)
{
    FOR_BLOCK_SITES (iteration) {
        const site n = get_site_in_block(self, origin, pass & 1, iteration);
        spinor hopped;
        prefetch_chunk(links, BLOCK_BYTES(get_link_layout()), n, pass, iteration);
        prefetch_chunk(solution, BLOCK_BYTES(make_scaled_layout(SPINOR_REALS, 1)), n, pass, iteration);
        apply_hop(self, &hopped, links, clover, links, n);
        prefetch_chunk(clover, BLOCK_BYTES(make_scaled_layout(CLOVER_REALS, 2)), n, pass, iteration);
        if (is_site_owner(self, n))
            finish_site(self, state, n, clover, pass, &hopped, sums);
        prefetch_chunk(faces,
                       get_first_face_slot(get_site_map(), DIRECTIONS, false) * FACE_REALS * sizeof(real), n,
                       pass, iteration);
        prefetch_chunk(image, BLOCK_BYTES(make_scaled_layout(SPINOR_REALS, 1)), n, pass, iteration);
        WORKSPACE_BARRIER();
    }
    (void)solution, (void)image, (void)faces;
}

/* Row PARTNER holds 2 t. */
DEVICE void apply_mr_step(const thread *self, registers *state, site origin, const real *sums)
{
    const real reciprocal = choose(sums[2] < REAL(MIN_NORM2), REAL(0), 1 / sums[2]);
    const number alpha = make_number(sums[0] * reciprocal, sums[1] * reciprocal);
    FOR_BLOCK_SITES (iteration) {
        const site n = get_site_in_block(self, origin, 0, iteration);
        if (is_site_owner(self, n))
            FOR_EACH (k, SPINS * NC) {
                const number r = load_common(self, RESIDUAL, n, k);
                store_private(self, state, CORRECTION, n, k,
                              plus_times(load_private(self, state, CORRECTION, n, k), alpha, r));
                store_common(self, RESIDUAL, n, k,
                             minus_times(r, alpha, load_private(self, state, PRODUCT, n, k)));
                store_private(self, state, CORRECTION + 1, n, k,
                              plus_times(load_private(self, state, CORRECTION + 1, n, k),
                                         scaled(REAL(0.5F), alpha), load_common(self, PARTNER, n, k)));
            }
    }
}

DEVICE void scatter_site(const thread *self, const registers *state, site n, source links, source rhs,
                         target solution, target image, target faces)
{
    const unsigned launch = self->arguments.counters.step;
    const unsigned parity = get_outer_parity(n.outer_site);
    spinor copy;
    const spinor *correction = view_row(self, state, CORRECTION, parity, n, &copy);
    send_faces(self, links, faces, n, correction);
    if (launch < 2)
        store_site_vector(solution, n, *correction);
    else
        store_sum(solution, n, view_target_vector(solution, n), REAL(1), correction);
    const spinor *r = view_row(self, state, RESIDUAL, 0, n, &copy);
    if (launch + 1 == get_last_launch(self))
        store_sum(image, n, view_vector(rhs, n), parity ? REAL(0) : REAL(-1), r);
    else if (parity == 0)
        store_site_vector(image, n, *r);
}

DEVICE void scatter_block(const thread *self, const registers *state, site origin, source links, source rhs,
                          target solution, target image, target faces)
{
    for (unsigned parity = 0; parity < 2; parity++)
        FOR_BLOCK_SITES (iteration) {
            const site n = get_site_in_block(self, origin, parity, iteration);
            if (is_site_owner(self, n))
                scatter_site(self, state, n, links, rhs, solution, image, faces);
        }
}

/* No barrier is under a condition, and each branch ends at one, since PoCL miscompiles other shapes. */
DEVICE void at_site(thread *self, site origin, source links, source clover, source rhs, target solution,
                    target image, target faces)
{
    const bool solves = origin.active && self->arguments.counters.step != get_last_launch(self);
    const unsigned passes = solves ? 2 * (unsigned)self->arguments.scalars[1] + 1 : 0;
    registers state;
    if (origin.active)
        gather_block(self, origin, links, clover, rhs, image, faces);
    WORKSPACE_BARRIER();
    for (unsigned pass = 0; pass < passes; pass++) {
        real sums[BLOCK_SUMS] = {REAL(0), REAL(0), REAL(0)};
        run_pass(self, &state, origin, links, clover, solution, image, faces, pass, sums);
        const bool steps = pass > 0 && pass % 2 == 0;
        if (steps || SITES_PER_PASS > 1)
            sum_over_block(self, sums);
        if (steps)
            apply_mr_step(self, &state, origin, sums);
        WORKSPACE_BARRIER();
    }
    WORKSPACE_BARRIER();
    if (solves)
        scatter_block(self, &state, origin, links, rhs, solution, image, faces);
}
