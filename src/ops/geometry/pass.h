/* The pass: crop, resize, flip, table look-up and change of layout in one go over the pixels.
 * A task's `data` is NULL or, for uint8 input, a pxf_table of what to store for each level. */
#ifndef PXF_OPS_GEOMETRY_PASS_H
#define PXF_OPS_GEOMETRY_PASS_H

#include "ops/routine.h"

/* For input of `dtype`. A task's mapping has been narrowed to its input. */
const pxf_routine *pxf_pass_routine(pxf_dtype dtype, const pxf_mapping *mapping);

/* Its work memory holds the taps. */
size_t pxf_pass_work_size(const pxf_mapping *mapping);

pxf_status pxf_pass_run_on_cpu(const pxf_task *task);

/* For a task that only moves integers and pads them. Returns false, having done nothing, for
 * others.
 */
bool pxf_move_within_zeros(const pxf_task *task);

/* For dtypes other than uint8, and for PXF_ROUND_ONCE. It uses up the taps. Returns false, having
 * done nothing, for a task that it leaves out. */
bool pxf_pass_run_separably(const pxf_task *task);

#endif
