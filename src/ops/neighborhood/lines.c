#include "ops/neighborhood/lines.h"

#include "ops/convert/reals.h"

#include <math.h>
#include <stdlib.h>

enum {
    CACHE_LINE = 64,
};

/* Between a row's elements, `step` apart, and a dense run of bytes or floats. */
typedef struct transfer {
    uint8_t *row;
    int64_t step;
    pxf_dtype dtype;
    void *line;
    int32_t length;
} transfer;

PXF_SPECIALISED void widen_as(const transfer *job, pxf_dtype dtype, int64_t step) {
    const uint8_t *restrict row = job->row;
    float *restrict line = job->line;
    for (int32_t i = 0, length = job->length; i < length; i++)
        line[i] = pxf_bits_to_real(dtype, pxf_load_bits(row + i * step, pxf_dtype_size(dtype)));
}

PXF_SPECIALISED void narrow_as(const transfer *job, pxf_dtype dtype, int64_t step) {
    uint8_t *restrict row = job->row;
    const float *restrict line = job->line;
    for (int32_t i = 0, length = job->length; i < length; i++)
        pxf_store_bits(row + i * step, pxf_dtype_size(dtype), pxf_real_to_bits(dtype, line[i]));
}

PXF_SPECIALISED void convert(const transfer *job,
                             void (*convert_as)(const transfer *, pxf_dtype, int64_t)) {
    if (job->dtype == PXF_UINT8 && job->step == 3)
        convert_as(job, PXF_UINT8, 3);
    else if (job->dtype == PXF_UINT8)
        convert_as(job, PXF_UINT8, job->step);
    else if (job->dtype == PXF_FLOAT32)
        convert_as(job, PXF_FLOAT32, job->step);
    else
        convert_as(job, job->dtype, job->step);
}

PXF_FOR_EACH_TIER(widen, transfer, convert(job, widen_as))
PXF_FOR_EACH_TIER(narrow, transfer, convert(job, narrow_as))

static void load_pixels(const pxf_image *in, pxf_dtype dtype, int32_t y, void *line) {
    const int32_t channels = in->shape.channels, length = in->shape.width * channels;
    const int32_t size = pxf_dtype_size(dtype);
    const bool in_floats = dtype == PXF_FLOAT32;
    uint8_t *row = pxf_element_at(in, y, 0, 0);
    if (pxf_has_dense_rows(in, dtype)) {
        memcpy(line, row, (size_t)length * (size_t)size);
    } else if (pxf_has_dense_rows(in, in->dtype)) {
        pxf_reals_from_elements(line, row, in->dtype, length);
    } else if (in_floats && (channels == 1 || in->stride_x == in->stride_c * channels)) {
        widen(&(transfer){row, in->stride_x / channels, in->dtype, line, length});
    } else {
        const pxf_image own = *in;
        for (int32_t c = 0; c < channels; c++)
            for (int32_t x = 0; x < own.shape.width; x++)
                if (in_floats)
                    ((float *)line)[x * channels + c] = pxf_load(&own, y, x, c);
                else
                    pxf_store_bits((uint8_t *)line + (ptrdiff_t)(x * channels + c) * size, size,
                                   pxf_load_bits(pxf_element_at(&own, y, x, c), size));
    }
}

void pxf_load_line(const pxf_image *in, const pxf_filter_window *window, const float *outside,
                   int32_t y, pxf_dtype dtype, void *line) {
    const int32_t width = in->shape.width, end = width + window->width - 1 - window->left;
    const int64_t size = pxf_dtype_size(dtype), pixel_size = in->shape.channels * size;
    uint8_t *pixels = (uint8_t *)line + window->left * pixel_size;
    uint32_t constant[PXF_MAX_CHANNELS];
    for (int32_t c = 0; window->border == PXF_BORDER_CONSTANT && c < in->shape.channels; c++)
        pxf_store_bits((uint8_t *)constant + c * size, (int32_t)size,
                       pxf_saturate(dtype, outside[c]));
    const int32_t row = pxf_border_index(y, in->shape.height, window->border);
    if (row >= 0)
        load_pixels(in, dtype, row, pixels);
    for (int32_t x = -window->left; x < end; x++) {
        if (x == 0 && row >= 0) {
            x = width - 1;
            continue;
        }
        const int32_t shown = row < 0 ? -1 : pxf_border_index(x, width, window->border);
        memcpy(pixels + x * pixel_size,
               shown < 0 ? (const uint8_t *)constant : pixels + shown * pixel_size,
               (size_t)pixel_size);
    }
}

void pxf_store_line(const pxf_image *out, int32_t y, int64_t step, int32_t length, pxf_dtype dtype,
                    const void *line) {
    uint8_t *row = pxf_element_at(out, y, 0, 0);
    const int32_t size = pxf_dtype_size(out->dtype);
    if (step == size && dtype == out->dtype)
        memcpy(row, line, (size_t)length * (size_t)size);
    else if (step == size)
        pxf_reals_to_elements(row, line, out->dtype, length);
    else if (dtype == PXF_FLOAT32)
        narrow(&(transfer){row, step, out->dtype, (void *)line, length});
    else
        for (int64_t i = 0; i < length; i++)
            pxf_store_bits(row + i * step, size,
                           pxf_load_bits((const uint8_t *)line + i * size, size));
}

