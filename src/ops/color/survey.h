/* What a survey of an image counts, and what follows from the counts. They are all integers, so the
 * order of counting does not matter, and the devices agree. */
#ifndef PXF_OPS_COLOR_SURVEY_H
#define PXF_OPS_COLOR_SURVEY_H

#include "ops/color/floats.h"
#include "ops/convert/strips.h"

enum {
    PXF_MEAN_UNIT = 1 << 20,  /* a floating-point 1 in `sum` */
    PXF_MEAN_LIMIT = 1 << 13, /* larger values count as this, so that `sum` cannot overflow */
    PXF_MOST_PARTS = PXF_STRIP_THREADS,
};

/* All zero is empty. A key is a uint8 level, or a float's bits rearranged to sort as it does. */
typedef struct pxf_summary {
    int64_t sum; /* of grey */
    uint32_t highest_key[PXF_COLORS], lowest_key_inverted[PXF_COLORS];
} pxf_summary;

typedef struct pxf_histogram {
    uint32_t counts[PXF_COLORS][PXF_TABLE_LEVELS];
} pxf_histogram;

/* On the GPU each thread block surveys a part. The task's work memory holds the findings, and
 * then each part's histogram or summary. */
PXF_INLINE uint32_t pxf_survey_parts(pxf_shape shape) {
    return PXF_MIN(pxf_strip_count(pxf_strip_load_of(shape, PXF_COLORS)), (uint32_t)PXF_MOST_PARTS);
}

PXF_INLINE size_t pxf_survey_work_size(pxf_adjustment_kind kind, pxf_shape shape) {
    return sizeof(pxf_findings) +
           pxf_survey_parts(shape) *
               (kind == PXF_ADJUST_EQUALIZE ? sizeof(pxf_histogram) : sizeof(pxf_summary));
}

PXF_INLINE uint32_t pxf_key_of_float(float value) {
    const uint32_t bits = pxf_float_bits(pxf_plain_nan(value));
    return bits >> 31 ? ~bits : bits | 1U << 31;
}

PXF_INLINE float pxf_float_of_key(uint32_t key) {
    return pxf_bits_float(key >> 31 ? key & PXF_FLOAT_MAGNITUDE : ~key);
}

PXF_INLINE void pxf_summarize_key(pxf_summary *summary, int slot, uint32_t key) {
    summary->highest_key[slot] = PXF_MAX(summary->highest_key[slot], key);
    summary->lowest_key_inverted[slot] = PXF_MAX(summary->lowest_key_inverted[slot], ~key);
}

PXF_INLINE void pxf_summarize_floats(pxf_summary *summary, pxf_floats pixel, int32_t channels) {
    const float grey = channels < PXF_COLORS ? pixel.slots[0] : pxf_floats_luma(pixel);
    const float limit = (float)PXF_MEAN_LIMIT;
    const float bounded = grey > limit ? limit : grey > -limit ? grey : -limit;
    summary->sum += (int64_t)(bounded * (float)PXF_MEAN_UNIT);
    for (int slot = 0; slot < PXF_COLORS; slot++)
        pxf_summarize_key(summary, slot, pxf_key_of_float(pixel.slots[slot]));
}

/* ImageOps.autocontrast. */
PXF_INLINE uint8_t pxf_stretched_level(int32_t level, int32_t low, int32_t high) {
    if (high <= low)
        return (uint8_t)level;
    const double scale = 255.0 / (high - low);
    return (uint8_t)pxf_clamp((int32_t)(level * scale + -low * scale), 0, 255);
}

/* ImageOps.equalize, from the numbers of pixels below this level and below the highest in use. */
PXF_INLINE uint8_t pxf_equalized_level(uint32_t level, uint32_t below, uint32_t below_highest) {
    const uint32_t step = below_highest / 255;
    return (uint8_t)(step ? PXF_MIN((below + step / 2) / step, 255U) : level);
}

/* The share of the findings that goes with one level. */
PXF_INLINE void pxf_conclude_summary(const pxf_task *task, const pxf_summary *summary,
                                     int32_t level, pxf_findings *findings) {
    const bool has_bytes = task->in.dtype == PXF_UINT8;
    if (has_bytes && pxf_survey_kind(pxf_chain_of(task)) == PXF_ADJUST_AUTOCONTRAST)
        for (int slot = 0; slot < PXF_COLORS; slot++)
            findings->levels[slot][level] =
                pxf_stretched_level(level, (int32_t)~summary->lowest_key_inverted[slot],
                                    (int32_t)summary->highest_key[slot]);
    if (level)
        return;
    const double mean = (double)summary->sum / (task->in.shape.height * task->in.shape.width);
    findings->mean =
        has_bytes ? (float)(int32_t)(mean + 0.5) : (float)(mean / (double)PXF_MEAN_UNIT);
    for (int slot = 0; slot < PXF_COLORS; slot++) {
        findings->low[slot] = pxf_float_of_key(~summary->lowest_key_inverted[slot]);
        findings->high[slot] = pxf_float_of_key(summary->highest_key[slot]);
    }
}

#endif
