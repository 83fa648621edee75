/* Reading a JPEG's markers up to its first scan. */
#ifndef PXF_CODEC_JPEG_HEADER_H
#define PXF_CODEC_JPEG_HEADER_H

#include "codec/jpeg/format.h"

#include <pixfeed/decode.h>

typedef struct pxf_jpeg_component {
    int32_t id;
    int32_t h, v; /* sampling factors */
    int32_t quantizer_slot;
} pxf_jpeg_component;

/* A component in a scan. Tables are given as offsets into the file, where the kernels read them. */
typedef struct pxf_jpeg_member {
    uint32_t component;      /* its place in the frame */
    uint32_t quantizers;     /* 64 values in zigzag order */
    int32_t quantizer_bytes; /* 1, or 2 for big-endian values */
    uint32_t dc_table;       /* 16 counts, then the symbols; 0 if the scan uses none */
    uint32_t ac_table;
} pxf_jpeg_member;

/* It has no padding, so it can be compared as bytes. */
typedef struct pxf_jpeg_scan_header {
    uint32_t start, end;       /* of its entropy-coded data, with the marker that ends that */
    uint32_t restart_interval; /* in MCUs; 0 for none */
    uint32_t first, last;      /* its band of coefficients, in zigzag order */
    uint32_t low_bit;          /* the lowest that it gives of them */
    uint32_t refines;          /* whether that is the only one, as earlier scans gave the rest */
    uint32_t count;
    pxf_jpeg_member members[PXF_JPEG_MAX_COMPONENTS];
} pxf_jpeg_scan_header;

typedef struct pxf_jpeg_header {
    uint32_t scan; /* the offset of the first scan's entropy-coded data */
    bool has_multiple_scans, is_progressive, is_lossless;
    /* It has Huffman codes and 1, 3 or 4 components in whole ratios, and libjpeg-turbo would accept
     * every marker up to the first scan. The fields below are valid only then. */
    bool is_regular;
    bool is_direct; /* the planes are RGB or CMYK, not YCbCr or YCCK */
    int32_t max_h, max_v;
    uint32_t component_count;
    pxf_jpeg_component components[PXF_JPEG_MAX_COMPONENTS];
    pxf_jpeg_scan_header first_scan; /* without its `end` */
} pxf_jpeg_header;

/* Lenient: what is odd only clears `is_regular`, and is left for libjpeg-turbo to judge. */
pxf_status pxf_jpeg_read_header(const uint8_t *data, size_t size, pxf_image_info *info,
                                pxf_jpeg_header *header);

/* The length of the Huffman table at `table`: its counts and its symbols. */
size_t pxf_jpeg_huffman_size(const uint8_t *table);

#endif
