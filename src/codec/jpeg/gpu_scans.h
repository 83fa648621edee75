/* The host's side of the GPU decoder, for files of several scans. */
#ifndef PXF_CODEC_JPEG_GPU_SCANS_H
#define PXF_CODEC_JPEG_GPU_SCANS_H

#include "codec/jpeg/gpu_decode.h"
#include "codec/jpeg/gpu_layers.h"
#include "codec/jpeg/scans.h"

/* One file's scans, in all but their addresses. Their numbers count within the file. */
typedef struct pxf_jpeg_scans {
    uint32_t job_count, stack_count, layer_count;
    pxf_jpeg_job jobs[PXF_JPEG_MAX_COMPONENTS];
    uint8_t components[PXF_JPEG_MAX_COMPONENTS][PXF_JPEG_MAX_COMPONENTS]; /* of each job's planes */
    pxf_jpeg_stack stacks[PXF_JPEG_MAX_COMPONENTS];
    pxf_jpeg_layer layers[];
} pxf_jpeg_scans;

/* For a whole file that pxf_jpeg_describe has described as `image`. `*route` is as that returns it.
 * If it is PXF_ROUTE_GPU, the caller frees `*scans`. Any thread may call it. */
pxf_status pxf_jpeg_describe_scans(const pxf_encoded *encoded, const pxf_jpeg_job *image,
                                   pxf_route *route, pxf_jpeg_scans **scans);

/* The device memory that decoding needs, apart from the file and its pixels. */
size_t pxf_jpeg_scans_bytes(const pxf_jpeg_scans *scans);

/* The same from the header alone, which is enough for the scans that encoders usually write. */
size_t pxf_jpeg_usual_scans_bytes(const pxf_encoded *encoded, const pxf_jpeg_job *image);

/* Whether one core would be done clearly sooner than a GPU that has nothing else to do. */
bool pxf_jpeg_is_quicker_on_cpu(const pxf_jpeg_scans *scans);

/* As pxf_jpeg_record, with the `scans` of each image. The longest should come first. */
pxf_status pxf_jpeg_record_scans(pxf_work *work, pxf_mirror images,
                                 const pxf_jpeg_scans *const *scans, size_t count,
                                 pxf_mirror *results);

#endif
