/* The arithmetic is torchvision's, which clamps boxes after a crop or a warp but not after a flip
 * or a resize, and never clamps keypoints. */
#include "ops/marks.h"

#include <math.h>

pxf_status pxf_marks_copy(pxf_program *program, const pxf_annotations *from, const size_t *kept,
                          pxf_marks **marks) {
    const size_t boxes = from->box_count, points = from->keypoint_count;
    const size_t box_bytes = 4 * sizeof(float) * boxes, point_bytes = 2 * sizeof(float) * points;
    void *memory = NULL;
    PXF_TRY(pxf_program_allocate(
        program, sizeof **marks + boxes * sizeof *kept + box_bytes + point_bytes, &memory));
    pxf_marks *copy = *marks = memory;
    copy->now = *from;
    copy->kept = (size_t *)(copy + 1);
    copy->now.boxes = copy->boxes = (float *)(copy->kept + boxes);
    copy->now.keypoints = copy->keypoints = copy->boxes + 4 * boxes;
    for (size_t i = 0; i < boxes; i++)
        copy->kept[i] = kept ? kept[i] : i;
    if (boxes)
        memcpy(copy->boxes, from->boxes, box_bytes);
    if (points)
        memcpy(copy->keypoints, from->keypoints, point_bytes);
    return PXF_OK;
}

pxf_status pxf_marks_edit(pxf_call *call, pxf_marks **marks) {
    const pxf_marks *old = call->picture->marks;
    PXF_TRY(pxf_marks_copy(call->builder->program, &old->now, old->kept, marks));
    call->picture->marks = *marks;
    return PXF_OK;
}

static void drop_fractions(float *numbers, size_t count, bool are_integers) {
    for (size_t i = 0; are_integers && i < count; i++)
        numbers[i] = truncf(numbers[i]);
}

pxf_corners pxf_marks_box(const pxf_marks *marks, size_t index) {
    const float *box = marks->boxes + 4 * index;
    if (marks->now.box_format == PXF_BOX_XYXY)
        return (pxf_corners){box[0], box[1], box[2], box[3]};
    const bool is_centered = marks->now.box_format == PXF_BOX_CXCYWH;
    const float left = is_centered ? box[0] - box[2] / 2 : box[0];
    const float top = is_centered ? box[1] - box[3] / 2 : box[1];
    return (pxf_corners){left, top, left + box[2], top + box[3]};
}

void pxf_marks_set_box(pxf_marks *marks, size_t index, pxf_corners box) {
    float *to = marks->boxes + 4 * index;
    const pxf_box_format format = marks->now.box_format;
    to[2] = format == PXF_BOX_XYXY ? box.right : box.right - box.left;
    to[3] = format == PXF_BOX_XYXY ? box.bottom : box.bottom - box.top;
    to[0] = format == PXF_BOX_CXCYWH ? box.left + to[2] / 2 : box.left;
    to[1] = format == PXF_BOX_CXCYWH ? box.top + to[3] / 2 : box.top;
    drop_fractions(to, 4, marks->now.integer_boxes);
}

static float clamped(float value, int32_t most) {
    return value < 0 ? 0 : value > (float)most ? (float)most : value;
}

static pxf_corners clamped_box(const pxf_annotations *canvas, pxf_corners box) {
    return (pxf_corners){clamped(box.left, canvas->width), clamped(box.top, canvas->height),
                         clamped(box.right, canvas->width), clamped(box.bottom, canvas->height)};
}

void pxf_marks_clamp_boxes(pxf_marks *marks) {
    for (size_t i = 0; i < marks->now.box_count; i++)
        pxf_marks_set_box(marks, i, clamped_box(&marks->now, pxf_marks_box(marks, i)));
}

/* Moves one point. A box's corner and a keypoint need not be treated alike. */
typedef void mover(const void *context, bool is_corner, float *x, float *y);

static pxf_corners moved_box(mover *move, const void *context, pxf_corners box) {
    pxf_corners around = {INFINITY, INFINITY, -INFINITY, -INFINITY};
    for (int corner = 0; corner < 4; corner++) {
        float x = corner & 1 ? box.right : box.left, y = corner & 2 ? box.bottom : box.top;
        move(context, true, &x, &y);
        around = (pxf_corners){fminf(around.left, x), fminf(around.top, y), fmaxf(around.right, x),
                               fmaxf(around.bottom, y)};
    }
    return around;
}

static pxf_status warp(pxf_call *call, mover *move, const void *context, int32_t height,
                       int32_t width) {
    if (!call->picture->marks)
        return PXF_OK;
    pxf_marks *marks = NULL;
    PXF_TRY(pxf_marks_edit(call, &marks));
    marks->now.height = height;
    marks->now.width = width;
    for (size_t i = 0; i < marks->now.box_count; i++) {
        const pxf_corners box = moved_box(move, context, pxf_marks_box(marks, i));
        pxf_marks_set_box(marks, i,
                          marks->now.unclamped_boxes ? box : clamped_box(&marks->now, box));
    }
    for (size_t i = 0; i < marks->now.keypoint_count; i++)
        move(context, false, &marks->keypoints[2 * i], &marks->keypoints[2 * i + 1]);
    drop_fractions(marks->keypoints, 2 * marks->now.keypoint_count, marks->now.integer_keypoints);
    return PXF_OK;
}

static void project(const void *matrix, bool is_corner, float *x, float *y) {
    (void)is_corner;
    const double *m = matrix, from_x = *x, from_y = *y;
    const double divisor = m[6] * from_x + m[7] * from_y + m[8];
    *x = (float)((m[0] * from_x + m[1] * from_y + m[2]) / divisor);
    *y = (float)((m[3] * from_x + m[4] * from_y + m[5]) / divisor);
}

