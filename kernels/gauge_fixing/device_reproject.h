/* Takes the links and the transformation back onto the group, from which rounding moves them. */
#include "variants/device/dialect.h"

DEVICE void at_site(thread *self, site n, source links, source products, target new_links,
                    target new_products)
{
    (void)self;
    FOR_EACH (mu, DIRECTIONS)
        store_link(new_links, n, mu, project(load_link(links, n, mu)));
    store_group(new_products, n, project(load_group(products, n)));
}
