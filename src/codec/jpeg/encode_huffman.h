/* Huffman tables as an encoder needs them. */
#ifndef PXF_CODEC_JPEG_ENCODE_HUFFMAN_H
#define PXF_CODEC_JPEG_ENCODE_HUFFMAN_H

#include "base/portable.h"
#include "codec/jpeg/format.h"

enum {
    PXF_JPEG_TABLE_PAIRS = 2, /* luma's and chroma's */
    PXF_JPEG_FIRST_DC_SYMBOL = PXF_JPEG_MAX_SYMBOLS,
    PXF_JPEG_PAIR_SYMBOLS = PXF_JPEG_FIRST_DC_SYMBOL + 16,
    PXF_JPEG_CODE_LENGTH_BITS = 5,
};

/* A number for each AC symbol and then each DC symbol: how often it occurs, or its code. A code has
 * room after it for the symbol's value, and below that the length of both. */
typedef struct pxf_jpeg_by_symbol {
    uint32_t of[PXF_JPEG_TABLE_PAIRS][PXF_JPEG_PAIR_SYMBOLS];
} pxf_jpeg_by_symbol;

/* As in a DHT segment. */
typedef struct pxf_jpeg_code_list {
    uint8_t codes_of_length[PXF_JPEG_MAX_CODE_BITS];
    uint8_t symbols[PXF_JPEG_MAX_SYMBOLS];
} pxf_jpeg_code_list;

typedef struct pxf_jpeg_code_lists {
    pxf_jpeg_code_list dc[PXF_JPEG_TABLE_PAIRS], ac[PXF_JPEG_TABLE_PAIRS];
} pxf_jpeg_code_lists;

#ifndef __cplusplus
/* The tables that libjpeg-turbo makes for these counts. */
void pxf_jpeg_fit_lists(const pxf_jpeg_by_symbol *counts, pxf_jpeg_code_lists *lists);

void pxf_jpeg_assign_codes(const pxf_jpeg_code_lists *lists, pxf_jpeg_by_symbol *codes);
#endif

#endif
