/* A link times the colours of one spin or two, ordered for a CPU with 16 registers: the link is read in
 * place, and each of its reals is loaded for two products a spin. Stores are minimised, since on some
 * processors they share an execution port with multiplications. */
#ifndef KERNELS_WILSON_DEVICE_LINK_H
#define KERNELS_WILSON_DEVICE_LINK_H

#include "kernels/wilson/device_spinor.h"

/* In fixed point a link's reals remain integers, and the other factor is multiplied by this. */
#define LINK_SCALE REAL(FIXED_POINT ? 1.0F / FIXED_ONE : 1)

enum { LAST_ROW = 2 * NC * (NC - 1) };

/* The last row has its own pointer, since it may be reconstructed. */
typedef struct {
    const real *rows, *last_row;
} link_view;

DEVICE struct layout get_link_layout(void)
{
    return make_layout(RECON, (BOTH_ENDS + 1) * DIRECTIONS);
}

#define LINK_NEEDS_COPY (RECON < MATRIX_REALS || !IS_STORED_AS_REALS)

/* Writes to `copy` the rows that cannot be read in place. */
DEVICE void prepare_link(real *copy, source links, site n, int element)
{
    n.cached = true;
    if (RECON == 8)
        encode(load_encoded(links, n, element, get_link_layout().elements, RECON), MATRIX_REALS, copy);
    else if (!IS_STORED_AS_REALS)
        load_reals(links, get_link_layout(), n, element, copy);
    const real *rows = get_reals_pointer(copy, links, get_link_layout(), n, element);
    if (RECON != LAST_ROW)
        return;
    const matrix expanded = decode(rows, RECON);
    FOR_EACH (j, NC) {
        copy[LAST_ROW + j + j] = LINK_SCALE * expanded.e[NC - 1][j].re;
        copy[LAST_ROW + j + j + 1] = LINK_SCALE * expanded.e[NC - 1][j].im;
    }
}

/* Once it is prepared. */
DEVICE link_view view_link_rows(const real *copy, source links, site n, int element)
{
    const real *rows = RECON == 8 ? copy : get_reals_pointer(copy, links, get_link_layout(), n, element);
    const link_view u = {rows, (LINK_NEEDS_COPY ? copy : rows) + LAST_ROW};
    (void)links, (void)element;
    return u;
}

/* For each of `count` vectors: adds column j of U, or of U^+, times its z, and column 0 begins the sum. Or
 * subtracts that from the sum. */
DEVICE void add_column(color_vector *sums, int count, bool subtracts, link_view u, bool is_adjoint, int j,
                       const number *z)
{
    FOR_EACH (part, 2)
        FOR_EACH (i, NC) {
            const int index = 2 * (is_adjoint ? j * NC + i : i * NC + j) + part;
            const real factor = index < LAST_ROW ? u.rows[index] : u.last_row[index - LAST_ROW];
            const bool is_first = !subtracts && j + part == 0;
            const int power = (part * (is_adjoint ? 3 : 1) + (subtracts ? 2 : 0)) % 4;
            FOR_EACH (k, count)
                sums[k].e[i] =
                    add_scaled_number(is_first ? z[k] : sums[k].e[i], is_first, power, factor, z[k]);
        }
}

DEVICE color_vector multiply_link_vector(link_view u, bool is_adjoint, color_vector v)
{
    color_vector product;
    FOR_EACH (j, NC) {
        COMPILER_BARRIER();
        const number z = scaled(LINK_SCALE, v.e[j]);
        add_column(&product, 1, false, u, is_adjoint, j, &z);
    }
    return product;
}

#endif
