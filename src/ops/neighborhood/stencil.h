/* A stencil lists the places of a window that a filter reads, each with a weight. They come patch
 * by patch, a patch being as much of the window as a thread block's tile has room for, and within a
 * patch row by row or column by column. Both devices add them up in that order. */
#ifndef PXF_OPS_NEIGHBORHOOD_STENCIL_H
#define PXF_OPS_NEIGHBORHOOD_STENCIL_H

#include "ops/neighborhood/window.h"

enum {
    PXF_PATCH_SIDE = 15,
    PXF_STENCIL_ROWS = 16, /* in a tile */
};

typedef struct pxf_stencil_patch {
    pxf_rect rect; /* in the window */
    int32_t first_tap, end_tap;
} pxf_stencil_patch;

typedef struct pxf_stencil_place {
    int16_t y, x; /* in the window */
} pxf_stencil_place;

/* The start of a task's parameters. Its data is the taps' weights, their places and the patches. */
typedef struct pxf_stencil {
    pxf_filter_window window;
    int32_t taps, patches;
    bool by_columns;
} pxf_stencil;

PXF_INLINE const float *pxf_stencil_weights(const pxf_task *task) {
    return (const float *)task->data;
}

PXF_INLINE const pxf_stencil_place *pxf_stencil_places(const pxf_task *task) {
    const int32_t taps = PXF_PARAMS_OF(task, const pxf_stencil)->taps;
    return (const pxf_stencil_place *)(pxf_stencil_weights(task) + taps);
}

PXF_INLINE const pxf_stencil_patch *pxf_stencil_patches(const pxf_task *task) {
    const int32_t taps = PXF_PARAMS_OF(task, const pxf_stencil)->taps;
    return (const pxf_stencil_patch *)(pxf_stencil_places(task) + taps);
}

#ifndef __cplusplus
#include "ops/build.h"
#include "ops/neighborhood/lines.h"

/* Whether the place is read, and with what weight. */
typedef bool pxf_stencil_rule(const void *context, int32_t y, int32_t x, float *weight);

/* Counts the taps and patches of `stencil`, whose window is set, and returns its data's size. */
size_t pxf_stencil_measure(pxf_stencil *stencil, pxf_stencil_rule *rule, const void *context);

void pxf_stencil_fill(const pxf_stencil *stencil, pxf_stencil_rule *rule, const void *context,
                      void *data);

/* Adds a task with the stencil's data, and `params`, which start with the stencil. */
pxf_status pxf_build_stencil(pxf_call *call, const pxf_routine *routine, pxf_stencil *params,
                             size_t params_size, pxf_stencil_rule *rule, const void *context);

/* For the CPU: calls `reduce` with a job that has a line for each tap. */
pxf_status pxf_filter_stencil(const pxf_task *task, pxf_line_step *reduce);
#endif

#endif
