/* The value of an image at a point. This defines the results; the fast paths give the same bits. */
#ifndef PXF_OPS_SAMPLING_FILTERS_H
#define PXF_OPS_SAMPLING_FILTERS_H

#include "ops/opencv.h"
#include "ops/sampling/sampler.h"

/* Adding this to a smaller number than 2^22 rounds it, to even, into the sum's low bits. */
#define PXF_ROUNDING_BIAS 0x1.8p23F

PXF_INLINE int32_t pxf_round_small(float value) {
    return (int32_t)(pxf_float_bits(value + PXF_ROUNDING_BIAS) - pxf_float_bits(PXF_ROUNDING_BIAS));
}

/* Keys's cubic with a = -0.75, at `t` past the second tap. A macro, so that it takes vectors too.
 */
#define PXF_CUBIC_WEIGHTS(t, weights)                                                              \
    do {                                                                                           \
        (weights)[0] = -0.75F * (t) * (1 - (t)) * (1 - (t));                                       \
        (weights)[1] = (1.25F * (t)-2.25F) * (t) * (t) + 1;                                        \
        (weights)[3] = -0.75F * (t) * (1 - (t)) * (t);                                             \
        (weights)[2] = 1 - (weights)[0] - (weights)[1] - (weights)[3];                             \
    } while (0)

/* For uint8, from a fraction of PXF_FRACTION_ONE. They add up to one exactly. */
PXF_INLINE void pxf_integer_weights(int32_t taps, int32_t fraction, int32_t *weights) {
    if (taps == PXF_LINEAR_TAPS) {
        weights[0] = PXF_FRACTION_ONE - fraction;
        weights[1] = fraction;
        return;
    }
    const float t = (float)fraction * (1.0F / PXF_FRACTION_ONE), one = 1 << PXF_CUBIC_BITS;
    float exact[PXF_CUBIC_TAPS];
    PXF_CUBIC_WEIGHTS(t, exact);
    weights[0] = pxf_round_small(exact[0] * one);
    weights[1] = pxf_round_small(exact[1] * one);
    weights[3] = pxf_round_small(exact[3] * one);
    weights[2] = (1 << PXF_CUBIC_BITS) - weights[0] - weights[1] - weights[3];
}

/* The fraction bits of a sum that has both axes' weights. */
PXF_INLINE int32_t pxf_sum_bits(int32_t taps) {
    return 2 * (taps == PXF_LINEAR_TAPS ? (int32_t)PXF_FRACTION_BITS : (int32_t)PXF_CUBIC_BITS);
}

/* Such a sum as a level, which is yet to be clamped. Only the cubic has negative sums, and only the
 * linear filter needs all 32 bits. */
PXF_INLINE int32_t pxf_level_of_sum(int32_t taps, uint32_t sum) {
    sum += 1U << (pxf_sum_bits(taps) - 1);
    return taps == PXF_LINEAR_TAPS ? (int32_t)(sum >> pxf_sum_bits(taps))
                                   : (int32_t)sum >> pxf_sum_bits(taps);
}

/* One axis of the filter, for all other dtypes. */
PXF_INLINE float pxf_blend(int32_t taps, float fraction, const float *values) {
    if (taps == PXF_LINEAR_TAPS)
        return values[0] + fraction * (values[1] - values[0]);
    float weights[PXF_CUBIC_TAPS];
    PXF_CUBIC_WEIGHTS(fraction, weights);
    return values[0] * weights[0] + values[1] * weights[1] + values[2] * weights[2] +
           values[3] * weights[3];
}

/* Where the filter reads along one axis. */
typedef struct pxf_axis_reads {
    int32_t places[PXF_CUBIC_TAPS]; /* -1 for the constant border */
    float fraction;
} pxf_axis_reads;

PXF_INLINE pxf_axis_reads pxf_reads_at(float position, int32_t taps, int32_t size,
                                       pxf_border border) {
    const float farthest = 1 << 30; /* NaN goes to its negative */
    position = position > -farthest ? PXF_MIN(position, farthest) : -farthest;
    int32_t first = (int32_t)position;
    first -= position < (float)first;
    pxf_axis_reads reads = {{0}, position - (float)first};
    if (taps == PXF_NEAREST_TAPS)
        first += reads.fraction > 0.5F || (reads.fraction == 0.5F && (first & 1));
    first -= taps == PXF_CUBIC_TAPS;
    for (int32_t i = 0; i < taps; i++)
        reads.places[i] = pxf_border_index(first + i, size, border);
    return reads;
}

PXF_INLINE uint32_t pxf_bits_or_fill(const pxf_image *in, int32_t y, int32_t x, int32_t channel,
                                     uint32_t fill) {
    return (y | x) < 0
               ? fill
               : pxf_load_bits(pxf_element_at(in, y, x, channel), pxf_dtype_size(in->dtype));
}

