/* A halo whose elements are sent as they are stored: all of them, the first, or the link across the face. */
#define PART_REALS ELEMENT_REALS
#include "variants/device/halo.h"

DEVICE void read_face_site(target field, site n, int mu, bool ahead, int part, real *reals)
{
    (void)ahead;
    reload_reals(field, make_layout(ELEMENT_REALS, ELEMENTS), n, ONLY_ACROSS ? mu : part, reals);
}

DEVICE void write_face_site(target field, site n, int mu, int part, real *reals, unsigned wrapped_lanes)
{
    (void)wrapped_lanes;
    store_reals(field, make_layout(ELEMENT_REALS, ELEMENTS), n, ONLY_ACROSS ? mu : part, reals);
}
