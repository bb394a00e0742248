/* The asqtad fermion force. A variant's program holds one strategy, and a launch's step says which of its
 * operations to do. All strategies begin by summing the outer products of the vectors. */
#include "kernels/force/device_common.h"

#if defined(FORCE_BY_STAPLES)
#include "kernels/force/device_staples.h"
#elif defined(FORCE_BY_PATHS)
/* The path and P^+ form a closed loop. Adds that loop, based at n, for each position at which it crosses
 * U_mu(n). For a backward crossing, the loop that ends with that move is the adjoint of the required one, and
 * so is subtracted. */
DEVICE matrix add_loops(matrix sum, real weight, struct path path, source links, source products, site n,
                        int mu)
{
    NO_UNROLL
    for (int position = 0; position < path.length; position++) {
        if ((get_path_move(path, position) & 3) != mu)
            continue;
        const bool ahead = get_path_move(path, position) < BACK;
        matrix loop = diagonal(ahead ? weight : -weight);
        site m = n;
        NO_UNROLL
        for (int k = 0, next = position + !ahead; k <= path.length;
             k++, next = next == path.length ? 0 : next + 1) {
            const site from = m;
            const bool is_closing = next == path.length;
            m = is_closing ? get_path_end(m, path.outer_product, BACK)
                           : step_site(m, get_path_move(path, next));
            const matrix factor = is_closing ? adjoint(load_outer_product(products, m, path.outer_product))
                                             : load_move_link(links, from, m, get_path_move(path, next));
            loop = mul(loop, factor);
        }
        sum = add(sum, loop);
    }
    return sum;
}

/* The whole walk in one launch: each link gathers every path that crosses it. */
DEVICE void run_operation(const thread *self, site n, int operation, int operand, source links,
                          source products, target unused, target momenta)
{
    NO_UNROLL
    for (int mu = 0; mu < DIRECTIONS; mu++) {
        matrix loops = make_empty_matrix_sum();
        FOR_MY_TASKS (self, index, PATHS) {
            const struct path path = get_path(index);
            if (any_lane(get_coefficient(self, path.kind) != 0))
                loops = add_loops(loops, get_coefficient(self, path.kind), path, links, products, n, mu);
        }
        loops = sum_over_site(self, loops);
        if (self->member == 0)
            add_to_momentum(momenta, n, mu, REAL(1), loops);
    }
}
#else
/* One small operation on a field of matrices. The host queues a sequence of them for each path. */
DEVICE void run_operation(const thread *self, site n, int operation, int operand, source links, source from,
                          target to, target momenta)
{
    const int move = operand & 7;
    const site next = step_site(n, move);
    if (operation == COPY_ADJOINT) {
        store_matrix(to, n, adjoint(load_outer_product(from, get_path_end(n, operand, BACK), operand)));
    } else if (operation == MULTIPLY_LEFT) {
        store_matrix(to, n, mul(load_move_link(links, n, next, move), load_matrix(from, next)));
    } else if (operation == MULTIPLY_RIGHT) {
        store_matrix(to, n, mul(load_matrix(from, n), adjoint(load_move_link(links, n, next, move))));
    } else {
        const real weight = get_coefficient(self, operand >> MOVE_BITS);
        add_to_momentum(momenta, n, move & 3, move < BACK ? weight : -weight, load_matrix(from, n));
    }
}
#endif

DEVICE void at_site(thread *self, site n, source links, source from, target to, target momenta)
{
    const unsigned step = self->arguments.counters.step;
    const int operation = (int)(step % (1 << OPERATION_BITS));
    if (operation < COMMON_OPERATIONS)
        sum_outer_products(self, n, from, to, operation == ADD_OUTER_PRODUCTS);
    else
        run_operation(self, n, operation, (int)(step >> OPERATION_BITS), links, from, to, momenta);
}
