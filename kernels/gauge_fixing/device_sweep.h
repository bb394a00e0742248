/* One parity of a gauge-fixing sweep: each site finds a g, by the condition and the rule that are defined,
 * and takes its eight M to g M. With TRACK, it also keeps the product of all its g. */
#include "kernels/gauge_fixing/device_condition.h"

#if defined(OVERRELAX) || defined(ANNEAL) || defined(STOCHASTIC)
/* About (q / |q|)^omega, by Mandula and Ogilvie's approximation: the vector part of q is stretched by a
 * factor that falls from omega near the identity to 1 at a right angle. */
DEVICE quaternion overrelax_element(quaternion q, real omega)
{
    const real norm2 = get_quaternion_norm2(q);
    const real scale = norm2 + (omega - 1) * q.a.re * q.a.re;
    const quaternion unnormalized = {{norm2 * q.a.re, scale * q.a.im}, scaled(scale, q.b)};
    return normalize_unless(norm2 < REAL(VANISHING_NORM2), unnormalized);
}

DEVICE quaternion compute_subgroup_step(const thread *self, const site_stream *stream, int subgroup,
                                        quaternion projection)
{
    (void)self, (void)stream, (void)subgroup;
#if defined(OVERRELAX)
    return overrelax_element(get_ascent_direction(subgroup, projection), scalar_argument(self, 0));
#elif defined(ANNEAL)
    return sample_heatbath(stream, subgroup, 1 / (NC * scalar_argument(self, 0)), projection);
#else
    real u[4];
    draw_uniforms(stream, subgroup, 0, u);
    return choose_quaternion(u[0] < scalar_argument(self, 0), compute_reflection(projection),
                             find_maximum(projection));
#endif
}

DEVICE matrix compute_transformation(const thread *self, site n, matrix k)
{
    const site_stream stream = make_site_stream(self, n, DIRECTIONS);
    matrix g = identity();
    FOR_SUBGROUPS(i, j)
    {
        const quaternion step =
            compute_subgroup_step(self, &stream, SUBGROUP_NUMBER(i, j), project_condition(k, i, j));
        k = transform_condition(step, i, j, k);
        g = extend_product(step, i, j, g);
    }
#ifdef OVERRELAX
    g = apply_diagonal_step(g, k, scalar_argument(self, 0));
#endif
    return g;
}
#endif

/* A completed row inherits the errors in length of both stored ones, and a large g mixes it back into them.
 * Left alone, that grows by a third in every annealing sweep. */
DEVICE matrix normalize_last_row(matrix m)
{
#if RECON == 12 && (defined(ANNEAL) || defined(STOCHASTIC))
    const real scale = (3 - magnitude2(m.e[2][0]) - magnitude2(m.e[2][1]) - magnitude2(m.e[2][2])) / 2;
    FOR_EACH (j, NC)
        m.e[2][j] = scaled(scale, m.e[2][j]);
#endif
    return m;
}

DEVICE void transform_link(target new_links, site start, int mu, bool is_outgoing, matrix g, matrix u)
{
    store_link(new_links, start, mu, is_outgoing ? mul(g, normalize_last_row(u)) : mul(u, adjoint(g)));
}

/* A GPU holds the links in registers. A CPU has too few, and reloads them from its L1 cache. */
DEVICE void transform_links(const thread *self, site n, source links, target new_links, matrix g,
                            const matrix *u)
{
#ifdef BACKEND_CPU
    offset index[DIRECTIONS];
    unsigned flip[DIRECTIONS];
    FOR_EACH (mu, DIRECTIONS) {
        index[mu] = backward(n, mu).index;
        flip[mu] = backward(n, mu).outer_site.flip;
    }
    n.cached = true;
    KEEP_IN_MEMORY(g);
    FOR_EACH (side, 2)
        FOR_EACH_ROLLED (mu, DIRECTIONS) {
            COMPILER_BARRIER();
            if (side)
                n.index = index[mu], n.outer_site.flip = flip[mu];
            transform_link(new_links, n, mu, !side, g, load_link(links, n, mu));
        }
#else
    FOR_EACH (slot, THREAD_LINKS) {
        const int link = slot * THREADS_PER_SITE + self->member;
        const int mu = link % DIRECTIONS;
        const site start = link < DIRECTIONS ? n : backward(n, mu);
        if (link < DIRECTIONS)
            transform_link(new_links, start, mu, true, g, u[slot]);
        else
            transform_link(new_links, start, mu, false, g, u[slot]);
    }
#endif
    (void)self, (void)links, (void)u;
}

DEVICE void accumulate_transformation(const thread *self, site n, source products, target new_products,
                                      matrix g)
{
    if (self->member == 0)
        store_group(new_products, n, mul(g, normalize_last_row(load_group(products, n))));
}

#if defined(GIVEN)
/* g is a field. */
DEVICE void at_site(thread *self, site n, source links, source given, target new_links)
{
    matrix u[THREAD_LINKS];
    gather_links(self, n, links, u);
    transform_links(self, n, links, new_links, load_group(given, n), u);
}
#elif defined(ALONG)
/* g is a step of the given length against a direction in the algebra. */
DEVICE void at_site(thread *self, site n, source links, source products, source directions, target new_links,
                    target new_products)
{
    matrix u[THREAD_LINKS];
    real direction[NATURAL_REALS];
    load_natural(directions, n, direction);
    const matrix g = project(add_scaled(identity(), -scalar_argument(self, 0), make_generator(direction)));
    gather_links(self, n, links, u);
    transform_links(self, n, links, new_links, g, u);
    accumulate_transformation(self, n, products, new_products, g);
}
#elif defined(TRACK)
DEVICE void at_site(thread *self, site n, source links, source products, target new_links,
                    target new_products)
{
    matrix u[THREAD_LINKS];
    const matrix g = compute_transformation(self, n, gather_links(self, n, links, u));
    transform_links(self, n, links, new_links, g, u);
    accumulate_transformation(self, n, products, new_products, g);
}
#else
DEVICE void at_site(thread *self, site n, source links, target new_links)
{
    matrix u[THREAD_LINKS];
    const matrix g = compute_transformation(self, n, gather_links(self, n, links, u));
    transform_links(self, n, links, new_links, g, u);
}
#endif