PXF_INLINE uint32_t pxf_filter_levels(const pxf_image *in, int32_t taps, const pxf_axis_reads *rows,
                                      const pxf_axis_reads *columns, int32_t channel,
                                      uint32_t fill) {
    int32_t down[PXF_CUBIC_TAPS], across[PXF_CUBIC_TAPS];
    pxf_integer_weights(taps, pxf_round_small(rows->fraction * PXF_FRACTION_ONE), down);
    pxf_integer_weights(taps, pxf_round_small(columns->fraction * PXF_FRACTION_ONE), across);
    uint32_t sum = 0;
    for (int32_t i = 0; i < taps; i++) {
        uint32_t line = 0;
        for (int32_t j = 0; j < taps; j++)
            line += (uint32_t)across[j] *
                    pxf_bits_or_fill(in, rows->places[i], columns->places[j], channel, fill);
        sum += (uint32_t)down[i] * line;
    }
    return (uint32_t)pxf_clamp(pxf_level_of_sum(taps, sum), 0, UINT8_MAX);
}

PXF_INLINE uint32_t pxf_filter_values(const pxf_image *in, int32_t taps, const pxf_axis_reads *rows,
                                      const pxf_axis_reads *columns, int32_t channel,
                                      uint32_t fill) {
    float lines[PXF_CUBIC_TAPS] = {0}, values[PXF_CUBIC_TAPS] = {0};
    for (int32_t i = 0; i < taps; i++) {
        for (int32_t j = 0; j < taps; j++)
            values[j] =
                pxf_decode_value(in->dtype, pxf_bits_or_fill(in, rows->places[i],
                                                             columns->places[j], channel, fill));
        lines[i] = pxf_blend(taps, columns->fraction, values);
    }
    return pxf_saturate(in->dtype, pxf_blend(taps, rows->fraction, lines));
}

/* Whether the image has any weight at `position`, if its border is constant. False for NaN. */
PXF_INLINE bool pxf_is_in_reach(float position, int32_t taps, int32_t size) {
    const float reach = taps == PXF_CUBIC_TAPS ? 2 : 1;
    return position > -reach && position < (float)(size - 1) + reach;
}

/* Stores the pixel that `in` shows at `point`, with `stride` bytes from channel to channel. */
PXF_INLINE void pxf_sample(const pxf_image *in, int32_t taps, pxf_border border,
                           const uint32_t *fill, pxf_point point, uint8_t *to, int64_t stride) {
    const int32_t size = pxf_dtype_size(in->dtype);
    if (border == PXF_BORDER_CONSTANT && !(pxf_is_in_reach(point.x, taps, in->shape.width) &&
                                           pxf_is_in_reach(point.y, taps, in->shape.height))) {
        for (int32_t c = 0; c < PXF_MAX_CHANNELS && c < in->shape.channels; c++)
            pxf_store_bits(to + c * stride, size, fill[c]);
        return;
    }
    const pxf_axis_reads rows = pxf_reads_at(point.y, taps, in->shape.height, border);
    const pxf_axis_reads columns = pxf_reads_at(point.x, taps, in->shape.width, border);
#ifdef __CUDA_ARCH__
#pragma unroll 1 /* or the kernels are twice the size */
#endif
    for (int32_t c = 0; c < in->shape.channels; c++)
        pxf_store_bits(to + c * stride, size,
                       taps == PXF_NEAREST_TAPS
                           ? pxf_bits_or_fill(in, rows.places[0], columns.places[0], c, fill[c])
                       : in->dtype == PXF_UINT8
                           ? pxf_filter_levels(in, taps, &rows, &columns, c, fill[c])
                           : pxf_filter_values(in, taps, &rows, &columns, c, fill[c]));
}

/* One pixel of any task. */
PXF_INLINE void pxf_sample_pixel(const pxf_task *task, int32_t y, int32_t x) {
    const pxf_sampler *own = pxf_sampler_of(task);
    const pxf_image in = task->in;
    const pxf_border border = (pxf_border)own->border;
    const pxf_point point = pxf_point_at(own, own->source, &task->other, y, x);
    uint8_t *to = pxf_element_at(&task->out, y, x, 0);
    if (own->taps == PXF_NEAREST_TAPS)
        pxf_sample(&in, PXF_NEAREST_TAPS, border, own->fill, point, to, task->out.stride_c);
    else if (own->taps == PXF_LINEAR_TAPS)
        pxf_sample(&in, PXF_LINEAR_TAPS, border, own->fill, point, to, task->out.stride_c);
    else
        pxf_sample(&in, PXF_CUBIC_TAPS, border, own->fill, point, to, task->out.stride_c);
}

#endif
