#include "core/reference/sap.h"

struct spinor apply_schur_pass(const struct field *links, const struct field *clover, const struct field *y,
                               const struct field *x, struct point n, const struct lattice *block)
{
    const struct clover a = clover_load(clover, n.index);
    const struct spinor y_site = y ? spinor_load(y, n.index) : (struct spinor){};
    const struct spinor hopped = apply_reference_hop(links, x, n, block);
    return point_parity(n) ? clover_apply(&a, spinor_add(y_site, 0.5, hopped))
                           : spinor_add(clover_apply(&a, y_site), -0.5, hopped);
}

struct block {
    const struct field *links, *clover;
    struct lattice shape;
    struct point position; /* in the grid of blocks */
    /* `direction` is the residual on even sites, and its odd partner on odd ones. */
    struct field residual, correction, direction, product;
};

/* The k-th of the block's sites of one parity. */
static struct point get_block_site(const struct block *block, int parity, int64_t k)
{
    struct point n = lattice_point(block->shape, 2 * k);
    n.x[DIR_X] += point_parity(n) != parity;
    for (int mu = 0; mu < DIRECTIONS; mu++)
        n.x[mu] += block->position.x[mu] * block->shape.extent[mu];
    n.index = get_local_index(&block->links->lattice, n.x);
    return n;
}

static void apply_block_pass(const struct block *block, int parity, const struct field *y,
                             const struct field *x, const struct field *result)
{
    for (int64_t k = 0; k < lattice_volume(block->shape) / 2; k++) {
        const struct point n = get_block_site(block, parity, k);
        spinor_store(result, n.index, apply_schur_pass(block->links, block->clover, y, x, n, &block->shape));
    }
}

static void take_mr_step(const struct block *block)
{
    apply_block_pass(block, 1, nullptr, &block->direction, &block->direction);
    apply_block_pass(block, 0, &block->direction, &block->direction, &block->product);
    double complex inner_product = 0;
    double norm2 = 0;
    for (int64_t k = 0; k < lattice_volume(block->shape) / 2; k++) {
        const int64_t n = get_block_site(block, 0, k).index;
        const struct spinor p = spinor_load(&block->product, n);
        inner_product += spinor_dot(p, spinor_load(&block->direction, n));
        norm2 += creal(spinor_dot(p, p));
    }
    for (int64_t k = 0; norm2 != 0 && k < lattice_volume(block->shape) / 2; k++) {
        const int64_t n = get_block_site(block, 0, k).index;
        const struct spinor r = spinor_load(&block->direction, n);
        spinor_store(&block->correction, n,
                     spinor_add(spinor_load(&block->correction, n), inner_product / norm2, r));
        spinor_store(&block->direction, n,
                     spinor_add(r, -inner_product / norm2, spinor_load(&block->product, n)));
    }
}

static struct spinor apply_dirac(const struct field *links, const struct field *clover,
                                 const struct field *psi, struct point n)
{
    struct clover a = clover_load(clover, n.index);
    if (point_parity(n))
        a = clover_invert(a);
    return spinor_add(clover_apply(&a, spinor_load(psi, n.index)), -0.5,
                      apply_reference_hop(links, psi, n, nullptr));
}

/* Blocks of one colour are not adjacent, so each may read the solution while the others write it. */
static void solve_block(const struct block *block, const struct field *source, const struct field *solution,
                        int steps)
{
    const int64_t half = lattice_volume(block->shape) / 2;
    for (int64_t k = 0; k < 2 * half; k++) {
        const struct point n = get_block_site(block, (int)(k / half), k % half);
        const struct spinor image = apply_dirac(block->links, block->clover, solution, n);
        spinor_store(&block->residual, n.index, spinor_add(spinor_load(source, n.index), -1, image));
        spinor_store(&block->correction, n.index, (struct spinor){});
    }
    apply_block_pass(block, 1, &block->residual, &block->correction, &block->correction);
    for (int64_t k = 0; k < half; k++) {
        const struct point n = get_block_site(block, 0, k);
        spinor_store(&block->direction, n.index,
                     spinor_add(spinor_load(&block->residual, n.index), 0.5,
                                apply_reference_hop(block->links, &block->correction, n, &block->shape)));
    }
    for (int step = 0; step < steps; step++)
        take_mr_step(block);
    apply_block_pass(block, 1, &block->residual, &block->correction, &block->correction);
    for (int64_t k = 0; k < 2 * half; k++) {
        const int64_t n = get_block_site(block, (int)(k / half), k % half).index;
        spinor_store(solution, n,
                     spinor_add(spinor_load(solution, n), 1, spinor_load(&block->correction, n)));
    }
}

void apply_reference_sap(const struct field *links, const struct field *clover, const struct schwarz *schwarz,
                         const struct field *source, const struct field *solution, const struct field *image,
                         const struct field *scratch)
{
    const struct lattice grid = get_block_grid(links->lattice, schwarz->block);
    struct block block = {links, clover, schwarz->block, {}, *image, *image, *image, *image};
    block.correction.data = scratch->data;
    block.direction.data = scratch->data + count_field_reals(image);
    block.product.data = scratch->data + 2 * count_field_reals(image);
    memset(solution->data, 0, (size_t)get_field_bytes(solution));
    field_exchange(links);
    field_exchange(solution);
    for (int visit = 0; visit < 2 * schwarz->cycles; visit++) {
#pragma omp parallel for firstprivate(block) schedule(dynamic)
        for (int64_t number = 0; number < lattice_volume(grid); number++) {
            block.position = lattice_point(grid, number);
            if (point_parity(get_global_point(grid, block.position)) == visit % 2)
                solve_block(&block, source, solution, schwarz->steps);
        }
        field_exchange(solution);
    }
#pragma omp parallel for
    for (int64_t index = 0; index < lattice_volume(links->lattice); index++)
        spinor_store(image, index,
                     apply_dirac(links, clover, solution, lattice_point(links->lattice, index)));
}