pxf_status pxf_marks_warp(pxf_call *call, const double forward[9], int32_t height, int32_t width) {
    return warp(call, project, forward, height, width);
}

static void project_centers(const void *matrix, bool is_corner, float *x, float *y) {
    const float shift = is_corner ? 0.5F : 0;
    *x -= shift;
    *y -= shift;
    project(matrix, is_corner, x, y);
    *x += shift;
    *y += shift;
}

pxf_status pxf_marks_warp_centers(pxf_call *call, const double forward[9], int32_t height,
                                  int32_t width) {
    return warp(call, project_centers, forward, height, width);
}

pxf_status pxf_marks_warp_back(pxf_call *call, const double backward[9], int32_t height,
                               int32_t width) {
    if (!call->picture->marks)
        return PXF_OK;
    /* The adjugate, since a multiple of the inverse moves points as the inverse does. */
    double forward[9];
    for (int row = 0; row < 3; row++)
        for (int column = 0; column < 3; column++) {
            const int r1 = (column + 1) % 3 * 3, r2 = (column + 2) % 3 * 3;
            const int c1 = (row + 1) % 3, c2 = (row + 2) % 3;
            forward[3 * row + column] =
                backward[r1 + c1] * backward[r2 + c2] - backward[r1 + c2] * backward[r2 + c1];
        }
    if (backward[0] * forward[0] + backward[1] * forward[3] + backward[2] * forward[6] == 0)
        return pxf_fail(PXF_ERROR_ARGUMENT, "the mapping has no inverse for annotations to follow");
    return pxf_marks_warp(call, forward, height, width);
}

typedef struct field {
    pxf_displacement *at;
    void *context;
    pxf_shape shape;
} field;

static void displace(const void *context, bool is_corner, float *x, float *y) {
    const field *own = context;
    /* fmaxf also disposes of a NaN. */
    const float column =
        fmaxf(clamped(is_corner ? ceilf(*x) : truncf(*x), own->shape.width - 1), 0);
    const float row = fmaxf(clamped(is_corner ? ceilf(*y) : truncf(*y), own->shape.height - 1), 0);
    double offset[2];
    own->at(own->context, (int32_t)row, (int32_t)column, offset);
    *x = (float)(column - offset[PXF_X]);
    *y = (float)(row - offset[PXF_Y]);
}

pxf_status pxf_marks_displace(pxf_call *call, pxf_displacement *at, void *context) {
    const pxf_shape shape = call->picture->shape;
    return warp(call, displace, &(field){at, context, shape}, shape.height, shape.width);
}

/* Each x becomes x * scale[0] + shift[0], and each y likewise. Extents are only scaled. */
static pxf_status stretch(pxf_call *call, const float scale[2], const float shift[2],
                          int32_t height, int32_t width, pxf_marks **edited) {
    PXF_TRY(pxf_marks_edit(call, edited));
    pxf_marks *marks = *edited;
    marks->now.height = height;
    marks->now.width = width;
    for (size_t i = 0; i < 4 * marks->now.box_count; i++) {
        const bool is_extent = i % 4 >= 2 && marks->now.box_format != PXF_BOX_XYXY;
        marks->boxes[i] = marks->boxes[i] * scale[i % 2] + (is_extent ? 0 : shift[i % 2]);
    }
    for (size_t i = 0; i < 2 * marks->now.keypoint_count; i++)
        marks->keypoints[i] = marks->keypoints[i] * scale[i % 2] + shift[i % 2];
    drop_fractions(marks->boxes, 4 * marks->now.box_count, marks->now.integer_boxes);
    drop_fractions(marks->keypoints, 2 * marks->now.keypoint_count, marks->now.integer_keypoints);
    return PXF_OK;
}

pxf_status pxf_marks_crop(pxf_call *call, pxf_rect rect) {
    if (!call->picture->marks)
        return PXF_OK;
    pxf_marks *marks = NULL;
    PXF_TRY(stretch(call, (const float[]){1, 1},
                    (const float[]){(float)-rect.left, (float)-rect.top}, rect.height, rect.width,
                    &marks));
    if (!marks->now.unclamped_boxes)
        pxf_marks_clamp_boxes(marks);
    return PXF_OK;
}

pxf_status pxf_marks_resize(pxf_call *call, int32_t height, int32_t width) {
    if (!call->picture->marks)
        return PXF_OK;
    const pxf_annotations *old = &call->picture->marks->now;
    const float scale[] = {(float)((double)width / old->width),
                           (float)((double)height / old->height)};
    pxf_marks *marks = NULL;
    return stretch(call, scale, (const float[]){0, 0}, height, width, &marks);
}

pxf_status pxf_marks_flip(pxf_call *call, int axis) {
    if (!call->picture->marks)
        return PXF_OK;
    pxf_marks *marks = NULL;
    PXF_TRY(pxf_marks_edit(call, &marks));
    const size_t along = axis == PXF_Y;
    const float size = (float)(axis == PXF_Y ? marks->now.height : marks->now.width);
    for (size_t i = 0; i < marks->now.box_count; i++) {
        float *box = marks->boxes + 4 * i + along;
        const float first = box[0];
        if (marks->now.box_format == PXF_BOX_XYXY) {
            box[0] = size - box[2];
            box[2] = size - first;
        } else {
            box[0] = size - (marks->now.box_format == PXF_BOX_XYWH ? first + box[2] : first);
        }
    }
    /* A keypoint names a pixel, and a box the lines between pixels. */
    for (size_t i = 0; i < marks->now.keypoint_count; i++)
        marks->keypoints[2 * i + along] = size - 1 - marks->keypoints[2 * i + along];
    return PXF_OK;
}
