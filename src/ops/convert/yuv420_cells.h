#ifndef PXF_OPS_CONVERT_YUV420_CELLS_H
#define PXF_OPS_CONVERT_YUV420_CELLS_H

#include "ops/convert/yuv420.h"

/* For the CPU: cells of uint8 in packed strips. `step` is from one cell's chroma to the next. */
typedef struct pxf_cells {
    uint8_t *colors[2], *luma[2], *chroma[2];
    int64_t step;
    int32_t count, channels;
} pxf_cells;

/* Both return how many they did. */
int32_t pxf_convert_cells_avx512(pxf_yuv420 own, pxf_cells part);
int32_t pxf_convert_cells_avx2(pxf_yuv420 own, pxf_cells part);

#endif
