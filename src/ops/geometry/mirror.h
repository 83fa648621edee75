/* Rows with their pixels in reverse order, on the CPU. */
#ifndef PXF_OPS_GEOMETRY_MIRROR_H
#define PXF_OPS_GEOMETRY_MIRROR_H

#include "device/image.h"

/* A pixel is `stride_x` bytes, in both images: all its channels, or one of a plane. */
void pxf_mirror_rows(pxf_image in, pxf_image out);

#endif
