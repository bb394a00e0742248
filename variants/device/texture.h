/* The texture path. Textures hold 32-bit words, so that no value is converted or filtered. */
#ifndef VARIANTS_DEVICE_TEXTURE_H
#define VARIANTS_DEVICE_TEXTURE_H

#include "variants/device/real.h"

#ifdef BACKEND_CUDA
typedef cudaTextureObject_t source;
#define FLOAT_FROM(word) __uint_as_float(word)
#define DOUBLE_FROM(low, high) __hiloint2double((int)(high), (int)(low))

/* A texel is as wide as the field's loads. */
DEVICE uint4 fetch_words(source field, unsigned first, int count)
{
    if (count == 4)
        return tex1Dfetch<uint4>(field, (int)(first / 4));
    if (count == 1)
        return make_uint4(tex1Dfetch<unsigned>(field, (int)first), 0, 0, 0);
    const uint2 texel = tex1Dfetch<uint2>(field, (int)(first / 2));
    return make_uint4(texel.x, texel.y, 0, 0);
}
#else
#define source __read_only image1d_buffer_t
#define FLOAT_FROM(word) as_float(word)
#define DOUBLE_FROM(low, high) as_double(upsample(high, low))

/* A texel is always four words, the only form that every implementation has. */
DEVICE uint4 fetch_words(source field, unsigned first, int count)
{
    uint4 texel = read_imageui(field, (int)(first / 4));
    if (count < 4 && (first & 2))
        texel.xy = texel.zw;
    if (count < 2 && (first & 1))
        texel.x = texel.y;
    return texel;
}
#endif

#if FIXED_POINT
/* Four reals fill two words, and fewer share one. */
DEVICE void load_run(source field, offset first, offset component, int width, real *reals)
{
    const unsigned real_index = (unsigned)(first + component);
    const uint4 texel = fetch_words(field, real_index / 2, width == 4 ? 2 : 1);
    FOR_EACH (k, width)
        reals[k] = (short)((k < 2 ? texel.x : texel.y) >> 16 * (width == 1 ? real_index & 1 : k & 1));
}

DEVICE float load_float(source field, offset first, int width)
{
    const unsigned word = (unsigned)first / 2;
    const uint4 texel = width == 4 ? fetch_words(field, word & ~1U, 2) : fetch_words(field, word, 1);
    return FLOAT_FROM(width == 4 && (word & 1) ? texel.y : texel.x);
}
#else
DEVICE void load_run(source field, offset first, offset component, int width, real *reals)
{
    const uint4 texel =
        fetch_words(field, (unsigned)(first + component) * (SCALAR_BYTES / 4), width * (SCALAR_BYTES / 4));
#if SCALAR_BYTES == 8
    const real run[2] = {DOUBLE_FROM(texel.x, texel.y), DOUBLE_FROM(texel.z, texel.w)};
#else
    const real run[4] = {FLOAT_FROM(texel.x), FLOAT_FROM(texel.y), FLOAT_FROM(texel.z), FLOAT_FROM(texel.w)};
#endif
    FOR_EACH (k, width)
        reals[k] = run[k];
}
#endif

#endif
