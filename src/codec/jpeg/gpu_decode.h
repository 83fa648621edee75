/* The host's side of the GPU decoder: describing images to the kernels, and launching those. */
#ifndef PXF_CODEC_JPEG_GPU_DECODE_H
#define PXF_CODEC_JPEG_GPU_DECODE_H

#include "codec/codec.h"
#include "codec/jpeg/gpu_job.h"
#include "device/work.h"

/* Describes an image in all but its addresses. Returns PXF_ROUTE_GPU, or the reason why the image
 * must go to the CPU. Any thread may call it. A file of several scans also needs gpu_scans.h. */
pxf_route pxf_jpeg_describe(const pxf_encoded *encoded, const pxf_target *target,
                            pxf_jpeg_job *job);

/* The device memory that decoding the job needs, apart from its file and its pixels. */
size_t pxf_jpeg_device_bytes(const pxf_jpeg_job *job);

/* With subsampled chroma, a walk takes several times as long to find its place in the MCU. */
static inline bool pxf_jpeg_settles_slowly(const pxf_jpeg_job *job) {
    return job->pair_period > PXF_JPEG_COLORS;
}

/* Records the decoding of `count` jobs, whose `stream.file` and `target.pixels` are set, staged at
 * `jobs`. The kernels fill `*results`, a pxf_jpeg_result for each job, which the caller downloads.
 */
pxf_status pxf_jpeg_record(pxf_work *work, pxf_mirror jobs, size_t count, pxf_mirror *results);

/* Makes the job read the whole image from planes of red, green and blue that another decoder
 * fills, from `memory` on. Returns their size. A row is blocks.width blocks long. */
size_t pxf_jpeg_use_planes(pxf_jpeg_job *job, const pxf_image_info *info, uint8_t *memory);

/* Like pxf_jpeg_record, for such jobs: it only crops, turns and converts. */
pxf_status pxf_jpeg_record_planes(pxf_work *work, pxf_mirror jobs, size_t count,
                                  pxf_mirror *results);

/* PXF_ROUTE_GPU if the pixels are right, or else the reason why the CPU must decode the image. */
pxf_route pxf_jpeg_route_of(const pxf_jpeg_result *result);

#endif
