/* From a decoder's rows to its target: mode, depth, background and orientation, as in Pillow. */
#ifndef PXF_CODEC_ROWS_H
#define PXF_CODEC_ROWS_H

#include "codec/target.h"

/* Alpha is never premultiplied. In CMYK, 0 is no ink. */
typedef enum pxf_color {
    PXF_COLOR_GREY,
    PXF_COLOR_GREY_ALPHA,
    PXF_COLOR_RGB,
    PXF_COLOR_RGBA,
    PXF_COLOR_CMYK,
    PXF_COLOR_PALETTE,       /* 8-bit indices */
    PXF_COLOR_PALETTE_ALPHA, /* an 8-bit index, and an alpha that replaces the palette's */
} pxf_color;

typedef struct pxf_palette {
    uint8_t rgba[256][4];
} pxf_palette;

/* How a decoder's rows are laid out. For PXF_MODE_UNCHANGED they must have as many channels as the
 * header gave. */
typedef struct pxf_row_format {
    pxf_color color;
    bool wide; /* samples are uint16 in the host's byte order, and need not be aligned */
    const pxf_palette *palette;
} pxf_row_format;

static inline int32_t pxf_color_channels(pxf_color color) {
    static const int32_t channels[] = {1, 2, 3, 4, 4, 1, 2};
    return channels[color];
}

static inline size_t pxf_pixel_bytes(const pxf_row_format *format) {
    return (size_t)pxf_color_channels(format->color) << format->wide;
}

/* Whether the result depends on transparency that is no channel of the file, such as a colour key.
 */
static inline bool pxf_target_shows_alpha(const pxf_target *target) {
    return target->mode == PXF_MODE_RGBA || target->has_background;
}

/* One past the last row of the file that the target needs. */
static inline int32_t pxf_target_end_row(const pxf_target *target) {
    return target->stored.top + target->stored.height;
}

/* Whether a decoder may put the region's rows, packed, straight into the target's pixels. */
bool pxf_target_takes_rows_as_they_are(const pxf_target *target, const pxf_row_format *format);

/* Writes the file's row `y`, or nothing if that is outside the region. `pixels` starts at column
 * `left`, which is not right of the region's first, and reaches at least to its last. */
void pxf_target_write_row(const pxf_target *target, const pxf_row_format *format, int32_t y,
                          int32_t left, const uint8_t *pixels);

#endif
