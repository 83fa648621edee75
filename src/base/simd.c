#include "base/simd.h"

#include "base/portable.h"

#include <pixfeed/device.h>

#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static const char *const names[] = {"c", "avx2", "avx512"};
static pxf_simd chosen;

const char *pxf_simd_name(pxf_simd tier) {
    return names[tier];
}

static pxf_simd best_supported(void) {
#ifdef __x86_64__
    __builtin_cpu_init();
    if (__builtin_cpu_supports("avx2") && __builtin_cpu_supports("bmi") &&
        __builtin_cpu_supports("bmi2") &&
        __builtin_cpu_supports("fma")) /* every CPU with these has F16C too */
        return __builtin_cpu_supports("avx512bw") && __builtin_cpu_supports("avx512vl")
                   ? PXF_SIMD_AVX512
                   : PXF_SIMD_AVX2;
#endif
    return PXF_SIMD_C;
}

static void choose(void) {
    chosen = best_supported();
    const char *cap = getenv("PIXFEED_SIMD");
    if (!cap || !*cap)
        return;
    for (size_t tier = 0; tier < PXF_COUNT_OF(names); tier++)
        if (strcmp(cap, names[tier]) == 0) {
            chosen = PXF_MIN(chosen, (pxf_simd)tier);
            return;
        }
    /* Every tier gives the same bytes, so a misspelt name is no reason to fail. */
    (void)fputs("pixfeed: ignoring PIXFEED_SIMD, which must be c, avx2 or avx512\n", stderr);
}

pxf_simd pxf_simd_tier(void) {
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, choose);
    return chosen;
}

const char *pxf_cpu_simd(void) {
    return pxf_simd_name(pxf_simd_tier());
}
