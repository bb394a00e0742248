/* The gauge conditions. Let M run over U_mu(n) and U_mu(n - mu)^+, which a transformation at n takes to g M.
 * Each condition sums these into one matrix K, from which follow the best g in every subgroup, the functional
 * and theta. */
#ifndef KERNELS_GAUGE_FIXING_DEVICE_CONDITION_H
#define KERNELS_GAUGE_FIXING_DEVICE_CONDITION_H

#include "variants/device/dialect.h"
#include "variants/device/sampling.h"

enum { SITE_LINKS = 2 * DIRECTIONS, THREAD_LINKS = SITE_LINKS / THREADS_PER_SITE };

#ifdef MAG
/* The functional is sum_c (H_c)_cc, where H_c sums the outer products of the columns c of the M. Each H_c is
 * Hermitian, goes to g H_c g^+, and together they are 8. So H_0 and H_1 are enough, and they pack into one K:
 * below the diagonal H_0, above it the transpose of H_1, and on it both. */
DEVICE matrix add_condition_term(matrix k, matrix m, int mu)
{
    (void)mu;
    FOR_EACH (i, NC) {
        k.e[i][i].re = k.e[i][i].re + m.e[i][0].re * m.e[i][0].re + m.e[i][0].im * m.e[i][0].im;
        k.e[i][i].im = k.e[i][i].im + m.e[i][1].re * m.e[i][1].re + m.e[i][1].im * m.e[i][1].im;
        FOR_EACH (j, i) {
            k.e[i][j] = plus_times(k.e[i][j], m.e[i][0], conjugate(m.e[j][0]));
            k.e[j][i] = plus_times(k.e[j][i], m.e[i][1], conjugate(m.e[j][1]));
        }
    }
    return k;
}

DEVICE matrix unpack_hermitian(matrix k, int c)
{
    matrix h;
    FOR_EACH (i, NC) {
        h.e[i][i] = make_number(c == 0 ? k.e[i][i].re : k.e[i][i].im, REAL(0));
        FOR_EACH (j, i) {
            h.e[i][j] = c == 0 ? k.e[i][j] : k.e[j][i];
            h.e[j][i] = conjugate(h.e[i][j]);
        }
    }
    return h;
}

DEVICE matrix get_column_sum(matrix k, int c)
{
    if (c < 2)
        return unpack_hermitian(k, c);
    return add_scaled(diagonal(REAL(SITE_LINKS)), REAL(-1),
                      add(unpack_hermitian(k, 0), unpack_hermitian(k, 1)));
}

DEVICE matrix transform_condition(quaternion g, int i, int j, matrix k)
{
    const matrix first = rotate_rows(g, i, j, adjoint(rotate_rows(g, i, j, unpack_hermitian(k, 0))));
    const matrix second = rotate_rows(g, i, j, adjoint(rotate_rows(g, i, j, unpack_hermitian(k, 1))));
    FOR_EACH (row, NC) {
        if (row == i || row == j)
            k.e[row][row] = make_number(first.e[row][row].re, second.e[row][row].re);
        FOR_EACH (column, row) {
            k.e[row][column] = first.e[row][column];
            k.e[column][row] = second.e[row][column];
        }
    }
    return k;
}

/* (Z, X): in the subgroup the functional is (|a|^2 - |b|^2) Z + 2 Re(a X conj(b)) + constant. */
DEVICE quaternion project_condition(matrix k, int i, int j)
{
    const matrix first = get_column_sum(k, i);
    const matrix second = get_column_sum(k, j);
    const real z = (first.e[i][i].re - second.e[i][i].re - first.e[j][j].re + second.e[j][j].re) / 2;
    const quaternion projection = {{z, REAL(0)}, minus(first.e[i][j], second.e[i][j])};
    return projection;
}

/* The maximum is along (r + Z, X). That has no direction where X = 0 and Z < 0, so for Z < 0 this stops
 * short. */
DEVICE quaternion get_ascent_direction(int subgroup, quaternion projection)
{
    (void)subgroup;
    projection.a.re = square_root(get_quaternion_norm2(projection)) + larger(projection.a.re, REAL(0));
    return projection;
}

DEVICE quaternion find_maximum(quaternion projection)
{
    return normalized(get_ascent_direction(0, projection));
}

/* The functional does not depend on the diagonal generators. */
DEVICE matrix apply_diagonal_step(matrix g, matrix k, real omega)
{
    (void)k, (void)omega;
    return g;
}

DEVICE quaternion compute_reflection(quaternion projection)
{
    return normalized(projection);
}

/* The weight depends only on a point of S^2. For Z < 0 the maximum is taken with another phase, which is
 * regular there. */
DEVICE quaternion sample_heatbath(const site_stream *stream, int subgroup, real coupling,
                                  quaternion projection)
{
    real unused;
    real azimuth;
    draw_direction(stream, subgroup, &unused, &azimuth);
    const real r = square_root(get_quaternion_norm2(projection));
    const real half_depth = draw_depth(stream, subgroup, coupling * r, false) / 2;
    const quaternion x = {{square_root(1 - half_depth), REAL(0)},
                          scaled(square_root(half_depth), compute_unit_phase(azimuth))};
    const quaternion north = {{r + projection.a.re, REAL(0)}, projection.b};
    const quaternion south = {conjugate(projection.b), {r - projection.a.re, REAL(0)}};
    return multiply_quaternions(x, normalized(choose_quaternion(projection.a.re < 0, south, north)));
}

