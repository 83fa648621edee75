/* How a walk passes over the symbols of an AC layer.
 *
 * A symbol passes over "open" coefficients: those of the band that earlier layers left at zero. In
 * a first layer that is all of them. A "move" is the symbol's own bits, and its advance. */
#ifndef PXF_CODEC_JPEG_MOVES_CUH
#define PXF_CODEC_JPEG_MOVES_CUH

#include "codec/jpeg/gpu_layers.h"
#include "codec/jpeg/huffman.cuh"

/* An advance up to LONGEST_ADVANCE is a number of open coefficients, and any more than that is a
 * number of blocks that end. An advance of 0 is no move. */
enum {
    LONGEST_ADVANCE = 16,
    LONGEST_LISTED = LONGEST_ADVANCE + PXF_WARP,
    VALUE_BITS = 15, /* a longer one would wrap, perhaps to zero */
};

struct move {
    uint32_t advance, bits;
    bool gives_value; /* to the last coefficient that it passes */
};

/* `entry` is that of the code at the top of `bits`. */
PXF_DEVICE move move_of(const pxf_jpeg_layer &layer, uint32_t entry, uint32_t bits) {
    const uint32_t length = entry & 0xff, size = (entry >> 8) & 15, run = entry >> 12;
    if (length == INVALID_CODE_BITS || size > (layer.refines ? 1U : VALUE_BITS - layer.low_bit))
        return {0, 0, false};
    if (size || entry >> 8 == PXF_JPEG_ZERO_RUN)
        return {run + 1, length + size, size != 0};
    return {LONGEST_ADVANCE + __funnelshift_l(bits << length, 1, run), length + run, false};
}

/* advance << 8 | bits, or 0 if the look-up bits do not tell. A listed move gives a value if its
 * advance is under LONGEST_ADVANCE. */
PXF_DEVICE uint16_t listed_move(const pxf_jpeg_layer &layer, uint32_t entry, uint32_t index) {
    const move own = move_of(layer, entry, index << (32 - PXF_JPEG_LOOKUP_BITS));
    const bool is_listed = own.advance <= LONGEST_ADVANCE
                               ? own.gives_value == (own.advance < LONGEST_ADVANCE)
                               : own.bits <= PXF_JPEG_LOOKUP_BITS && own.advance <= LONGEST_LISTED;
    return (uint16_t)(entry && is_listed ? own.advance << 8 | own.bits : 0);
}

PXF_DEVICE uint32_t count_of(uint64_t set) {
    return __popc((uint32_t)set) + __popc((uint32_t)(set >> 32));
}

/* A bit for each coefficient of the layer's band, by zigzag index. */
PXF_DEVICE uint64_t band_of(const pxf_jpeg_layer &layer) {
    return (~UINT64_C(0) << layer.first) &
           (~UINT64_C(0) >> (PXF_JPEG_COEFFICIENTS - 1 - layer.last));
}

#endif
