/* Products of links, ordered for a CPU with 16 vector registers: the sums stay in registers, and the factors
 * are read where they lie. Every link must be in SU(NC), since last rows are completed and not multiplied. */
#ifndef KERNELS_FLOW_DEVICE_PRODUCTS_H
#define KERNELS_FLOW_DEVICE_PRODUCTS_H

#include "kernels/flow/device_hermitian.h"
#include "variants/device/views.h"

enum { LEADING_ROWS = NC - 1 };

#if defined(BACKEND_CPU) && !ONE_TILE && RECON == 2 * NC * (NC - 1)
#define VIEWS_LACK_LAST_ROW 1

/* view_link, without the copy that would add the last row. */
DEVICE view view_link_rows(matrix *copy, source links, site n, int mu)
{
    const struct layout layout = make_layout(RECON, DIRECTIONS);
    const scalar *first = links + get_site_offset(layout, n, mu);
    view rows = {(const matrix *)first, first + get_element_offset(layout, (offset)PREFETCH * LANES, 0)};
    if (__builtin_expect(LANES > 1 && n.outer_site.flip, 0)) {
        copy_link(copy, links, n.index, n.outer_site.flip, mu);
        rows.m = copy;
    }
    return rows;
}
#else
#define VIEWS_LACK_LAST_ROW 0
#define view_link_rows view_link
#endif

DEVICE void prefetch_viewed_link(view link)
{
    FOR_EACH (line, (int)((RECON * sizeof(real) + 63) / 64))
        prefetch_line(link, line);
    (void)link;
}

DEVICE void prefetch_link(source links, site n, int mu)
{
#ifdef BACKEND_CPU
    const struct layout layout = make_layout(RECON, DIRECTIONS);
    FOR_EACH (k, RECON)
        prefetch_real(links + get_site_offset(layout, n, mu), layout, k);
#endif
    (void)links, (void)n, (void)mu;
}

DEVICE matrix read_leading_rows(const matrix *m)
{
    matrix rows = diagonal(REAL(0));
    FOR_EACH (i, LEADING_ROWS)
        FOR_EACH (j, NC)
            rows.e[i][j] = m->e[i][j];
    return rows;
}

DEVICE void read_last_row(view link, number *row)
{
    const matrix m = VIEWS_LACK_LAST_ROW ? complete(read_leading_rows(link.m)) : *link.m;
    FOR_EACH (j, NC)
        row[j] = m.e[NC - 1][j];
}

/* Adds a(i, k) b(k, j) to sum(i, j), in the leading rows. */
DEVICE void add_outer_product(matrix *sum, const matrix *a, const matrix *b, int k)
{
    FOR_EACH (a_part, 2) {
        COMPILER_BARRIER();
        real column[LEADING_ROWS];
        FOR_EACH (i, LEADING_ROWS)
            column[i] = get_matrix_real(a, false, i, k, a_part);
        FOR_EACH (j, NC)
            FOR_EACH (b_part, 2) {
                real y = get_matrix_real(b, false, k, j, b_part);
                COMPUTE_NOW(y);
                FOR_EACH (i, LEADING_ROWS) {
                    real *part = a_part == b_part ? &sum->e[i][j].re : &sum->e[i][j].im;
                    real value = a_part && b_part ? *part - column[i] * y : *part + column[i] * y;
                    COMPUTE_NOW(value);
                    *part = value;
                }
            }
    }
}

/* The leading rows of a b, or with `adds_b` of b + a b. Reads only the leading rows of a. */
DEVICE matrix multiply_leading_rows(const matrix *a, view b, bool adds_b)
{
    number last_row[NC];
    read_last_row(b, last_row);
    matrix sum = make_empty_matrix_sum();
    FOR_EACH (i, LEADING_ROWS)
        FOR_EACH (j, NC) {
            number z = plus_times(adds_b ? b.m->e[i][j] : sum.e[i][j], a->e[i][NC - 1], last_row[j]);
            COMPUTE_NOW(z.re);
            COMPUTE_NOW(z.im);
            sum.e[i][j] = z;
        }
    FOR_EACH (k, LEADING_ROWS)
        add_outer_product(&sum, a, b.m, k);
    return sum;
}

OUTLINED void multiply_links(matrix *product, view a, view b)
{
    prefetch_viewed_link(b);
    *product = complete(multiply_leading_rows(a.m, b, false));
}

DEVICE number get_matrix_entry(const matrix *m, bool is_adjoint, int i, int j)
{
    return is_adjoint ? conjugate(m->e[j][i]) : m->e[i][j];
}

/* H(a b^+), or with `is_adjoint` H(a^+ b), where H(m) is (m - m^+) / i less its trace. For unitary a and b,
 * a b^+ - b a^+ = (a - b) (a + b)^+, so an entry above the diagonal takes one row product and not two. */
DEVICE hermitian project_product(const matrix *a, const matrix *b, bool is_adjoint)
{
    hermitian h = make_empty_hermitian();
    FOR_EACH (k, NC) {
        COMPILER_BARRIER();
        number differences[NC];
        FOR_EACH (j, NC) {
            const number x = get_matrix_entry(a, is_adjoint, j, k);
            const number y = get_matrix_entry(b, is_adjoint, j, k);
            const number sum = plus(x, y);
            h.diagonal[j] = h.diagonal[j] + x.im * y.re - x.re * y.im;
            COMPUTE_NOW(h.diagonal[j]);
            differences[j] = minus(x, y);
            FOR_EACH (i, j) {
                const number over_i = make_number(differences[i].im, -differences[i].re);
                h.upper[i + j - 1] = plus_times(h.upper[i + j - 1], over_i, conjugate(sum));
                COMPUTE_NOW(h.upper[i + j - 1].re);
                COMPUTE_NOW(h.upper[i + j - 1].im);
            }
        }
    }
    const real mean = sum_diagonal(h) * REAL(2.0 / NC);
    FOR_EACH (i, NC)
        h.diagonal[i] = 2 * h.diagonal[i] - mean;
    return h;
}

/* sum + u h u^+, for traceless `sum` and h. */
DEVICE hermitian add_transported(hermitian sum, view u, const hermitian *h)
{
    number rows[LEADING_ROWS][NC];
    FOR_EACH (i, LEADING_ROWS)
        FOR_EACH (j, NC) {
            rows[i][j] = make_number(-REAL(0), -REAL(0));
            FOR_EACH (k, NC)
                rows[i][j] = add_times_entry(rows[i][j], u.m->e[i][k], h, k, j);
        }
    number last_row[NC];
    read_last_row(u, last_row);
    FOR_EACH (k, NC)
        FOR_EACH (i, LEADING_ROWS) {
            sum.diagonal[i] =
                sum.diagonal[i] + rows[i][k].re * u.m->e[i][k].re + rows[i][k].im * u.m->e[i][k].im;
            FOR_EACH (j, NC)
                if (j > i)
                    sum.upper[i + j - 1] = plus_times(sum.upper[i + j - 1], rows[i][k],
                                                      conjugate(j == NC - 1 ? last_row[k] : u.m->e[j][k]));
        }
    return complete_diagonal(sum);
}

#endif