DEVICE real compute_functional(matrix k)
{
    real sum = REAL(0);
    FOR_EACH (c, NC)
        sum += get_column_sum(k, c).e[c][c].re;
    return sum / (SITE_LINKS * NC);
}

DEVICE real compute_theta(matrix k)
{
    real sum = REAL(0);
    FOR_SUBGROUPS(i, j)
    sum += magnitude2(project_condition(k, i, j).b);
    return 2 * sum / NC;
}
#else
/* Landau and Coulomb gauge: the functional is Re tr K, with K = sum M over all directions or the spatial
 * ones. */
#ifdef COULOMB
#define FIXED_DIRECTIONS 3
#else
#define FIXED_DIRECTIONS 4
#endif

DEVICE matrix add_condition_term(matrix k, matrix m, int mu)
{
    return mu < FIXED_DIRECTIONS ? add(k, m) : k;
}

DEVICE matrix transform_condition(quaternion g, int i, int j, matrix k)
{
    return rotate_rows(g, i, j, k);
}

DEVICE quaternion project_condition(matrix k, int i, int j)
{
    return extract_subgroup(k, i, j);
}

/* Overrelaxation is fast only along generators that are orthogonal, and the diagonal ones of SU(3)'s three
 * subgroups lie in a plane. So only the first subgroup moves along its own, and the direction across that
 * comes last. */
DEVICE quaternion get_ascent_direction(int subgroup, quaternion projection)
{
    if (subgroup > 0)
        projection.a.im = REAL(0);
    return projection;
}

/* diag(z, z, z*^2) g, by a step of Newton's method that is kept short where the curvature is small. */
DEVICE matrix apply_diagonal_step(matrix g, matrix k, real omega)
{
#if NC == 3
    const real slope = 2 * k.e[2][2].im - k.e[0][0].im - k.e[1][1].im;
    const real curvature = k.e[0][0].re + k.e[1][1].re + 4 * k.e[2][2].re;
    number z = make_number(larger(larger(curvature, REAL(1)), 4 * larger(slope, -slope)), omega * slope);
    z = scaled(compute_inverse_root(magnitude2(z)), z);
    FOR_EACH (i, NC)
        FOR_EACH (j, NC)
            g.e[i][j] = times(i < 2 ? z : conjugate(times(z, z)), g.e[i][j]);
#endif
    (void)k, (void)omega;
    return g;
}

DEVICE quaternion find_maximum(quaternion projection)
{
    return normalized(projection);
}

DEVICE quaternion compute_reflection(quaternion projection)
{
    return reflection(normalized(projection));
}

DEVICE quaternion sample_heatbath(const site_stream *stream, int subgroup, real coupling,
                                  quaternion projection)
{
    return draw_su2(stream, subgroup, coupling, projection);
}

DEVICE real compute_functional(matrix k)
{
    return trace(k).re / (2 * FIXED_DIRECTIONS * NC);
}

/* Delta, the traceless part of (K - K^+) / 2i, in a basis where tr[Delta^2] / 2 is the sum of the squares. */
DEVICE void compute_divergence(matrix k, real *delta)
{
    FOR_EACH (c, NATURAL_REALS)
        delta[c] = REAL(0);
    delta[0] = (k.e[0][0].im - k.e[1][1].im) / 2;
#if NC == 3
    delta[1] = (k.e[0][0].im + k.e[1][1].im - 2 * k.e[2][2].im) * REAL(0.28867513459481288225);
#endif
    FOR_SUBGROUPS(i, j)
    {
        const int first = 2 + 2 * SUBGROUP_NUMBER(i, j);
        delta[first] = (k.e[i][j].re - k.e[j][i].re) / 2;
        delta[first + 1] = (k.e[i][j].im + k.e[j][i].im) / 2;
    }
}

/* The anti-Hermitian matrix with these components. A step against the divergence raises the functional. */
DEVICE matrix make_generator(const real *x)
{
    matrix m = diagonal(REAL(0));
    m.e[0][0].im = x[0];
    m.e[1][1].im = -x[0];
#if NC == 3
    FOR_EACH (i, NC)
        m.e[i][i].im += x[1] * REAL((i < 2 ? 1 : -2) * 0.57735026918962576451);
#endif
    FOR_SUBGROUPS(i, j)
    {
        const int first = 2 + 2 * SUBGROUP_NUMBER(i, j);
        m.e[i][j] = make_number(x[first], x[first + 1]);
        m.e[j][i] = negated(conjugate(m.e[i][j]));
    }
    return m;
}

DEVICE real compute_theta(matrix k)
{
    real delta[NATURAL_REALS];
    compute_divergence(k, delta);
    real sum = REAL(0);
    FOR_EACH (c, NATURAL_REALS)
        sum += delta[c] * delta[c];
    return 2 * sum / NC;
}
#endif

/* Loads this thread's share of the site's links, forward ones first, and returns the site's K. */
DEVICE matrix gather_links(const thread *self, site n, source links, matrix *u)
{
    matrix k = make_empty_matrix_sum();
    FOR_EACH (slot, THREAD_LINKS) {
        const int link = slot * THREADS_PER_SITE + self->member;
        const int mu = link % DIRECTIONS;
        u[slot] = load_link(links, link < DIRECTIONS ? n : backward(n, mu), mu);
        k = add_condition_term(k, link < DIRECTIONS ? u[slot] : adjoint(u[slot]), mu);
        COMPILER_BARRIER();
    }
    return sum_over_site(self, k);
}

#endif
