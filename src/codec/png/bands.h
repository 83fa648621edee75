/* Undoing the filters of many rows at once. */
#ifndef PXF_CODEC_PNG_BANDS_H
#define PXF_CODEC_PNG_BANDS_H

#include "base/portable.h"

enum {
    PXF_PNG_BAND_ROWS = 32,
    /* Bytes that may be read behind the last line and the row above, and written on either side of
     * each row. It covers a pixel of 8 bytes for each row, and a tile. */
    PXF_PNG_BAND_MARGIN = 8 * PXF_PNG_BAND_ROWS + 32,
};

typedef struct pxf_png_band {
    const uint8_t *lines; /* each starts with its filter, which is a known one */
    size_t line_pitch;
    const uint8_t *above;
    uint8_t *rows; /* there is room for a full band */
    size_t row_pitch;
    int32_t height;
    size_t count; /* of bytes in a row */
    size_t pixel_bytes;
} pxf_png_band;

/* Returns false, with nothing done, where one row after another would be faster. */
bool pxf_png_unfilter_band(const pxf_png_band *band);

#endif
