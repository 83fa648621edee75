/* Finding all the scans of a JPEG that has several. */
#ifndef PXF_CODEC_JPEG_SCANS_H
#define PXF_CODEC_JPEG_SCANS_H

#include "codec/jpeg/header.h"

enum {
    /* Each takes memory and time for every block, however few bytes it has. */
    PXF_JPEG_MOST_LISTED_SCANS = 64,
};

typedef struct pxf_jpeg_scan_list {
    uint32_t count;
    pxf_jpeg_scan_header scans[PXF_JPEG_MOST_LISTED_SCANS];
} pxf_jpeg_scan_list;

/* For a whole file with a regular header. Returns PXF_ROUTE_GPU if its scans give every bit of
 * every coefficient once and in order, and the end marker follows. Otherwise libjpeg-turbo must
 * judge the file, and perhaps smooth it, and the route says why. */
pxf_route pxf_jpeg_list_scans(const uint8_t *data, size_t size, const pxf_jpeg_header *header,
                              pxf_jpeg_scan_list *list);

#endif
