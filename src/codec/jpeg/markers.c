#include "codec/jpeg/markers.h"

enum {
    STRIDE = 64,
    PREFETCHED_BYTES = 2048, /* a staged file is in no cache, and the hardware stops at each page */
};

static bool is_marker(const uint8_t *at) {
    return (at[0] == 0xff) & (at[1] != 0xff) & (at[1] != 0);
}

/* Entropy-coded data has a 0xff every hundred bytes or so, too often to stop at each. */
static bool has_marker(const uint8_t *at) {
    uint8_t found = 0;
    for (int i = 0; i < STRIDE; i++)
        found |= (uint8_t)-is_marker(at + i);
    return found;
}

const uint8_t *pxf_jpeg_find_marker(const uint8_t *at, const uint8_t *end) {
    if (end - at >= PXF_JPEG_MARKER_BYTES && is_marker(at))
        return at;
    for (; end - at > STRIDE && !has_marker(at); at += STRIDE)
        __builtin_prefetch(end - at > PREFETCHED_BYTES ? at + PREFETCHED_BYTES : at);
    for (; end - at >= PXF_JPEG_MARKER_BYTES; at++)
        if (is_marker(at))
            return at;
    return NULL;
}
