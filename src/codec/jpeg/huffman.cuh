/* Reading Huffman codes from the stream. */
#ifndef PXF_CODEC_JPEG_HUFFMAN_CUH
#define PXF_CODEC_JPEG_HUFFMAN_CUH

#include "codec/jpeg/gpu_job.h"
#include "device/cuda/kernel.cuh"

enum {
    /* libjpeg-turbo reads a bit pattern that is no code as this many bits, and symbol 0. */
    INVALID_CODE_BITS = 17,
};

/* Whether a kernel before the one that finds `fault` has given the image up. */
PXF_DEVICE bool failed_before(const pxf_jpeg_result &result, uint32_t fault) {
    return result.faults & (fault - 1);
}

PXF_DEVICE void load_cell(const uint32_t *from, uint32_t (&words)[PXF_JPEG_CELL_WORDS]) {
    const uint4 low = ((const uint4 *)from)[0], high = ((const uint4 *)from)[1];
    words[0] = low.x, words[1] = low.y, words[2] = low.z, words[3] = low.w;
    words[4] = high.x, words[5] = high.y, words[6] = high.z, words[7] = high.w;
}

/* The stream has one cell more than it fills, for a boundary behind its last bit. */
PXF_DEVICE uint32_t cell_count(const pxf_jpeg_result &result) {
    return result.stream_bytes / PXF_JPEG_CELL_BYTES + 1;
}

/* symbol << 8 | code length, for the code at the top of `bits`, known to be over KNOWN_BITS long.
 */
template <int KNOWN_BITS>
PXF_DEVICE uint32_t search_code(const pxf_huffman_code &code, uint32_t bits) {
    uint32_t length = KNOWN_BITS + 1;
#pragma unroll
    for (int i = KNOWN_BITS; i < PXF_JPEG_MAX_CODE_BITS; i++)
        length += (bits >> 16) >= code.ends[i];
    if (length == INVALID_CODE_BITS)
        return length;
    const int32_t index = (int32_t)(bits >> (32 - length)) + code.to_symbol[length - 1];
    return (uint32_t)code.symbols[index] << 8 | length;
}

PXF_DEVICE uint32_t read_code(const pxf_huffman_table &table, uint32_t bits) {
    const uint32_t entry = table.lookup[bits >> (32 - PXF_JPEG_LOOKUP_BITS)];
    return __builtin_expect(entry != 0, 1) ? entry
                                           : search_code<PXF_JPEG_LOOKUP_BITS>(table.code, bits);
}

/* The 32 bits from `position` on. */
PXF_DEVICE uint32_t peek_bits(const uint32_t *words, uint32_t position) {
    return __funnelshift_l(__ldg(words + position / 32 + 1), __ldg(words + position / 32),
                           position);
}

/* The signed value in the top `size` bits of `bits`; 0 if `size` is. */
PXF_DEVICE int32_t read_value(uint32_t bits, uint32_t size) {
    const uint32_t negative = (uint32_t)((int32_t)~bits >> 31);
    const uint32_t magnitude = __funnelshift_l(bits ^ negative, 0, size);
    return (int32_t)((magnitude ^ negative) - negative);
}

/* A step passes over symbols without taking their values. It is 16 bits that are added to a cursor
 * of the same form: bits consumed, plus coefficients passed << 8, plus STEP_END_OF_BLOCK.
 *
 * An entry of pxf_jpeg_tables.steps holds two. The low half covers as many symbols of one block as
 * the lookup bits reveal. The high half covers the first alone, and serves when the long step would
 * reach the block's last coefficient. An entry of 0 means a longer code. */
enum {
    STEP_BITS_MASK = 0xff,
    STEP_COEFFICIENT = 1 << 8,
    STEP_BLOCK_FULL = PXF_JPEG_COEFFICIENTS * STEP_COEFFICIENT,
    STEP_END_OF_BLOCK = 2 * STEP_BLOCK_FULL,
};

PXF_DEVICE uint32_t step_of_code(uint32_t entry, bool is_dc) {
    const uint32_t symbol = entry >> 8, size = symbol & 15, bits = (entry & 0xff) + size;
    if (is_dc)
        return bits + STEP_COEFFICIENT;
    if (size == 0 && symbol != PXF_JPEG_ZERO_RUN)
        return bits + STEP_END_OF_BLOCK;
    return bits + ((symbol >> 4) + 1) * STEP_COEFFICIENT;
}

#endif
