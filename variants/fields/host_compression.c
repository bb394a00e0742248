#include "variants/fields/host_compression.h"

#include <string.h>

#define NC 3
#define LANES 1
#define SCALAR_BYTES 8
#define FIXED_POINT 0
#include "variants/device/compression.h"

void compress_element(const double *element, int colors, int count, double *kept)
{
    if (colors == 3 && count == 8)
        encode(decode(element, MATRIX_REALS), 8, kept);
    else
        memcpy(kept, element, (size_t)count * sizeof *kept);
}

void expand_element(const double *kept, int colors, int count, double *element)
{
    if (colors == 3 && count == 8) {
        encode(decode(kept, 8), MATRIX_REALS, element);
    } else if (count == 12) {
        encode(decode(kept, 12), MATRIX_REALS, element);
    } else if (count == 4) {
        const double expanded[] = {kept[0], kept[1], kept[2], kept[3], -kept[2], kept[3], kept[0], -kept[1]};
        memcpy(element, expanded, sizeof expanded);
    } else {
        memcpy(element, kept, (size_t)count * sizeof *kept);
    }
}
