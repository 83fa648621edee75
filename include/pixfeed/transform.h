/* Transforms: operators that are planned, fused and run on whole batches. */
#ifndef PIXFEED_TRANSFORM_H
#define PIXFEED_TRANSFORM_H

#include <pixfeed/annotations.h>
#include <pixfeed/decode.h>
#include <pixfeed/ops.h>

typedef struct pxf_transform pxf_transform;

/* Checks the steps against the registry and copies them. With no steps it changes nothing. */
PXF_API pxf_status pxf_transform_create(const pxf_step *steps, size_t count,
                                        pxf_transform **transform);
PXF_API void pxf_transform_release(pxf_transform *transform);

#define PXF_MAX_VIEWS 32

/* How many batches the transform gives: 1, unless it has the operator `views`. Wherever a function
 * gives a transform's `output`, that points to room for this many. */
PXF_API size_t pxf_transform_views(const pxf_transform *transform);

typedef struct pxf_run_options {
    /* A random step's draws depend only on the seed, the epoch, the sample's number (first_sample
     * plus its place in the batch) and the step's number (first_random_step plus the count of
     * random steps before it, inner ones included). */
    uint64_t seed;
    uint64_t first_sample;
    uint32_t epoch;
    uint32_t first_random_step;
    pxf_stream stream; /* where pxf_transform_apply queues its GPU work */
    bool unfused;      /* run each step on its own; the bytes are the same */
    /* For pxf_transform_apply: NULL, or for each view a batch whose memory takes the result. It has
     * the result's shapes and dtype, and any strides, and does not overlap the input. */
    pxf_batch *const *out;
    /* NULL, or one for each sample. They are copied, and their results are in the report. */
    const pxf_annotations *annotations;
    /* NULL, or where a call that succeeds puts its report, for the caller to release. */
    pxf_report **report;
    uint64_t reserved[8];
} pxf_run_options;

/* Runs the transform on the device where `input` lives. On a GPU the work is queued on
 * options->stream, and the call does not wait for it. Failed samples stay failed. */
PXF_API pxf_status pxf_transform_apply(const pxf_transform *transform, pxf_batch *input,
                                       const pxf_run_options *options, pxf_batch **output);

/* Runs an operator that declares `inputs` (ops.h) on batches that live on one device, as
 * pxf_transform_apply would. An input with one sample serves every sample. `outputs` has room for
 * all that the operator names, and those that it does not make are set to NULL. An operator whose
 * result's size depends on the values, such as nms, waits for the GPU. */
PXF_API pxf_status pxf_op_run(const pxf_step *step, pxf_batch *const *inputs, size_t input_count,
                              const pxf_run_options *options, pxf_batch **outputs);

/* Decodes the sources, only as far as the transform needs, and runs it. The batch is complete on
 * return, for every stream. */
PXF_API pxf_status pxf_transform_decode(const pxf_transform *transform, const pxf_source *sources,
                                        size_t count, const pxf_decode_options *decode,
                                        const pxf_run_options *options, pxf_batch **output);

/* Runs the transform on options->annotations alone, as if on images of their height and width, and
 * gives options->report. That has only the draws of the steps that move annotations. */
PXF_API pxf_status pxf_transform_annotations(const pxf_transform *transform, size_t count,
                                             const pxf_run_options *options);

typedef struct pxf_mask_options {
    const size_t *samples; /* for each mask, its sample in the report; by default, one each */
    pxf_stream stream;     /* where the GPU work is queued */
    uint64_t reserved[6];
} pxf_mask_options;

/* Takes masks through the geometric steps that the report's samples took, on the device where the
 * masks live, as pxf_transform_apply would. A mask has any dtype and its image's original size. It
 * is HW, or a stack of those, such as CHW. A stack with a plane for each box loses the planes of
 * the boxes that are dropped. The mask of a sample that failed fails. */
PXF_API pxf_status pxf_transform_masks(const pxf_report *report, pxf_batch *masks,
                                       const pxf_mask_options *options, pxf_batch **output);

/* Writes the plan that pxf_transform_decode would run, for people to read. Like snprintf, it writes
 * at most `capacity` bytes, terminated, and sets `length` (which may be NULL) to the whole
 * text's. */
PXF_API pxf_status pxf_transform_explain(const pxf_transform *transform,
                                         const pxf_decode_options *decode, char *text,
                                         size_t capacity, size_t *length);

#endif
