/* The layout of a file whose scan the GPU codes: its header, and where the runs go. */
#ifndef PXF_CODEC_JPEG_ENCODE_FILE_H
#define PXF_CODEC_JPEG_ENCODE_FILE_H

#include "codec/encoder.h"
#include "codec/jpeg/gpu_encode_job.h"

/* libjpeg-turbo's file of one pixel. Headers and tables are taken from it, so that they are the
 * CPU encoder's by construction. It starts as zeros, and its owner frees `file.data`. */
typedef struct pxf_jpeg_model {
    pxf_output file;
    uint8_t quantizers[PXF_JPEG_TABLE_PAIRS][PXF_JPEG_COEFFICIENTS]; /* in zigzag order */
    pxf_jpeg_code_lists lists;                                       /* the standard ones */
} pxf_jpeg_model;

pxf_status pxf_jpeg_model_make(const pxf_encode_options *options, int32_t channels,
                               pxf_jpeg_model *model);

/* All that comes before the scan. Returns false if memory is short. */
bool pxf_jpeg_write_header(const pxf_jpeg_model *model, const pxf_jpeg_code_lists *lists,
                           pxf_shape shape, pxf_output *output);

/* Places a scan's runs from `offset` on, and returns its end. Ones fill its last byte. */
size_t pxf_jpeg_place_runs(const pxf_jpeg_coded_run *coded, size_t count, size_t offset,
                           pxf_jpeg_placed_run *placed);

#endif
