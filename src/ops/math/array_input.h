/* Taking one sample of an operator's input as a pxf_array. Failures name the input. */
#ifndef PXF_OPS_MATH_ARRAY_INPUT_H
#define PXF_OPS_MATH_ARRAY_INPUT_H

#include "ops/batch_call.h"
#include "ops/math/array.h"

/* It has the input's declared number of dimensions, or is a single row with one less. An input that
 * was left out, or has no rows, gives the empty array. */
pxf_status pxf_array_input(const pxf_batch_call *call, size_t input, size_t place,
                           int32_t most_rows, pxf_array *array);

/* Likewise, with `columns` numbers along its last dimension. */
pxf_status pxf_table_input(const pxf_batch_call *call, size_t input, size_t place,
                           int32_t most_rows, int32_t columns, pxf_array *array);

/* Masks of shape (masks, height, width), from that or from one plane. A sample in HWC has a mask in
 * each channel. They must have the size that the sample has in input 0. */
pxf_status pxf_masks_input(const pxf_batch_call *call, size_t input, size_t place,
                           int32_t most_masks, pxf_array *array);

#endif
