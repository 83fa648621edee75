/* Checking one sample of an input, and viewing it as a job does. A failure names the input. */
#ifndef PXF_OPS_ANALYSIS_INPUTS_H
#define PXF_OPS_ANALYSIS_INPUTS_H

#include "ops/analysis/job.h"
#include "ops/batch_call.h"

enum {
    PXF_MAX_TABLE_ROWS = 1 << 24,
};

/* N x C, or N x 1 x C as OpenCV keeps points. An empty list is a table with no rows or columns. */
pxf_status pxf_input_rows(const pxf_batch_call *call, size_t input, size_t place,
                          int32_t max_columns, pxf_rows *rows);

/* Rows of (x, y), or keypoints, which start with those. */
pxf_status pxf_input_points(const pxf_batch_call *call, size_t input, size_t place,
                            pxf_rows *points);

/* An image, or with a dimension D or F, a stack of them. */
pxf_status pxf_input_slices(const pxf_batch_call *call, size_t input, size_t place,
                            pxf_slices *slices);

pxf_status pxf_input_image(const pxf_batch_call *call, size_t input, size_t place,
                           pxf_image *image);

/* Input 1, which has one channel and the size of input 0. If there is none, `mask` is left alone.
 */
pxf_status pxf_input_mask(const pxf_batch_call *call, size_t place, pxf_slices *mask);

#endif
