/* Philox 4x32-10, with the counter that core/random.h describes. Each 32-bit word is held in 64 bits, which
 * is what SIMD multipliers take; nothing reads the upper half. */
#ifndef VARIANTS_DEVICE_RANDOM_H
#define VARIANTS_DEVICE_RANDOM_H

#include "variants/device/thread.h"

#if LANES > 1
/* A vector of floats has twice the lanes of one of these, so its even and odd lanes are drawn apart. */
#define PHASES (8 / SCALAR_BYTES)
typedef long_word wide __attribute__((vector_size(LANES * SCALAR_BYTES)));
#else
#define PHASES 1
typedef long_word wide;
#endif

/* The draws of one site for one direction, in this sweep. */
typedef struct {
    wide site[PHASES], use[PHASES];
    struct counters counters;
} site_stream;

DEVICE wide multiply_words(wide a, unsigned b)
{
#if LANES > 1 && defined(__AVX__)
    __asm__("vpmuludq %2, %1, %0" : "=v"(a) : "v"(a), "v"(b + (wide){0}));
    return a;
#else
    return (a & 0xffffffffU) * b;
#endif
}

DEVICE site_stream make_site_stream(const thread *self, site n, int direction)
{
    site_stream stream;
    stream.counters = self->arguments.counters;
    FOR_EACH (phase, PHASES) {
        wide index = {0};
        FOR_EACH (k, LANES / PHASES)
            LANE(index, k) = get_global_index(self, n, (unsigned)(k * PHASES + phase));
        stream.site[phase] = index;
        stream.use[phase] = index >> 32 | (unsigned)direction << 16;
    }
    return stream;
}

DEVICE void philox(wide *word, const unsigned *key)
{
    FOR_EACH (round, 10) {
        const wide first = multiply_words(word[0], 0xd2511f53U);
        const wide second = multiply_words(word[2], 0xcd9e8d57U);
        word[0] = second >> 32 ^ word[1] ^ (key[0] + (unsigned)round * 0x9e3779b9U);
        word[1] = second;
        word[2] = first >> 32 ^ word[3] ^ (key[1] + (unsigned)round * 0xbb67ae85U);
        word[3] = first;
    }
}

/* (the word's upper 23 bits + 1/2) / 2^23: strictly between 0 and 1, and the same in either precision. */
DEVICE real convert_to_uniform(wide (*words)[4], int k)
{
#if LANES > 1
    const wide upper = words[0][k] & 0xfffffe00U;
    const wide fraction = PHASES == 1 ? upper << 20 : upper >> 9 | (words[PHASES - 1][k] & 0xfffffe00U) << 23;
    return (real)((mask)fraction | (mask)REAL(1)) - REAL(1 - 0x1p-24F);
#else
    return ((scalar)((unsigned)words[0][k] >> 9) + 0.5F) * 0x1p-23F;
#endif
}

DEVICE void draw_uniforms(const site_stream *stream, int subgroup, unsigned attempt, real *uniforms)
{
    const wide zero = {0};
    wide words[PHASES][4];
    FOR_EACH (phase, PHASES) {
        words[phase][0] = stream->site[phase];
        words[phase][1] = stream->use[phase] | (unsigned)subgroup << 24;
        words[phase][2] = zero + stream->counters.sweep;
        words[phase][3] = zero + attempt;
        philox(words[phase], stream->counters.seed);
    }
    FOR_EACH (k, 4)
        uniforms[k] = convert_to_uniform(words, k);
}

#endif
