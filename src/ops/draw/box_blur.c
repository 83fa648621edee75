#include "ops/draw/box_blur.h"

#include "base/simd.h"
#include "ops/draw/canvas.h"

PXF_IMPORT_KERNEL(box_blur, box_blur_bounds, PXF_BOX_BLUR_THREADS);
PXF_IMPORT_KERNEL(box_blur, box_blur_tiles, PXF_BOX_BLUR_THREADS);

static pxf_status record_blurs(pxf_work *work, pxf_mirror tasks, size_t count) {
    const pxf_task_args args = {tasks.device};
    PXF_TRY(pxf_work_launch(work, &box_blur_bounds, (uint32_t)count, &args, sizeof args));
    return pxf_record_per_tile(work, &box_blur_tiles, PXF_BOX_BLUR_TILE, tasks, count);
}

/* One box's work. `sums` has the channels of each of its columns, with the window's margins. */
typedef struct strip {
    const pxf_image *in, *out;
    pxf_bounds box;
    int32_t size, left, right; /* the columns that are summed */
    void *sums;
} strip;

/* Adds the row `entering` to the sums, and takes `leaving` away unless that is negative. */
PXF_SPECIALISED void slide_down(const strip *own, int32_t entering, int32_t leaving,
                                int32_t bytes) {
    const pxf_image in = *own->in;
    const int32_t channels = in.shape.channels;
    const uint8_t *added = pxf_element_at(&in, entering, 0, 0);
    const uint8_t *taken = pxf_element_at(&in, PXF_MAX(leaving, 0), 0, 0);
    const uint32_t taken_bits = leaving < 0 ? 0 : UINT32_MAX;
    const bool is_dense = in.stride_x == channels * bytes && in.stride_c == bytes;
    uint32_t *restrict sums = own->sums;
    for (int32_t x = own->left, end = 0; x < own->right; x = end) {
        const bool is_plain = is_dense && x >= 0 && x < in.shape.width;
        end = is_plain ? PXF_MIN(own->right, in.shape.width) : x + 1;
        const int64_t first = pxf_reflected(x, in.shape.width) * in.stride_x;
        const int32_t count = (end - x) * channels;
        for (int64_t i = 0; is_plain && i < count; i++)
            sums[i] += pxf_load_bits(added + first + i * bytes, bytes) -
                       (pxf_load_bits(taken + first + i * bytes, bytes) & taken_bits);
        for (int64_t i = 0; !is_plain && i < count; i++)
            sums[i] += pxf_load_bits(added + first + i * in.stride_c, bytes) -
                       (pxf_load_bits(taken + first + i * in.stride_c, bytes) & taken_bits);
        sums += count;
    }
}

PXF_SPECIALISED void blur_integers(const strip *own, int32_t bytes) {
    const pxf_image out = *own->out;
    const pxf_bounds box = own->box;
    const int32_t channels = out.shape.channels, size = own->size, radius = size / 2;
    /* The area is odd, so no mean is near enough to a half for this to round it wrongly. */
    const double reciprocal = 1.0 / (size * size);
    memset(own->sums, 0, (size_t)((own->right - own->left) * channels) * sizeof(uint32_t));
    for (int32_t y = box.top - 2 * radius; y < box.bottom; y++) {
        slide_down(own, pxf_reflected(y + radius, out.shape.height),
                   y > box.top ? pxf_reflected(y - radius - 1, out.shape.height) : -1, bytes);
        for (int32_t c = 0; y >= box.top && c < channels; c++) {
            const uint32_t *sums = (const uint32_t *)own->sums + c;
            uint8_t *element = pxf_element_at(&out, y, 0, c);
            uint32_t sum = 0;
            for (int32_t i = 0; i < size - 1; i++)
                sum += sums[i * channels];
            for (int32_t x = box.left; x < box.right; x++, sums += channels) {
                sum += sums[(size - 1) * channels];
                pxf_store_bits(element + x * out.stride_x, bytes,
                               (uint32_t)(sum * reciprocal + 0.5));
                sum -= sums[0];
            }
        }
    }
}

