/* Writing baseline JPEG on a GPU, to the bytes that libjpeg-turbo writes. */
#ifndef PXF_CODEC_JPEG_GPU_ENCODE_H
#define PXF_CODEC_JPEG_GPU_ENCODE_H

#include "codec/encoded_file.h"

/* The images are on a GPU, and they and the options are as in pxf_encode_job, but not progressive.
 * Fills a file for each, which the caller clears even after a failure. Rests may still be on their
 * way, but the images are no longer needed. */
pxf_status pxf_jpeg_encode_on_gpu(const pxf_batch *images, const pxf_encode_options *options,
                                  pxf_encoded_file *files);

#endif
