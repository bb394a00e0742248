/* Updates and inner products of vectors, and copies between precisions. The element is that of the first
 * field, and may be any number of complex numbers. */
#include "variants/device/dialect.h"

#define VECTOR_REALS FIRST_FIELD_REALS
#define ENTRY_OF(vector, k) (vector).e[k]

typedef struct {
    number e[VECTOR_REALS / 2];
} site_vector;

#include "variants/device/host_order.h"
#include "variants/device/site_vector.h"

#if defined(COMBINE)
/* A CPU takes six numbers at a time through all the terms, which then stay in its registers. */
enum { TERMS = 4, CHUNK = VECTOR_REALS % 12 ? VECTOR_REALS / 2 : 6 };

DEVICE void add_term(const thread *self, number *sum, int first, int argument, const vector_view *x)
{
    const number weight = make_number(scalar_argument(self, argument), scalar_argument(self, argument + 1));
    COMPILER_BARRIER();
    FOR_EACH (k, CHUNK)
        sum[k] = compute_in_order(plus_times(sum[k], weight, get_view_number(x, first + k)));
}

/* y = c y + sum_k c_k x_k, with w^+ y and |y|^2. The arguments are the number of terms, whether there is a w,
 * c, and each c_k. Where c is 0, y is not read. */
DEVICE void at_site(thread *self, site n, source x0, source x1, source x2, source x3, source w, target y)
{
    const int count = (int)self->arguments.scalars[0];
    const bool reads_y = self->arguments.scalars[2] != 0 || self->arguments.scalars[3] != 0;
    site_vector result;
    vector_view old;
    vector_view x[TERMS];
    if (reads_y)
        old = view_target_vector(y, n);
    if (count > 0)
        x[0] = view_vector(x0, n);
    if (count > 1)
        x[1] = view_vector(x1, n);
    if (count > 2)
        x[2] = view_vector(x2, n);
    if (count > 3)
        x[3] = view_vector(x3, n);
    FOR_EACH (chunk, VECTOR_REALS / 2 / CHUNK) {
        number sum[CHUNK];
        FOR_EACH (k, CHUNK)
            sum[k] = make_empty_sum();
        if (reads_y)
            add_term(self, sum, chunk * CHUNK, 2, &old);
        FOR_EACH (k, TERMS)
            if (k < count)
                add_term(self, sum, chunk * CHUNK, 4 + 2 * k, &x[k]);
        FOR_EACH (k, CHUNK)
            ENTRY_OF(result, chunk * CHUNK + k) = sum[k];
    }
    store_with_products(self, y, n, &result, self->arguments.scalars[1] != 0, w);
}
#elif defined(INNER_PRODUCTS)
DEVICE void reduce_inner_product(thread *self, int k, source x, site n, const site_vector *y)
{
    if ((scalar)k < self->arguments.scalars[0]) {
        const number product = compute_inner_product(view_vector(x, n), y);
        reduce(self, n, 2 * k, product.re);
        reduce(self, n, 2 * k + 1, product.im);
    }
}

/* x_k^+ y, for as many k as the argument says. */
DEVICE void at_site(thread *self, site n, source x0, source x1, source x2, source x3, source y)
{
    site_vector copy;
    const site_vector *operand = get_vector_pointer(&copy, y, n);
    reduce_inner_product(self, 0, x0, n, operand);
    reduce_inner_product(self, 1, x1, n, operand);
    reduce_inner_product(self, 2, x2, n, operand);
    reduce_inner_product(self, 3, x3, n, operand);
}
#else
#include "kernels/blas/device_transfer.h"

DEVICE void transfer_element(const thread *self, site n, int element, target field, target host)
{
    const scalar *arguments = self->arguments.scalars;
    const struct layout layout = make_scaled_layout(VECTOR_REALS, FIRST_FIELD_ELEMENTS);
    real old[VECTOR_REALS];
    real reals[VECTOR_REALS];
    real scale = REAL(1);
    if (arguments[0] != TRANSFER_COPY_IN) {
        reload_reals(field, layout, n, element, old);
#if FIXED_POINT
        scale = reload_scale(field, layout, n, element);
#endif
    }
    if (arguments[0] == TRANSFER_COPY_OUT) {
        FOR_EACH (k, VECTOR_REALS)
            reals[k] = REAL(arguments[1] * arguments[2]) * (scale * old[k]);
        store_as_on_host(host, n, element, FIRST_FIELD_ELEMENTS, VECTOR_REALS, reals);
        return;
    }
    load_from_host(host, n, element, FIRST_FIELD_ELEMENTS, VECTOR_REALS, (double)arguments[1] * arguments[2],
                   reals);
    if (arguments[0] == TRANSFER_ADD_IN)
        FOR_EACH (k, VECTOR_REALS)
            reals[k] += scale * old[k];
    store_scaled(field, n, element, FIRST_FIELD_ELEMENTS, VECTOR_REALS, reals);
}

/* Between a field and one that is stored as on the host. The first argument is an enum transfer_kind. What is
 * transferred is multiplied by the other two, whose product may be beyond a float. */
DEVICE void at_site(thread *self, site n, target field, target host)
{
    for (int element = 0; element < FIRST_FIELD_ELEMENTS; element++)
        transfer_element(self, n, element, field, host);
}
#endif
