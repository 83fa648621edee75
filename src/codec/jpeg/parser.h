/* Keeping track of what a JPEG's segments define, as they go by. */
#ifndef PXF_CODEC_JPEG_PARSER_H
#define PXF_CODEC_JPEG_PARSER_H

#include "codec/jpeg/header.h"
#include "codec/jpeg/markers.h"

#define PXF_JPEG_EXIF_PREFIX "Exif\0"

/* Start with {.file = ...}. */
typedef struct pxf_jpeg_parser {
    const uint8_t *file;
    bool odd; /* a segment was not what the kernels expect; libjpeg-turbo must judge it */
    int frame_marker;
    pxf_jpeg_segment frame, exif, xmp;
    bool has_more_exif;
    bool has_jfif, has_adobe;
    uint8_t adobe_transform;
    uint32_t restart_interval;
    /* Offsets of the latest table in each slot; 0 for none. */
    uint32_t huffman[2][PXF_JPEG_TABLE_SLOTS];
    uint32_t quantizers[PXF_JPEG_TABLE_SLOTS];
    int32_t quantizer_bytes[PXF_JPEG_TABLE_SLOTS];
} pxf_jpeg_parser;

bool pxf_jpeg_is_exif(int marker, pxf_jpeg_segment body);

/* For any marker but a scan's. */
void pxf_jpeg_read_segment(pxf_jpeg_parser *state, int marker, pxf_jpeg_segment body);

/* Reads segments up to the first scan's header. */
pxf_status pxf_jpeg_find_first_scan(pxf_jpeg_parser *state, size_t size, pxf_jpeg_segment *scan);

/* Reads a scan's header, in all but its `end`. Returns whether it and all before it are regular. */
bool pxf_jpeg_read_scan(const pxf_jpeg_parser *state, const pxf_jpeg_header *header,
                        pxf_jpeg_segment body, pxf_jpeg_scan_header *scan);

#endif
