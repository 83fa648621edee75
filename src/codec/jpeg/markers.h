/* Walking a JPEG's segments, as libjpeg-turbo finds them. */
#ifndef PXF_CODEC_JPEG_MARKERS_H
#define PXF_CODEC_JPEG_MARKERS_H

#include "base/portable.h"
#include "codec/jpeg/format.h"

#include <string.h>

typedef struct pxf_jpeg_segment {
    const uint8_t *bytes; /* after the length */
    size_t size;
} pxf_jpeg_segment;

static inline bool pxf_jpeg_marker_has_length(int marker) {
    return marker >= PXF_JPEG_SOF0 && (marker < PXF_JPEG_RST0 || marker > PXF_JPEG_EOI);
}

static inline bool pxf_jpeg_is_restart(int marker) {
    return marker >= PXF_JPEG_RST0 && marker < PXF_JPEG_RST0 + PXF_JPEG_RESTART_MARKERS;
}

/* The next marker's two bytes, or NULL. Fill bytes, stray bytes and entropy-coded data are passed
 * over. */
const uint8_t *pxf_jpeg_find_marker(const uint8_t *at, const uint8_t *end);

/* Takes the next segment off `rest`, and returns its marker, or 0 if there is no whole one. */
static inline int pxf_jpeg_next_segment(pxf_jpeg_segment *rest, pxf_jpeg_segment *body) {
    const uint8_t *end = rest->bytes + rest->size, *at = pxf_jpeg_find_marker(rest->bytes, end);
    if (!at || end - at < 4)
        return 0;
    const int marker = at[1];
    at += 2;
    *body = (pxf_jpeg_segment){at, 0};
    if (pxf_jpeg_marker_has_length(marker)) {
        const ptrdiff_t length = PXF_MAX(at[0] << 8 | at[1], 2);
        if (length > end - at)
            return 0;
        *body = (pxf_jpeg_segment){at + 2, (size_t)length - 2};
        at += length;
    }
    *rest = (pxf_jpeg_segment){at, (size_t)(end - at)};
    return marker;
}

static inline pxf_jpeg_segment pxf_jpeg_skip(pxf_jpeg_segment body, size_t count) {
    return (pxf_jpeg_segment){body.bytes + count, body.size - count};
}

static inline bool pxf_jpeg_segment_starts_with(pxf_jpeg_segment body, const char *prefix,
                                                size_t length) {
    return body.size >= length && memcmp(body.bytes, prefix, length) == 0;
}

#endif
