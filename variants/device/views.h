/* Products of matrices without copying them. Three matrices and their product would fill a CPU's
 * registers several times over, so a kernel made of long chains of products takes views of them. On a GPU a
 * view is of a copy, which the compiler keeps in registers. */
#ifndef VARIANTS_DEVICE_VIEWS_H
#define VARIANTS_DEVICE_VIEWS_H

#include "variants/device/fields.h"

#if FIXED_POINT
#error "A view needs a field of floating-point matrices."
#endif

typedef struct {
    const matrix *m;
    const void *later; /* the same element of a later outer site, which products prefetch as they go */
} view;

DEVICE view make_view(const matrix *m)
{
    const view own = {m, m};
    return own;
}

/* view_matrix and view_link leave the matrix in `copy` if it does not lie in the field as a `matrix` does. */
#ifdef BACKEND_CPU
enum { MATRIX_LINES = (sizeof(matrix) + 63) / 64 };

DEVICE void prefetch_line(view a, int line)
{
    if (PREFETCH && line < MATRIX_LINES)
        __builtin_prefetch((const char *)a.later + 64L * line);
}

OUTLINED void copy_matrix(matrix *copy, const scalar *first, unsigned flip)
{
    NO_UNROLL
    for (int i = 0; i < NC; i++, first += (offset)TILE * 2 * NC) {
        FOR_EACH (k, ONE_TILE && PREFETCH ? 2 * NC : 0)
            __builtin_prefetch(first + (offset)TILE * k + (offset)PREFETCH * LANES);
        copy_flipped(first, TILE, (scalar *)copy->e[i], LANES, 2 * NC, flip);
    }
}

DEVICE view view_matrix(matrix *copy, source field, site n, int element, int elements)
{
    const struct layout layout = make_layout(MATRIX_REALS, elements);
    const scalar *first = field + get_element_offset(layout, n.index, element);
    view in_place = {(const matrix *)first, first + get_element_offset(layout, (offset)PREFETCH * LANES, 0)};
    if (ONE_TILE || __builtin_expect(LANES > 1 && n.outer_site.flip, 0)) {
        copy_matrix(copy, first, n.outer_site.flip);
        in_place.m = copy;
    }
    return ONE_TILE ? make_view(copy) : in_place;
}

OUTLINED void copy_link(matrix *copy, source field, offset index, unsigned flip, int mu)
{
    const site n = {.index = index, .outer_site.flip = flip};
    *copy = load_link(field, n, mu);
}

DEVICE view view_link(matrix *copy, source field, site n, int mu)
{
    if (RECON == MATRIX_REALS)
        return view_matrix(copy, field, n, mu, DIRECTIONS);
    copy_link(copy, field, n.index, n.outer_site.flip, mu);
    return make_view(copy);
}

/* A store that misses holds up all that follow it, and products store a great deal. */
DEVICE void prefetch_for_store(target field, site n, int element, int elements)
{
    const struct layout layout = make_layout(MATRIX_REALS, elements);
    const view ahead = {0, field + get_element_offset(layout, n.index + (offset)PREFETCH * LANES, element)};
    FOR_EACH (line, ONE_TILE ? 0 : MATRIX_LINES)
        prefetch_line(ahead, line);
}
#else
DEVICE view view_matrix(matrix *copy, source field, site n, int element, int elements)
{
    *copy = load_encoded(field, n, element, elements, MATRIX_REALS);
    return make_view(copy);
}

DEVICE view view_link(matrix *copy, source field, site n, int mu)
{
    *copy = load_link(field, n, mu);
    return make_view(copy);
}

#define prefetch_line(a, line) (void)0
#define prefetch_for_store(field, n, element, elements) (void)0
#endif

DEVICE real get_matrix_real(const matrix *m, bool adjoined, int i, int j, bool imaginary)
{
    const number z = adjoined ? conjugate(m->e[j][i]) : m->e[i][j];
    return imaginary ? z.im : z.re;
}

/* c = a b, or c += a b where a is the result of such a product. All real parts and then all imaginary parts
 * make NC^2 sums at once: enough to hide the latency of a CPU's multiply-add, and few enough for 16
 * registers. */
DEVICE void multiply_views(matrix *c, bool adds, view a, bool a_adjoined, view b, bool b_adjoined)
{
    FOR_EACH (part, 2) {
        real sum[NC * NC];
        FOR_EACH (e, NC * NC)
            sum[e] = adds ? get_matrix_real(c, false, e / NC, e % NC, part) : -REAL(0);
        FOR_EACH (k, 2 * NC) {
            COMPILER_BARRIER();
            prefetch_line(b, 2 * NC * part + k);
            if (!adds)
                prefetch_line(a, 2 * NC * part + k);
            FOR_EACH (e, NC * NC) {
                const real x = get_matrix_real(a.m, a_adjoined, e / NC, k / 2, k % 2);
                const real y = get_matrix_real(b.m, b_adjoined, k / 2, e % NC, k % 2 != part);
                sum[e] = k % 2 > part ? sum[e] - x * y : sum[e] + x * y;
                COMPUTE_NOW(sum[e]);
            }
        }
        FOR_EACH (e, NC * NC)
            if (part)
                c->e[e / NC][e % NC].im = sum[e];
            else
                c->e[e / NC][e % NC].re = sum[e];
    }
}

/* sum += a b c^+ */
OUTLINED void add_upper_staple(matrix *sum, view a, view b, view c)
{
    matrix corner;
    multiply_views(&corner, false, a, false, b, false);
    KEEP_IN_MEMORY(corner);
    multiply_views(sum, true, make_view(&corner), false, c, true);
}

/* sum += a^+ b c */
OUTLINED void add_lower_staple(matrix *sum, view a, view b, view c)
{
    matrix corner;
    multiply_views(&corner, false, a, true, b, false);
    KEEP_IN_MEMORY(corner);
    multiply_views(sum, true, make_view(&corner), false, c, false);
}

#endif
