#include "ops/arrange/border.h"

#include "ops/border_args.h"

static void frame_pixels(const pxf_task *task) {
    const pxf_framing framing = *PXF_PARAMS_OF(task, const pxf_framing);
    const pxf_image in = task->in, out = task->out;
    for (int32_t y = 0; y < out.shape.height; y++) {
        const int32_t row = pxf_border_index(y - framing.top, in.shape.height, framing.border);
        for (int32_t x = 0; x < out.shape.width; x++)
            pxf_frame_pixel(&in, &out, &framing, row, y, x, 0, in.shape.channels);
    }
}

/* The bytes of one plane's row: before the input's, and up to the end of those and of all. */
typedef struct row_parts {
    size_t start, stop, end;
} row_parts;

/* `sources` gets the input's offset for each byte of a row, or else a row of the constant. */
static void frame_plane(const pxf_task *task, int32_t plane, int32_t channels, row_parts parts,
                        uint32_t *sources) {
    const pxf_framing framing = *PXF_PARAMS_OF(task, const pxf_framing);
    const pxf_image in = task->in, out = task->out;
    const size_t pixel_bytes = (size_t)out.stride_x;
    const bool is_constant = framing.border == PXF_BORDER_CONSTANT;
    uint8_t *constant = (uint8_t *)sources;
    const int32_t size = pxf_dtype_size(out.dtype);
    for (int32_t x = 0; x < out.shape.width; x++) {
        const int32_t column = pxf_border_index(x - framing.left, in.shape.width, framing.border);
        for (int32_t c = 0; is_constant && c < channels; c++)
            pxf_store_bits(constant + (ptrdiff_t)(x * channels + c) * size, size,
                           framing.fill[plane + c]);
        for (size_t i = 0; !is_constant && i < pixel_bytes; i++)
            sources[(size_t)x * pixel_bytes + i] = (uint32_t)((size_t)column * pixel_bytes + i);
    }
    for (int32_t y = 0; y < out.shape.height; y++) {
        const int32_t row = pxf_border_index(y - framing.top, in.shape.height, framing.border);
        uint8_t *to = pxf_element_at(&out, y, 0, plane);
        if (row < 0) {
            memcpy(to, constant, parts.end);
            continue;
        }
        const uint8_t *from = pxf_element_at(&in, row, 0, plane);
        memcpy(to + parts.start, from, parts.stop - parts.start);
        if (is_constant) {
            memcpy(to, constant, parts.start);
            memcpy(to + parts.stop, constant, parts.end - parts.stop);
            continue;
        }
        for (size_t i = 0; i < parts.start; i++)
            to[i] = from[sources[i]];
        for (size_t i = parts.stop; i < parts.end; i++)
            to[i] = from[sources[i]];
    }
}

static pxf_status frame_on_cpu(const pxf_task *task) {
    const int32_t channels = pxf_channels_in_a_run(&task->in, &task->out);
    if (!channels) {
        frame_pixels(task);
        return PXF_OK;
    }
    const int64_t left = PXF_PARAMS_OF(task, const pxf_framing)->left, pixel = task->out.stride_x;
    const row_parts parts = {(size_t)(left * pixel),
                             (size_t)((left + task->in.shape.width) * pixel),
                             (size_t)(task->out.shape.width * pixel)};
    uint32_t *sources = calloc(parts.end, sizeof *sources);
    if (!sources)
        return pxf_fail_memory("a border");
    for (int32_t plane = 0; plane < task->in.shape.channels; plane += channels)
        frame_plane(task, plane, channels, parts, sources);
    free(sources);
    return PXF_OK;
}

PXF_IMPORT_KERNEL(border, make_border, PXF_BORDER_THREADS);

static uint32_t count_bands(const pxf_task *task) {
    const pxf_shape shape = task->out.shape;
    const int32_t planes = pxf_channels_in_a_run(&task->in, &task->out) == 1 ? shape.channels : 1;
    return (uint32_t)(planes * PXF_DIV_UP(shape.height, PXF_BORDER_ROWS));
}

static pxf_status frame_on_gpu(pxf_work *work, pxf_mirror tasks, size_t count) {
    return pxf_record_per_task(work, &make_border, count_bands, tasks, count);
}

static const pxf_routine routine = {"make_border", frame_on_cpu, frame_on_gpu, NULL};

enum {
    TOP,
    BOTTOM,
    LEFT,
    RIGHT,
    BORDER,
    BORDER_VALUE,
};

static pxf_status build_border(pxf_call *call) {
    const pxf_value *args = call->args;
    pxf_framing framing = {pxf_int(&args[TOP]), pxf_int(&args[LEFT]),
                           (pxf_border)pxf_int(&args[BORDER])};
    pxf_shape shape = call->picture->shape;
    shape.height += framing.top + pxf_int(&args[BOTTOM]);
    shape.width += framing.left + pxf_int(&args[RIGHT]);
    PXF_TRY(pxf_channel_bits("border_value", &args[BORDER_VALUE], shape.channels,
                             call->format.dtype, framing.fill));
    PXF_TRY(
        pxf_marks_crop(call, (pxf_rect){-framing.top, -framing.left, shape.height, shape.width}));
    pxf_instruction *instruction = NULL;
    PXF_TRY(pxf_build_task(call, &routine, shape, &instruction));
    *PXF_PARAMS_OF(&instruction->task, pxf_framing) = framing;
    return PXF_OK;
}

#define MARGIN PXF_ARG_INT, .min = 0, .max = PXF_MAX_SIDE, .per_sample = true, PXF_DEFAULT(0)

static const pxf_arg_info border_args[] = {
    {"top", "The rows to add above.", MARGIN},
    {"bottom", "The rows to add below.", MARGIN},
    {"left", "The columns to add on the left.", MARGIN},
    {"right", "The columns to add on the right.", MARGIN},
    PXF_BORDER_ARG(PXF_BORDER_CONSTANT),
    PXF_BORDER_VALUE_ARG,
    PXF_MASK_FILL_ARG,
};

const pxf_op pxf_op_copy_make_border = {
    .info.name = "copy_make_border",
    .info.help =
        "Adds a border, exactly as cv2.copyMakeBorder does. It may be wider than the image.",
    PXF_OP_ARGS(border_args),
    .geometric = true,
    .build = build_border,
};
