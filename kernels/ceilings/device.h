#include "kernels/ceilings/device_sizes.h"
#include "variants/device/dialect.h"

#ifdef TRIAD
/* a = b + s c */
DEVICE void at_site(thread *self, site n, source b, source c, target a)
{
    const struct layout layout = make_layout(BLOCK_REALS, TRIAD_BLOCKS);
    real sum[TRIAD_BLOCKS][BLOCK_REALS];
    FOR_EACH (block, TRIAD_BLOCKS) {
        real term[BLOCK_REALS];
        load_reals(b, layout, n, block, sum[block]);
        load_reals(c, layout, n, block, term);
        FOR_EACH (k, BLOCK_REALS)
            sum[block][k] += scalar_argument(self, 0) * term[k];
        store_reals(a, layout, n, block, sum[block]);
    }
}
#else
/* Chain c starts from x[c % 8] + c and repeats x -> s x + t; y[k] sums the chains that started from x[k]. */
DEVICE void at_site(thread *self, site n, source x, target y)
{
    const struct layout layout = make_layout(BLOCK_REALS, 1);
    const real s = scalar_argument(self, 0);
    const real t = scalar_argument(self, 1);
    real chain[CHAINS];
    load_reals(x, layout, n, 0, chain);
    FOR_EACH (c, CHAINS - BLOCK_REALS)
        chain[BLOCK_REALS + c] = chain[c] + REAL(BLOCK_REALS + c);
    FOR_EACH (c, BLOCK_REALS)
        chain[c] += REAL(c);
    for (int step = 0; step < CHAIN_STEPS; step += 8)
        FOR_EACH (unrolled, 8)
            FOR_EACH (c, CHAINS)
                chain[c] = s * chain[c] + t;
    FOR_EACH (c, CHAINS - BLOCK_REALS)
        chain[c] += chain[BLOCK_REALS + c];
    store_reals(y, layout, n, 0, chain);
}
#endif
