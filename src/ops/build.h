/* Building a sample's program. An operator draws its parameters and calls these functions, or
 * other operators' building blocks. They fuse as they go, never changing a byte: crops, flips, one
 * resize and a run of pointwise steps on 8-bit data wait, and become one pass over the pixels. */
#ifndef PXF_OPS_BUILD_H
#define PXF_OPS_BUILD_H

#include "base/random.h"
#include "ops/draws.h"
#include "ops/program.h"
#include "ops/tables.h"

struct pxf_marks;
struct pxf_node;

/* One argument's checked value for one sample. A choice is its index. */
typedef struct pxf_value {
    int32_t count;         /* 0 if it is absent (op.h), or an empty list */
    const double *numbers; /* even then, the first is there, and is 0 */
} pxf_value;

/* In a graph: values[id][place] is what a node gives a sample, for the nodes that are arguments. */
typedef const pxf_value *const *pxf_node_values;

static inline int32_t pxf_int(const pxf_value *value) {
    return (int32_t)value->numbers[0];
}

/* What each 8-bit level of each channel becomes. */
typedef struct pxf_level_map {
    uint8_t to[PXF_MAX_CHANNELS][PXF_TABLE_LEVELS];
} pxf_level_map;

/* The image as the steps so far leave it. A copy can go its own way. Operators read `shape` and
 * `format`, and leave the rest to the functions below. */
typedef struct pxf_picture {
    pxf_shape shape;
    pxf_format format;
    int32_t source;
    pxf_format source_format;
    /* The pass that is waiting, in its order. */
    bool has_geometry, is_flipped, is_resized;
    pxf_mapping mapping;
    const pxf_level_map *levels;
    pxf_shared_table *table;
    const struct pxf_marks *marks; /* its boxes and keypoints; NULL if nothing follows it */
} pxf_picture;

/* Which bytes of a mask's elements the picture's channels, of uint8, are. */
typedef struct pxf_mask_part {
    pxf_dtype dtype; /* the mask's own */
    int32_t first_byte;
} pxf_mask_part;

/* What all of one sample's calls share. */
typedef struct pxf_builder {
    pxf_program *program;
    pxf_tables *tables;
    bool fuses;
    size_t place; /* in its batch */
    uint64_t random_key;
    uint32_t first_random_step;
    pxf_node_values values;        /* NULL outside a graph, and while a plan is tried out */
    pxf_draws *draws;              /* NULL unless they were asked for */
    const pxf_mask_part *mask;     /* NULL for an image */
    const struct pxf_marks *marks; /* the input's, or NULL */
    /* Optional: called in place of pxf_build_result. */
    pxf_status (*finish)(struct pxf_builder *builder, pxf_picture *picture, size_t view);
    void *finisher;
    /* Optional: told of each step once it is built, for explaining. */
    void (*observe)(void *observer, const struct pxf_node *node, const pxf_picture *picture);
    void *observer;
} pxf_builder;

/* One operator's call for one sample. */
typedef struct pxf_call {
    const pxf_value *args; /* in the order of their declaration */
    pxf_random random;
    pxf_picture *picture;
    pxf_format format; /* the result's, by the operator's `format` rule */
    const struct pxf_node *node;
    pxf_builder *builder;
    bool varies; /* its parameters differ from sample to sample */
} pxf_call;

/* For what a step cannot do with an image of this size. That costs the sample, and not the call. */
#define pxf_fail_size(...) pxf_fail(PXF_ERROR_UNSUPPORTED, __VA_ARGS__)

pxf_picture pxf_picture_of_input(pxf_shape shape, pxf_format format);

/* Whether a pass is waiting. */
bool pxf_picture_is_pending(const pxf_picture *picture);

/* The rectangle may reach outside the image, where it shows zeros. */
pxf_status pxf_build_crop(pxf_call *call, pxf_rect rect);
pxf_status pxf_build_flip(pxf_call *call, int axis);
pxf_status pxf_build_resize(pxf_call *call, int32_t height, int32_t width, pxf_filter filter,
                            bool vertical_first);

/* For the resize that was just built, which is otherwise rounded as Pillow does. */
void pxf_build_rounding(pxf_call *call, pxf_rounding rounding);

/* For a picture of uint8, in the channels that it has. */
pxf_status pxf_build_levels(pxf_call *call, const pxf_level_map *levels);

/* For a routine whose every value depends only on that value, its channel and `params`, which are
 * PXF_TASK_PARAMS numbers. The result has call->format. */
pxf_status pxf_build_pointwise(pxf_call *call, const pxf_routine *routine, const float *params);

