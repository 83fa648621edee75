/* A weighted sum over a stencil, in float32. */
#ifndef PXF_OPS_NEIGHBORHOOD_CONVOLVE_H
#define PXF_OPS_NEIGHBORHOOD_CONVOLVE_H

#include "ops/neighborhood/stencil.h"

typedef struct pxf_convolution {
    pxf_stencil stencil;
    float delta; /* which the sum starts from */
} pxf_convolution;

#endif
