/* The routine that copies an image into a larger one, and makes the border around it. */
#ifndef PXF_OPS_ARRANGE_BORDER_H
#define PXF_OPS_ARRANGE_BORDER_H

#include "ops/opencv.h"
#include "ops/task.h"

enum {
    PXF_BORDER_THREADS = 256,
    PXF_BORDER_ROWS = 8, /* that a thread block makes */
};

/* A task's parameters. */
typedef struct pxf_framing {
    int32_t top, left; /* of the input, in the output */
    pxf_border border;
    uint32_t fill[PXF_MAX_CHANNELS]; /* the bits of the constant border */
} pxf_framing;

/* If both images' rows are runs of bytes in the same order, how many channels share a run: all, or
 * one for planes. Otherwise 0. */
PXF_INLINE int32_t pxf_channels_in_a_run(const pxf_image *in, const pxf_image *out) {
    const int64_t size = pxf_dtype_size(in->dtype), pixel = size * in->shape.channels;
    if (in->stride_x == size && out->stride_x == size)
        return 1;
    const bool are_interleaved = in->stride_x == pixel && out->stride_x == pixel &&
                                 in->stride_c == size && out->stride_c == size;
    return are_interleaved ? in->shape.channels : 0;
}

/* Makes `channels` channels of one pixel, from `first` on. `row` is the input's, or -1. */
PXF_INLINE void pxf_frame_pixel(const pxf_image *in, const pxf_image *out,
                                const pxf_framing *framing, int32_t row, int32_t y, int32_t x,
                                int32_t first, int32_t channels) {
    const int32_t column = pxf_border_index(x - framing->left, in->shape.width, framing->border);
    const int32_t size = pxf_dtype_size(in->dtype);
    uint32_t bits[PXF_MAX_CHANNELS] = {0};
    for (int32_t c = 0; c < PXF_MAX_CHANNELS && c < channels; c++)
        bits[c] = (row | column) < 0
                      ? framing->fill[first + c]
                      : pxf_load_bits(pxf_element_at(in, row, column, first + c), size);
    for (int32_t c = 0; c < PXF_MAX_CHANNELS && c < channels; c++)
        pxf_store_bits(pxf_element_at(out, y, x, first + c), size, bits[c]);
}

#endif
