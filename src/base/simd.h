/* Which vector instructions the CPU's kernels may use. */
#ifndef PXF_BASE_SIMD_H
#define PXF_BASE_SIMD_H

/* Each tier includes those before it. */
typedef enum pxf_simd {
    PXF_SIMD_C,
    PXF_SIMD_AVX2,
    PXF_SIMD_AVX512,
} pxf_simd;

#ifdef __x86_64__
#define PXF_TARGET_AVX2 __attribute__((target("avx2,bmi,bmi2,f16c,fma")))
#define PXF_TARGET_AVX512                                                                          \
    __attribute__((target("avx2,bmi,bmi2,f16c,fma,avx512f,avx512bw,avx512vl")))
#endif

/* For a function that is written once and compiled into each tier or special case. */
#define PXF_SPECIALISED static inline __attribute__((always_inline))

const char *pxf_simd_name(pxf_simd tier);

/* The best tier that the CPU has, or a lower one named by the environment variable PIXFEED_SIMD. */
pxf_simd pxf_simd_tier(void);

#endif
