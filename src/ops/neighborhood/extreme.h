/* The least or the greatest value under a stencil: erosion and dilation. */
#ifndef PXF_OPS_NEIGHBORHOOD_EXTREME_H
#define PXF_OPS_NEIGHBORHOOD_EXTREME_H

#include "ops/neighborhood/stencil.h"

typedef struct pxf_extreme {
    pxf_stencil stencil; /* of at least one tap */
    bool is_greatest;
} pxf_extreme;

#ifndef __cplusplus
/* Without a `rule`, the whole window counts. */
pxf_status pxf_build_extreme(pxf_call *call, pxf_filter_window window, bool is_greatest,
                             pxf_stencil_rule *rule, const void *context);
#endif

#endif
