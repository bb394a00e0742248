/* C(n) = sum_mu U_mu(n) U_(mu + 1)(n + mu), and the mean of Re tr C. A fault affects only the variants that
 * store uncompressed matrices, so that each case also has correct variants. */
#include "variants/device/dialect.h"

#define FAULTY (RECON == 18)

/* NVRTC has no __builtin_nanf. */
DEVICE real make_nan(void)
{
    const volatile scalar zero = 0;
    return REAL(zero / zero);
}

#if defined(DOES_NOT_COMPILE) && FAULTY
#error a deliberate fault
#endif

DEVICE matrix compute_corner(source links, site n, int mu)
{
    int step = mu;
#ifdef SWAPPED_DIRECTION
    step = FAULTY && mu == DIR_Z ? DIR_T : mu;
#endif
    return mul(load_link(links, n, mu), load_link(links, forward(n, step), (mu + 1) % DIRECTIONS));
}

DEVICE void inject_fault(void)
{
    __attribute__((unused)) volatile int count = 0;
#if defined(CRASH)
    *(volatile int *)(long)count = 1;
#elif defined(HANG)
    while (count == 0)
        continue;
#elif defined(DAWDLE)
    while (count < 20000)
        count = count + 1;
#endif
}

DEVICE void at_site(thread *self, site n, source links, target sums)
{
    __attribute__((unused)) const bool is_faulty_site = FAULTY && n.index == 5 * LANES;
    matrix c = diagonal(REAL(0));
    FOR_MY_SHARE (self, mu, DIRECTIONS)
        c = add(c, compute_corner(links, n, mu));
    c = sum_over_site(self, c);
    if (self->member != 0)
        return;
    if (FAULTY)
        inject_fault();
    real term = trace(c).re;
#if defined(WRONG_SIGN)
    if (FAULTY)
        c.e[0][1].im = -c.e[0][1].im;
#elif defined(SLIGHTLY_OFF)
    if (is_faulty_site)
        c.e[0][1].im += REAL(1e-4);
#elif defined(ONE_NAN)
    if (is_faulty_site)
        c.e[0][1].im = make_nan();
#elif defined(WRONG_TOTAL)
    if (is_faulty_site)
        term = REAL(0);
#elif defined(NAN_TOTAL)
    if (is_faulty_site)
        term = make_nan();
#endif
    reduce(self, n, 0, term);
#if defined(UNWRITTEN_SITE)
    if (is_faulty_site)
        return;
#elif defined(OUT_OF_BOUNDS)
    if (is_faulty_site)
        sums[1 << 20] = 0;
#endif
    store_matrix(sums, n, c);
}
