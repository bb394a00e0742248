/* The part of the kernel dialect that has no floating point: qualifiers, integers and loops. The host
 * includes it too, so that it places data by the same code that kernels find it with. */
#ifndef VARIANTS_DEVICE_BASE_H
#define VARIANTS_DEVICE_BASE_H

#if defined(BACKEND_CUDA)
#define DEVICE static __device__ __forceinline__
#define GLOBAL
#define UNROLL _Pragma("unroll")
typedef unsigned long long long_word;
#elif defined(BACKEND_OPENCL)
#define DEVICE static inline __attribute__((always_inline, unused))
#define GLOBAL __global
#define UNROLL _Pragma("unroll")
typedef unsigned long long_word;
#else
#include <stdbool.h>
#define DEVICE static inline __attribute__((always_inline, unused))
#define GLOBAL
#ifdef __clang__
#define UNROLL _Pragma("unroll")
#else
#define UNROLL _Pragma("GCC unroll 36")
#endif
typedef unsigned long long long_word;
#endif

#if defined(BACKEND_CUDA) || defined(__clang__)
#define NO_UNROLL _Pragma("unroll 1")
#else
#define NO_UNROLL _Pragma("GCC unroll 1")
#endif

/* A large function with several callers, which a CPU should compile and cache once. */
#ifdef BACKEND_CPU
#define OUTLINED static __attribute__((noinline, unused))
#else
#define OUTLINED DEVICE
#endif

/* Counts sites and reals. It has 32 bits only where the host has shown that every field fits them. */
#ifdef SHORT_OFFSETS
typedef unsigned offset;
#else
typedef long_word offset;
#endif

/* A loop that is always unrolled, so that the arrays it indexes stay in registers. */
/* NOLINTNEXTLINE(bugprone-macro-parentheses): the first argument is declared. */
#define FOR_EACH(i, count) UNROLL for (int i = 0; i < (count); i++)

/* The same on a GPU, but a loop on a CPU. Zen 3 keeps about 16 KB of code decoded, and runs a longer loop at
 * half its speed. */
#ifdef BACKEND_CPU
/* gcc would peel a short loop whatever the pragma says. */
DEVICE int make_opaque(int value)
{
    __asm__("" : "+r"(value));
    return value;
}

/* NOLINTNEXTLINE(bugprone-macro-parentheses): the first argument is declared. */
#define FOR_EACH_ROLLED(i, count) NO_UNROLL for (int i = make_opaque(0); i < (count); i++)
#else
#define FOR_EACH_ROLLED FOR_EACH
#endif

#endif
