/* The routines behind the colour operators. */
#ifndef PXF_OPS_COLOR_ROUTINES_H
#define PXF_OPS_COLOR_ROUTINES_H

#include "ops/routine.h"

/* Its parameters are a pxf_chain. */
extern const pxf_routine pxf_chain_routine;

pxf_status pxf_chain_run_on_cpu(const pxf_task *task);

#endif
