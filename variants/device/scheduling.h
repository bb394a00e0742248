/* Constraints on a CPU compiler's instruction order and register allocation. They emit no instructions, and
 * are empty on a GPU. */
#ifndef VARIANTS_DEVICE_SCHEDULING_H
#define VARIANTS_DEVICE_SCHEDULING_H

#ifdef BACKEND_CPU
/* No load is moved across this or reused after it, which the compiler would pay for with stack traffic. */
#define COMPILER_BARRIER() __asm__ volatile("" ::: "memory")

/* The compiler will add each offset to this pointer, and not to the parts that it was made of. */
#define MAKE_POINTER_OPAQUE(pointer) __asm__("" : "+r"(pointer))

/* The variable is stored here, which frees its registers. */
#define KEEP_IN_MEMORY(variable) __asm__ volatile("" : "+m"(variable))
#else
#define COMPILER_BARRIER() (void)0
#define KEEP_IN_MEMORY(variable) (void)0
#endif

/* At file scope: gcc will not schedule the functions that follow before it allocates their registers. */
#if defined(BACKEND_CPU) && !defined(__clang__)
#define DISABLE_EARLY_SCHEDULING _Pragma("GCC optimize \"no-schedule-insns\"")
#else
#define DISABLE_EARLY_SCHEDULING
#endif

/* The value is computed here, so its operands need no registers afterwards. */
#if defined(BACKEND_CPU) && defined(__x86_64__)
#define COMPUTE_NOW(value) __asm__ volatile("" : "+v"(value))
#else
#define COMPUTE_NOW(value) (void)0
#endif

#endif
