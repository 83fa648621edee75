/* The routines that copy an image's channels to images of their own, and back. */
#ifndef PXF_OPS_ARRANGE_CHANNELS_H
#define PXF_OPS_ARRANGE_CHANNELS_H

#include "ops/task.h"

enum {
    PXF_CHANNEL_THREADS = 256,
    PXF_CHANNEL_BLOCK_BYTES = 16 * PXF_CHANNEL_THREADS, /* of each channel, for a thread block */
};

/* One channel on its own. */
typedef struct pxf_plane {
    uint8_t *data;
    int64_t stride_y, stride_x;
} pxf_plane;

/* A task's parameters. Its `in` is the image with all the channels, whichever way they go. */
typedef struct pxf_planes {
    pxf_plane of[PXF_MAX_CHANNELS];
    /* Each plane's rows are dense, and so are the image's, with its channels interleaved. Then the
     * image may be a single long row. */
    bool is_dense;
    bool adds_alpha; /* likewise, but the first three planes are one interleaved image */
} pxf_planes;

PXF_INLINE uint8_t *pxf_plane_at(const pxf_plane *plane, int32_t y, int32_t x) {
    return plane->data + y * plane->stride_y + x * plane->stride_x;
}

#ifndef __cplusplus
#include "ops/routine.h"

extern const pxf_routine pxf_split_routine, pxf_merge_routine;

/* Sets is_dense and adds_alpha, and joins the rows if they follow on from each other everywhere. */
void pxf_planes_settle(pxf_task *task);
#endif

#endif