static void blur_floats(const strip *own) {
    const pxf_shape shape = own->in->shape;
    float *sums = own->sums;
    for (int32_t y = own->box.top; y < own->box.bottom; y++)
        for (int32_t c = 0; c < shape.channels; c++) {
            for (int32_t x = own->left; x < own->right; x++)
                sums[x - own->left] =
                    pxf_sum_floats_down(own->in, y, pxf_reflected(x, shape.width), c, own->size);
            for (int32_t x = own->box.left; x < own->box.right; x++)
                pxf_store(own->out, y, x, c,
                          pxf_mean_of_columns(sums + (x - own->box.left), 1, own->size));
        }
}

static pxf_status blur_on_cpu(const pxf_task *task) {
    const pxf_box_blur *blur = PXF_PARAMS_OF(task, const pxf_box_blur);
    for (int32_t i = 0; i < blur->boxes.shape[0]; i++) {
        const pxf_bounds box = pxf_blurred_bounds(task, i);
        const int32_t radius = blur->size / 2;
        const strip own = {&task->in,         &task->out,         box,       blur->size,
                           box.left - radius, box.right + radius, task->work};
        if (pxf_bounds_are_empty(box))
            continue;
        if (task->out.dtype == PXF_UINT8)
            blur_integers(&own, sizeof(uint8_t));
        else if (task->out.dtype == PXF_UINT16)
            blur_integers(&own, sizeof(uint16_t));
        else
            blur_floats(&own);
    }
    return PXF_OK;
}

static const pxf_routine blur_routine = {"box_blur", blur_on_cpu, record_blurs, NULL};

static const pxf_input_info blur_inputs[] = {
    PXF_CANVAS_INPUT,
    {"boxes",
     "(N, 4), as x1, y1, x2, y2, with the limits of draw_bounding_boxes. A box is the slice "
     "[y1:y2, x1:x2], with fractions rounded outwards.",
     2},
};

static const pxf_arg_info blur_args[] = {
    {"kernel_size", "The side of the square that is averaged. It must be odd.", PXF_ARG_INT,
     .min = 1, .max = PXF_BOX_BLUR_LARGEST, .required = true, .per_sample = true},
};

static pxf_status check_blur(const pxf_value *args) {
    if (pxf_int(args) % 2 == 0)
        return pxf_fail(PXF_ERROR_ARGUMENT, "kernel_size is %d; it must be odd", pxf_int(args));
    return PXF_OK;
}

static pxf_status make_task(const pxf_batch_call *call, size_t place, const pxf_value *args,
                            void *canvas, pxf_sample_task *task) {
    pxf_box_blur *blur = PXF_PARAMS_OF(&task->task, pxf_box_blur);
    PXF_TRY(pxf_table_input(call, 1, place, PXF_MOST_SHAPES, 4, &blur->boxes));
    blur->size = pxf_int(args);
    task->routine = blur->boxes.shape[0] ? &blur_routine : NULL;
    task->task.in = call->inputs[0]->samples[place].image;
    task->task.out = ((const pxf_batch *)canvas)->samples[place].image;
    const pxf_shape shape = task->task.out.shape;
    task->work_size = call->context->gpu ? (size_t)blur->boxes.shape[0] * sizeof(pxf_bounds)
                                         : (size_t)((shape.width + blur->size) * shape.channels) *
                                               sizeof(uint32_t);
    return PXF_OK;
}

static pxf_status run_blur(const pxf_batch_call *call, pxf_batch **output) {
    PXF_TRY(pxf_canvas_make(call, output));
    return pxf_batch_run_tasks(call, make_task, *output, output, 1);
}

const pxf_op pxf_op_box_blur = {
    .info.name = "box_blur",
    .info.help =
        "Blurs the inside of boxes, as for hiding faces. Those pixels come from cv2.blur of "
        "the whole image: within one level for integers, whose mean is rounded exactly, and "
        "within 1e-5 of the value range for float32.",
    PXF_OP_INPUTS(blur_inputs, 2),
    PXF_OP_ARGS(blur_args),
    .check = check_blur,
    .run = run_blur,
};
