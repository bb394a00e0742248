/* Reals as SIMD vectors, in the vector extensions of gcc and clang. The few instructions that these do not
 * reach are written out, because <immintrin.h> takes longer to compile than most kernels. */
#ifndef VARIANTS_DEVICE_SIMD_H
#define VARIANTS_DEVICE_SIMD_H

typedef scalar real __attribute__((vector_size(LANES * SCALAR_BYTES)));
#if SCALAR_BYTES == 8
typedef __INT64_TYPE__ mask_lane;
typedef __UINT64_TYPE__ bits_lane;
#else
typedef int mask_lane;
typedef unsigned bits_lane;
#endif
typedef bits_lane bits __attribute__((vector_size(LANES * SCALAR_BYTES)));
typedef mask_lane mask __attribute__((vector_size(LANES * SCALAR_BYTES)));

#define REAL(value) ((scalar)(value) - (real){0})
#define LANE(value, lane) (value)[lane]

#ifdef __AVX__
#define X86(instruction) "v" instruction
#else
#define X86(instruction) instruction
#endif

#if SCALAR_BYTES == 8
#define PACKED "pd"
#else
#define PACKED "ps"
#endif

DEVICE real choose(mask condition, real yes, real no)
{
    return (real)((condition & (mask)yes) | (~condition & (mask)no));
}

/* Given a constant mask, gcc would make the `choose` of this a slow blend. */
DEVICE real zero_where(mask condition, real value)
{
    return (real)(~condition & (mask)value);
}

DEVICE bool any_lane(mask condition)
{
#if defined(__x86_64__) && LANES * SCALAR_BYTES <= 32
    int any = 0;
    __asm__(X86("movmskps %1, %0") : "=r"(any) : "x"(condition));
#else
    mask_lane any = 0;
    FOR_EACH (lane, LANES)
        any |= condition[lane];
#endif
    return any != 0;
}

/* Whether each lane is in the set. */
DEVICE mask make_lane_mask(unsigned set)
{
    static const union {
        mask_lane lane[16];
        mask all;
    } each = {{1, 2, 4, 8, 16, 32, 64, 128, 256, 512, 1024, 2048, 4096, 8192, 16384, 32768}};
    return (each.all & (mask_lane)set) != 0;
}

DEVICE real absolute(real value)
{
    return (real)((mask)value & ~(mask)-REAL(0));
}

DEVICE real square_root(real value)
{
#ifdef __x86_64__
    __asm__(X86("sqrt" PACKED " %0, %0") : "+v"(value));
#else
    FOR_EACH (lane, LANES)
        value[lane] = SCALAR_FUNCTION(sqrt)(value[lane]);
#endif
    return value;
}

/* Exchanges the lanes whose numbers differ in `bit`, which must be a constant. */
DEVICE real swap_lanes(real value, int bit)
{
#ifdef __clang__
    real swapped = value;
    FOR_EACH (lane, LANES)
        swapped[lane] = value[lane ^ bit];
    return swapped;
#else
    static const union {
        mask_lane lane[16];
        mask all;
    } numbers = {{0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15}};
    return __builtin_shuffle(value, numbers.all ^ bit);
#endif
}

#ifdef __x86_64__
/* A store that bypasses the caches, so the line is not read first. They stay in order, which fills each line
 * before the next. */
DEVICE void stream(real *address, real value)
{
    __asm__ volatile(X86("movntps %1, %0") : "=m"(*address) : "v"(value));
}
#endif

#endif
