/* The position of a real in a field: [site / tile][component / width][site % tile][component % width].
 *
 * The tile is 1 for aos, a vector or a warp for aosoa, and the padded volume for soa. The width is the number
 * of a site's reals that one load fetches. */
#ifndef VARIANTS_DEVICE_LAYOUT_H
#define VARIANTS_DEVICE_LAYOUT_H

#include "variants/device/base.h"

/* In fixed point, the word that stands for 1, or for an element's largest real. */
#define FIXED_ONE 32767

struct layout {
    offset tile;
    bool one_tile; /* spares soa the division */
    int width;
    int element_reals;
    int elements; /* a site */
    int extra;    /* in fixed point, the words after an element's reals that hold its scale */
};

/* A scale is a float. Without a tile, two more words keep the next element aligned. */
DEVICE int count_scale_words(offset tile)
{
    return tile == 1 ? 4 : 2;
}

/* The widest load, up to `max_width`, that divides an element. */
DEVICE int choose_load_width(int element_reals, int max_width)
{
    const int lowest_bit = element_reals & -element_reals;
    return lowest_bit < max_width ? lowest_bit : max_width;
}

DEVICE offset get_element_offset(struct layout layout, offset site_index, int element)
{
    const offset tile = layout.one_tile ? 0 : site_index / layout.tile;
    return (tile * (offset)layout.elements + (offset)element) *
               (offset)(layout.element_reals + layout.extra) * layout.tile +
           (site_index - tile * layout.tile) * (offset)layout.width;
}

DEVICE offset get_scale_offset(struct layout layout, offset site_index, int element)
{
    const offset within = layout.one_tile ? site_index : site_index % layout.tile;
    return get_element_offset(layout, site_index - within, element) +
           (offset)layout.element_reals * layout.tile + 2 * within;
}

/* From the element's first real to its k-th. */
DEVICE offset get_component_offset(struct layout layout, int k)
{
    const int within = k & (layout.width - 1);
    return (offset)(k - within) * layout.tile + (offset)within;
}

#endif