static pxf_dtype dtype_of_lines(const pxf_filter_window *window, const pxf_line_filter *filter) {
    return window->in_bytes ? PXF_UINT8 : filter->keeps_uint16 ? PXF_UINT16 : PXF_FLOAT32;
}

/* Where everything lies in one allocation. */
typedef struct line_memory {
    const void **kept;    /* the ring's lines twice over, so that any turn of it is an array */
    const void **columns; /* of `loaded` */
    uint8_t *ring, *loaded, *made, *scratch;
    size_t ring_pitch, scratch_size;
} line_memory;

static void filter_layer(const pxf_task *task, const pxf_layer *layer,
                         const pxf_line_filter *filter, const line_memory *memory) {
    const pxf_filter_window *window = PXF_PARAMS_OF(task, const pxf_filter_window);
    const int32_t slots = window->height + 1, channels = layer->in.shape.channels;
    pxf_line_job across = {task,          memory->columns, window->width,
                           layer->length, channels,        .scratch = memory->scratch};
    pxf_line_job down = across;
    down.count = window->height;
    const pxf_dtype dtype = dtype_of_lines(window, filter);
    const bool is_direct = pxf_has_dense_rows(&layer->out, dtype);
    for (int32_t i = 0; i < window->height - 1 + layer->out.shape.height; i++) {
        across.out = memory->ring + (size_t)(i % slots) * memory->ring_pitch;
        pxf_load_line(&layer->in, window, window->outside + layer->first_channel, i - window->top,
                      dtype, filter->across ? memory->loaded : across.out);
        if (filter->across)
            filter->across(&across);
        down.y = i - (window->height - 1);
        if (down.y < 0)
            continue;
        down.lines = memory->kept + (down.y + slots - 1) % slots + 1;
        down.out = is_direct ? pxf_element_at(&layer->out, down.y, 0, 0) : memory->made;
        filter->down(&down);
        if (!is_direct)
            pxf_store_line(&layer->out, down.y, layer->out_step, layer->length, dtype, down.out);
    }
}

pxf_status pxf_filter_lines(const pxf_task *task, const pxf_line_filter *filter) {
    const pxf_filter_window *window = PXF_PARAMS_OF(task, const pxf_filter_window);
    const pxf_shape shape = pxf_layer_at(task, 0).in.shape;
    const size_t size = (size_t)pxf_dtype_size(dtype_of_lines(window, filter));
    const size_t slots = (size_t)window->height + 1;
    const size_t room = (size_t)PXF_ROUND_UP(
        (shape.width + window->width) * shape.channels + PXF_LINE_SLACK, CACHE_LINE);
    line_memory memory = {.ring_pitch = room * (filter->across ? filter->across_size : size),
                          .scratch_size = room * filter->scratch_size};
    const size_t lines_size = slots * memory.ring_pitch + 2 * room * size + memory.scratch_size;
    const size_t pointers = 2 * slots + (size_t)window->width;
    uint8_t *bytes = calloc(CACHE_LINE + lines_size + pointers * sizeof(void *), 1);
    if (!bytes)
        return pxf_fail_memory("a filter's rows");
    memory.ring = bytes + -(uintptr_t)bytes % CACHE_LINE;
    memory.loaded = memory.ring + slots * memory.ring_pitch;
    memory.made = memory.loaded + room * size;
    memory.scratch = memory.made + room * size;
    memory.kept = (const void **)(memory.ring + lines_size);
    memory.columns = memory.kept + 2 * slots;
    for (size_t i = 0; i < 2 * slots; i++)
        memory.kept[i] = memory.ring + i % slots * memory.ring_pitch;
    for (int32_t x = 0; x < window->width; x++)
        memory.columns[x] = memory.loaded + (size_t)(x * shape.channels) * size;
    for (int32_t index = 0; index < pxf_layer_count(task); index++) {
        const pxf_layer layer = pxf_layer_at(task, index);
        if (index)
            memset(memory.scratch, 0, memory.scratch_size);
        filter_layer(task, &layer, filter, &memory);
    }
    free(bytes);
    return PXF_OK;
}

typedef struct weighing {
    const float *weights;
    float start;
} weighing;

/* The job's scratch memory is a weighing. */
PXF_SPECIALISED void weigh_group(pxf_line_job job, int32_t first, int count, bool continues) {
    const weighing own = *(const weighing *)job.scratch;
    const float *lines[PXF_LINE_GROUP];
    float weights[PXF_LINE_GROUP], *out = job.out;
    for (int k = 0; k < count; k++) {
        lines[k] = job.lines[first + k];
        weights[k] = own.weights[first + k];
    }
    PXF_INDEPENDENT
    for (int32_t i = 0; i < job.length; i++) {
        float sum = continues ? out[i] : own.start;
        for (int k = 0; k < count; k++)
            sum = fmaf(weights[k], lines[k][i], sum);
        out[i] = sum;
    }
}

PXF_LINE_STEP(weigh, pxf_in_groups(job, weigh_group))

void pxf_weigh_lines(const pxf_line_job *job, const float *weights, float start) {
    pxf_line_job own = *job;
    own.scratch = &(weighing){weights, start};
    weigh(&own);
    for (int32_t i = 0; !job->count && i < job->length; i++)
        ((float *)job->out)[i] = start;
}