/* Adds a task that makes an image of `shape` and call->format from the picture, and makes that the
 * picture. The caller sets its parameters and work_size, before building anything else. */
pxf_status pxf_build_task(pxf_call *call, const pxf_routine *routine, pxf_shape shape,
                          pxf_instruction **instruction);

/* Likewise, with a second input. */
pxf_status pxf_build_task_with(pxf_call *call, const pxf_routine *routine, pxf_shape shape,
                               pxf_picture *other, pxf_instruction **instruction);

/* Gives the latest task `size` bytes of constants, for the caller to fill. */
pxf_status pxf_build_data(pxf_call *call, size_t size, void **data);

/* Runs the waiting pass now, so that copies of the picture do not each repeat it. */
pxf_status pxf_build_settle(pxf_builder *builder, pxf_picture *picture);

/* Makes the picture result number `view`. */
pxf_status pxf_build_result(pxf_builder *builder, pxf_picture *picture, size_t view);

/* Drawn parameters. A random operator records what it drew, under the names that torchvision's
 * make_params has, as in PXF_RECORD(call, "translate", x, y); "applied" is 1 or 0 for a step with a
 * probability. Unless the caller asked for them, nothing is evaluated. `name` is never freed. */
#define PXF_RECORD(call, name, ...)                                                                \
    ((call)->builder->draws                                                                        \
         ? pxf_record_numbers((call), (name), (const double[]){__VA_ARGS__},                       \
                              sizeof((const double[]){__VA_ARGS__}) / sizeof(double))              \
         : (void)0)

void pxf_record_numbers(pxf_call *call, const char *name, const double *numbers, size_t count);

static inline void pxf_record_rect(pxf_call *call, pxf_rect rect) {
    PXF_RECORD(call, "top", rect.top);
    PXF_RECORD(call, "left", rect.left);
    PXF_RECORD(call, "height", rect.height);
    PXF_RECORD(call, "width", rect.width);
}

/* Boxes and keypoints. pxf_build_crop, _flip and _resize move them. An operator that moves pixels
 * with a task of its own also calls one of these, before or after adding the task; they return at
 * once if there is nothing to move. Coordinates are continuous: the image spans (0, 0) to (width,
 * height). `height` and `width` are the new image's. */

/* (x, y) goes to (m[0] x + m[1] y + m[2], m[3] x + m[4] y + m[5]) / (m[6] x + m[7] y + m[8]), so an
 * affine mapping ends in 0, 0, 1. A box becomes the one around its corners. */
pxf_status pxf_marks_warp(pxf_call *call, const double forward[9], int32_t height, int32_t width);

/* The same, given the mapping from the new image to the old one, as Pillow's transform takes it. */
pxf_status pxf_marks_warp_back(pxf_call *call, const double backward[9], int32_t height,
                               int32_t width);

/* As pxf_marks_warp, for a matrix in OpenCV's coordinates, where whole numbers are the centres of
 * pixels. A keypoint names a pixel, so it goes through the matrix as it is. */
pxf_status pxf_marks_warp_centers(pxf_call *call, const double forward[9], int32_t height,
                                  int32_t width);

/* For padding too, with a rectangle that reaches outside the image. */
pxf_status pxf_marks_crop(pxf_call *call, pxf_rect rect);
pxf_status pxf_marks_resize(pxf_call *call, int32_t height, int32_t width);

/* For a field under which the new pixel (y, x) shows the old one at (y + offset[PXF_Y], x +
 * offset[PXF_X]), in pixels. `at` is called only during this call: for each keypoint and corner. */
typedef void pxf_displacement(void *context, int32_t y, int32_t x, double offset[2]);
pxf_status pxf_marks_displace(pxf_call *call, pxf_displacement *at, void *context);

/* Masks. A mask's program is built from the same steps and draws as its image's, but with only the
 * operators that are declared `geometric` (op.h) or have inner steps. So such an operator's draws
 * must not depend on the picture's channels or dtype. A mask is a picture of uint8 with 1 to 4
 * channels whose values may only be moved. Most operators need not ask, because for a mask:
 * - pxf_build_resize takes the nearest pixel, whatever the filter;
 * - an argument named "interpolation" has the choice "nearest";
 * - an argument named "fill" or "border_value" has a number for each channel, or one for all. They
 *   are 0, or come from the argument that PXF_MASK_FILL_ARG (op.h) declares. */
static inline bool pxf_is_mask(const pxf_call *call) {
    return call->builder->mask;
}

#endif
