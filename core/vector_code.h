/* One build runs on every processor, so the loops that read and convert fields are compiled twice. */
#ifndef CORE_VECTOR_CODE_H
#define CORE_VECTOR_CODE_H

/* AVX2 brings no fused multiply-add with it, so both copies give the same bits. */
#ifdef __x86_64__
#define VECTOR_CODE __attribute__((target_clones("avx2", "default")))
#else
#define VECTOR_CODE
#endif

/* A function that VECTOR_CODE calls uses the wider instructions only if it is inlined. */
#define INLINED static inline __attribute__((always_inline))

#endif
