/* The CPU's walk. Each row of the input becomes a line: dense, of its own integers or of floats,
 * and with its border. A filter may first work across each line, and then makes a row from a
 * window's lines. */
#ifndef PXF_OPS_NEIGHBORHOOD_LINES_H
#define PXF_OPS_NEIGHBORHOOD_LINES_H

#include "base/error.h"
#include "base/simd.h"
#include "ops/neighborhood/window.h"

enum {
    /* Lines that are read, and the scratch memory, have this many elements to spare. */
    PXF_LINE_SLACK = 64,
    PXF_LINE_GROUP = 7,
};

typedef struct pxf_line_job {
    const pxf_task *task;
    /* Going across: the one line, from each of the window's columns on. Going down: the window's
     * lines, after the one that it has just left, which is lines[-1] unless `y` is 0. */
    const void *const *lines;
    int32_t count;
    int32_t length, channels, y;
    void *out;     /* of `length` elements */
    void *scratch; /* zero at each layer's start */
} pxf_line_job;

typedef void pxf_line_step(const pxf_line_job *job);

typedef struct pxf_line_filter {
    pxf_line_step *across; /* optional */
    size_t across_size;    /* of an element that it makes */
    pxf_line_step *down;   /* makes elements of the type that is loaded */
    size_t scratch_size;   /* for each element of a line */
    bool keeps_uint16;     /* the image is uint16, and so are its lines and the results */
} pxf_line_filter;

pxf_status pxf_filter_lines(const pxf_task *task, const pxf_line_filter *filter);

/* The line of row `y`, which may lie outside. `outside` starts with the image's first channel. */
void pxf_load_line(const pxf_image *in, const pxf_filter_window *window, const float *outside,
                   int32_t y, pxf_dtype dtype, void *line);

/* Stores `length` elements of `dtype`, `step` apart, in row `y`. */
void pxf_store_line(const pxf_image *out, int32_t y, int64_t step, int32_t length, pxf_dtype dtype,
                    const void *line);

/* Defines the function `name`, of a pointer to `type`, whose `call` is compiled for each tier
 * up to `widest`. The call's name for the pointer is `job`. */
#ifdef __x86_64__
#define PXF_FOR_TIERS(widest, name, type, call)                                                    \
    static PXF_TARGET_AVX512 void name##_avx512(const type *job) {                                 \
        (call);                                                                                    \
    }                                                                                              \
    static PXF_TARGET_AVX2 void name##_avx2(const type *job) {                                     \
        (call);                                                                                    \
    }                                                                                              \
    static void name(const type *job) {                                                            \
        if ((widest) >= PXF_SIMD_AVX512 && pxf_simd_tier() >= PXF_SIMD_AVX512)                     \
            name##_avx512(job);                                                                    \
        else if (pxf_simd_tier() >= PXF_SIMD_AVX2)                                                 \
            name##_avx2(job);                                                                      \
        else                                                                                       \
            (call);                                                                                \
    }
#else
#define PXF_FOR_TIERS(widest, name, type, call)                                                    \
    static void name(const type *job) {                                                            \
        (call);                                                                                    \
    }
#endif

#define PXF_FOR_EACH_TIER(name, type, call) PXF_FOR_TIERS(PXF_SIMD_AVX512, name, type, call)
#define PXF_LINE_STEP(name, call) PXF_FOR_EACH_TIER(name, pxf_line_job, call)

/* For a step that is too long, or too seldom used, to be worth a third copy. */
#define PXF_RARE_LINE_STEP(name, call) PXF_FOR_TIERS(PXF_SIMD_AVX2, name, pxf_line_job, call)

/* For a loop in which no turn reads what another writes. */
#ifdef __clang__
/* It is only a hint, which clang would otherwise warn of where it leaves a loop as it is. */
#pragma clang diagnostic ignored "-Wpass-failed"
#define PXF_INDEPENDENT _Pragma("clang loop vectorize(assume_safety)")
#else
#define PXF_INDEPENDENT _Pragma("GCC ivdep")
#endif

/* Takes `count` of a job's lines, from number `first` on, in one loop over their elements. If it
 * `continues`, what the lines before gave is in memory. */
typedef void pxf_line_group(pxf_line_job job, int32_t first, int count, bool continues);

/* Takes all the job's lines in groups of constant sizes, for which compilers vectorise well. */
PXF_SPECIALISED void pxf_in_groups(const pxf_line_job *job, pxf_line_group *take) {
    int32_t first = (job->count - 1) % PXF_LINE_GROUP + 1;
    PXF_UNROLLED
    for (int count = 1; count <= PXF_LINE_GROUP; count++)
        if (first == count)
            take(*job, 0, count, false);
    for (; first < job->count; first += PXF_LINE_GROUP)
        take(*job, first, PXF_LINE_GROUP, true);
}

/* out = start + the sum of weights[k] times lines[k], added up in that order. */
void pxf_weigh_lines(const pxf_line_job *job, const float *weights, float start);

#endif
