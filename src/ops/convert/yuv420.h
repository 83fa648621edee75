/* Between colour images and frames of YUV 4:2:0, for either device. A frame is one channel: the
 * luma's rows, and then half as many rows of chroma. A cell is 2x2 pixels, which share that. */
#ifndef PXF_OPS_CONVERT_YUV420_H
#define PXF_OPS_CONVERT_YUV420_H

#include "ops/convert/strips.h"
#include "ops/opencv.h"

enum {
    PXF_YUV_SHIFT = 20,
    PXF_YUV420_ROOM = 27 << 10, /* more than others have, since it holds six strips */
};

/* A task's parameters. Each row of the matrix makes one channel from three channels and a 1, all in
 * their order in memory. Decoding has one weight of luma for all rows. */
typedef struct pxf_yuv420 {
    union {
        int32_t fixed[3][4]; /* for uint8: PXF_YUV_SHIFT bits of fraction, with the rounding */
        float real[3][4];    /* for uint16 */
    };
    int32_t lowest_luma; /* OpenCV decodes anything blacker than black as black */
    bool encodes;
    bool is_planar; /* else the two chroma channels alternate */
    bool averages;  /* the chroma's rows take a cell's sums, and not its first pixel */
} pxf_yuv420;

/* The strips that a run of cells covers. Where chroma alternates, the last is empty. */
typedef enum pxf_yuv420_part {
    PXF_EVEN_COLORS,
    PXF_ODD_COLORS,
    PXF_EVEN_LUMA,
    PXF_ODD_LUMA,
    PXF_FIRST_CHROMA,
    PXF_SECOND_CHROMA,
    PXF_YUV420_PARTS,
} pxf_yuv420_part;

PXF_INLINE const pxf_yuv420 *pxf_yuv420_of(const pxf_task *task) {
    return PXF_PARAMS_OF(task, const pxf_yuv420);
}

PXF_INLINE const pxf_image *pxf_yuv420_colors(const pxf_task *task) {
    return pxf_yuv420_of(task)->encodes ? &task->in : &task->out;
}

/* Its units are cells. */
PXF_INLINE pxf_strip_load pxf_yuv420_load(const pxf_task *task) {
    const pxf_image *colors = pxf_yuv420_colors(task);
    return pxf_strip_load_in(PXF_YUV420_ROOM, colors->shape.height * colors->shape.width / 4,
                             (4 * colors->shape.channels + 6) * pxf_dtype_size(colors->dtype));
}

PXF_INLINE pxf_strip pxf_yuv420_strip(const pxf_task *task, int part, int32_t first,
                                      int32_t count) {
    const pxf_yuv420 *own = pxf_yuv420_of(task);
    const pxf_shape shape = pxf_yuv420_colors(task)->shape;
    const bool is_input = (part < PXF_EVEN_LUMA) == own->encodes;
    pxf_strip strip = {*(is_input ? &task->in : &task->out), 2 * first, 2 * count};
    const int32_t area = shape.height * shape.width;
    if (part < PXF_FIRST_CHROMA) {
        strip.image.data += part % 2 * strip.image.stride_y;
        strip.image.stride_y *= 2;
    } else if (own->is_planar) {
        strip.first = area + (part == PXF_SECOND_CHROMA ? area / 4 : 0) + first;
        strip.count = count;
    } else {
        strip.first += area;
        strip.count = part == PXF_FIRST_CHROMA ? strip.count : 0;
    }
    return strip;
}

/* What a cell's chroma adds to each colour. */
typedef struct pxf_tint {
    int32_t of[3];
} pxf_tint;

PXF_INLINE pxf_tint pxf_yuv420_tint(const pxf_yuv420 *own, int32_t first, int32_t second) {
    pxf_tint tint;
    for (int i = 0; i < 3; i++)
        tint.of[i] = own->fixed[i][1] * first + own->fixed[i][2] * second + own->fixed[i][3];
    return tint;
}

/* It is not yet clamped, and nor is pxf_yuv420_row. */
PXF_INLINE int32_t pxf_yuv420_color(const pxf_yuv420 *own, int32_t luma, int32_t tint) {
    return (own->fixed[0][0] * PXF_MAX(luma, own->lowest_luma) + tint) >> PXF_YUV_SHIFT;
}

PXF_INLINE int32_t pxf_yuv420_row(const int32_t *row, int32_t a, int32_t b, int32_t c) {
    return (row[0] * a + row[1] * b + row[2] * c + row[3]) >> PXF_YUV_SHIFT;
}

PXF_INLINE uint16_t pxf_yuv420_deep_row(const float *row, const float *values) {
    return (uint16_t)pxf_round_level(
        row[0] * values[0] + (row[1] * values[1] + row[2] * values[2] + row[3]), UINT16_MAX);
}

/* One cell of uint16, between packed strips. `chroma` points at its two values. */
PXF_INLINE void pxf_yuv420_decode_deep(const pxf_yuv420 *own, uint16_t *const *parts,
                                       uint16_t *const *chroma, int64_t cell, int64_t channels) {
    float values[] = {0, (float)*chroma[0], (float)*chroma[1]};
    for (int corner = 0; corner < 4; corner++) {
        const int64_t x = 2 * cell + corner % 2;
        const int row = corner / 2;
        uint16_t *color = parts[PXF_EVEN_COLORS + row] + x * channels;
        values[0] = (float)parts[PXF_EVEN_LUMA + row][x];
        for (int i = 0; i < 3; i++)
            color[i] = pxf_yuv420_deep_row(own->real[i], values);
        if (channels == 4)
            color[3] = UINT16_MAX;
    }
}

PXF_INLINE void pxf_yuv420_encode_deep(const pxf_yuv420 *own, uint16_t *const *parts,
                                       uint16_t *const *chroma, int64_t cell, int64_t channels) {
    float sums[3] = {0};
    for (int corner = 0; corner < 4; corner++) {
        const int64_t x = 2 * cell + corner % 2;
        const uint16_t *color = parts[PXF_EVEN_COLORS + corner / 2] + x * channels;
        const float values[] = {(float)color[0], (float)color[1], (float)color[2]};
        parts[PXF_EVEN_LUMA + corner / 2][x] = pxf_yuv420_deep_row(own->real[0], values);
        for (int i = 0; i < 3; i++)
            sums[i] += !corner || own->averages ? values[i] : 0;
    }
    *chroma[0] = pxf_yuv420_deep_row(own->real[1], sums);
    *chroma[1] = pxf_yuv420_deep_row(own->real[2], sums);
}

PXF_INLINE void pxf_yuv420_deep_cell(const pxf_yuv420 *own, uint8_t *const *strips, int64_t cell,
                                     int32_t channels) {
    uint16_t *const *parts = (uint16_t *const *)strips;
    uint16_t *first = parts[PXF_FIRST_CHROMA] + (own->is_planar ? cell : 2 * cell);
    uint16_t *const chroma[] = {first,
                                own->is_planar ? parts[PXF_SECOND_CHROMA] + cell : first + 1};
    if (own->encodes)
        pxf_yuv420_encode_deep(own, parts, chroma, cell, channels);
    else
        pxf_yuv420_decode_deep(own, parts, chroma, cell, channels);
}

#endif
