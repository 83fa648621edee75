/* The host's work on one sample. */
#include "base/cancel.h"
#include "base/clock.h"
#include "base/copy.h"
#include "graph/execution.h"
#include "graph/run.h"

enum {
    /* A batch of larger files would take too much memory if all were read at once. */
    LARGEST_FILE_READ_AHEAD = 1 << 20,
    READ_SLICE_BYTES = 120 << 10, /* under the size from which malloc maps fresh pages */
};

static bool is_cancelled(const pxf_request *request) {
    return request->cancelled && atomic_load_explicit(request->cancelled, memory_order_relaxed);
}

void pxf_item_step(pxf_execution *execution, size_t index,
                   pxf_status (*step)(pxf_execution *, size_t)) {
    pxf_sample *sample = pxf_execution_sample(execution, index);
    if (sample->error.status != PXF_OK || is_cancelled(execution->request))
        return;
    const double start = pxf_now();
    const atomic_bool *watched = pxf_cancel_watch(execution->request->cancelled);
    const pxf_status status = step(execution, index);
    pxf_cancel_watch(watched);
    if (status != PXF_OK) {
        const pxf_supplier *supplier = execution->request->supplier;
        if (supplier)
            supplier->blame(supplier->context, index);
        else
            pxf_source_blame(&execution->request->sources[index], index);
        pxf_error_capture(&sample->error, status);
        sample->route = PXF_ROUTE_NONE;
    }
    execution->items[index].cpu_seconds += pxf_now() - start;
}

pxf_status pxf_execution_check(const pxf_execution *execution, bool with_bad_files) {
    if (is_cancelled(execution->request))
        return pxf_fail(PXF_ERROR_ARGUMENT, "the request was cancelled");
    for (size_t i = 0; i < execution->request->count; i++) {
        const pxf_error *error = &pxf_execution_sample(execution, i)->error;
        if (error->status > PXF_ABSENT && (with_bad_files || error->status < PXF_ERROR_EMPTY))
            return pxf_error_raise(error);
    }
    return PXF_OK;
}

/* The kernel's copy would first fetch every line that it overwrites. Going through a buffer that
 * stays in the cache saves that traffic, which is what limits many threads. */
static pxf_status read_for_upload(const pxf_file *file, uint8_t *pinned) {
    if (file->data) {
        pxf_copy_for_upload(pinned, file->data + file->start, file->size);
        return PXF_OK;
    }
    uint8_t *slice = malloc(READ_SLICE_BYTES);
    pxf_status status = slice ? PXF_OK : pxf_fail_memory("reading a file");
    for (size_t offset = 0; offset < file->size && status == PXF_OK; offset += READ_SLICE_BYTES) {
        const size_t size = PXF_MIN(file->size - offset, (size_t)READ_SLICE_BYTES);
        status = pxf_file_read(file, offset, slice, size);
        if (status == PXF_OK)
            pxf_copy_for_upload(pinned + offset, slice, size);
    }
    free(slice);
    return status;
}

static pxf_status read_ahead(pxf_execution *execution, const pxf_file *file, pxf_item *item) {
    pxf_mirror bytes = {NULL, NULL};
    PXF_TRY(pxf_check_file_size(file->size, execution->request->decode));
    PXF_TRY(pxf_staging_reserve(&execution->staging, file->size, &bytes));
    item->staged_file = bytes.device;
    item->encoded.input = pxf_input_of(bytes.host, file->size);
    return bytes.device ? read_for_upload(file, bytes.host)
                        : pxf_file_read(file, 0, bytes.host, file->size);
}

static pxf_status open_file(const pxf_request *request, size_t index, bool is_first,
                            pxf_file *file) {
    const pxf_supplier *supplier = request->supplier;
    return supplier ? supplier->open(supplier->context, index, is_first, file)
                    : pxf_file_open(request->sources[index].path, file);
}

/* The caller frees `*header`, which holds the start of a file that is left unread. */
static pxf_status open_source(pxf_execution *execution, size_t index, uint8_t **header) {
    const pxf_decode_options *options = execution->request->decode;
    pxf_item *item = &execution->items[index];
    if (!execution->request->supplier) {
        const pxf_source *source = &execution->request->sources[index];
        PXF_TRY(pxf_source_check(source));
        if (!source->path)
            return pxf_encoded_open(source->data, source->size, options, &item->encoded);
    }

    const double start = pxf_now();
    pxf_file file;
    PXF_TRY(open_file(execution->request, index, true, &file));
    item->is_unread = options->memory_limit || file.size > LARGEST_FILE_READ_AHEAD;
    const pxf_status status = item->is_unread
                                  ? pxf_encoded_open_file(&file, options, &item->encoded, header)
                                  : read_ahead(execution, &file, item);
    pxf_file_close(&file);
    item->read_seconds = pxf_now() - start;
    if (status != PXF_OK || item->is_unread)
        return status;
    return pxf_encoded_open(item->encoded.input.data, file.size, options, &item->encoded);
}

static pxf_status find_shapes(const pxf_execution *execution, size_t index) {
    const pxf_request *request = execution->request;
    pxf_item *item = &execution->items[index];
    const pxf_image_info *info = &item->encoded.info;
    const pxf_plan *plan = request->plan;
    const pxf_shape shape = pxf_decoded_shape(info, request->decode);
    item->region = (pxf_rect){0, 0, shape.height, shape.width};
    pxf_execution_sample(execution, index)->image.shape = shape;
    pxf_report *report = execution->response->report;
    if (plan->transform || report) {
        const uint64_t number =
            request->numbers ? request->numbers[index] : request->options->first_sample + index;
        const pxf_builder builder =
            pxf_plan_builder(plan, request->options, index, number, &item->program);
        const pxf_status status =
            report ? pxf_report_build(report, plan, request->options, builder, shape)
                   : pxf_plan_build(plan, builder, shape);
        if (status != PXF_OK && status != PXF_ERROR_UNSUPPORTED && plan->transform &&
            plan->transform->has_node_args) {
            pxf_prefix_error("sample %zu", index);
            return status;
        }
        /* The plan has been tried, so what a step refuses now is this image. */
        if (status != PXF_OK)
            return status == PXF_ERROR_MEMORY ? status : PXF_ERROR_UNSUPPORTED;
    }
    if (plan->transform) {
        if (plan->fused)
            item->region = pxf_program_region(&item->program);
        for (size_t view = 0; view < plan->views; view++)
            execution->response->images[view]->samples[index].image.shape =
                pxf_program_result(&item->program, view)->task.out.shape;
    }
    item->target = pxf_target_for(info, request->decode, item->region);
    return PXF_OK;
}

void pxf_item_bind(const pxf_execution *execution, pxf_item *item, uint8_t *pixels) {
    const pxf_image decoded =
        pxf_image_packed(pixels, pxf_target_shape(&item->target), execution->request->plan->in);
    item->target.pixels = pixels;
    pxf_program_bind_input(&item->program, &decoded, item->region);
}

pxf_status pxf_item_prepare(pxf_execution *execution, size_t index) {
    uint8_t *header = NULL;
    pxf_status status = open_source(execution, index, &header);
    if (status == PXF_OK)
        status = find_shapes(execution, index);
    if (status == PXF_OK)
        status = pxf_item_choose_route(execution, index);
    free(header);
    return status;
}

/* Whether all that was worked out from the header still holds. */
static bool has_same_header(const pxf_encoded *before, const pxf_encoded *now) {
    const pxf_jpeg_header *a = &before->jpeg, *b = &now->jpeg;
    return memcmp(&before->info, &now->info, sizeof now->info) == 0 &&
           a->is_regular == b->is_regular &&
           (!a->is_regular ||
            (a->is_direct == b->is_direct && a->is_progressive == b->is_progressive &&
             memcmp(&a->first_scan, &b->first_scan, sizeof a->first_scan) == 0 &&
             memcmp(a->components, b->components, sizeof a->components) == 0));
}

static pxf_status read_rest(const pxf_execution *execution, size_t index, bool is_pinned,
                            uint8_t *bytes, pxf_encoded *encoded) {
    pxf_item *item = &execution->items[index];
    const size_t size = item->encoded.input.size;
    const double start = pxf_now();
    pxf_file file;
    PXF_TRY(open_file(execution->request, index, false, &file));
    pxf_status status = PXF_OK;
    if (file.size == size)
        status = is_pinned ? read_for_upload(&file, bytes) : pxf_file_read(&file, 0, bytes, size);
    pxf_file_close(&file);
    item->read_seconds += pxf_now() - start;
    PXF_TRY(status);
    if (file.size == size)
        PXF_TRY(pxf_encoded_open(bytes, size, execution->request->decode, encoded));
    if (file.size != size || !has_same_header(&item->encoded, encoded))
        return pxf_fail(PXF_ERROR_IO, "the file changed while it was read");
    return PXF_OK;
}

pxf_status pxf_item_read(pxf_execution *execution, size_t index) {
    pxf_encoded encoded;
    pxf_item *item = &execution->items[index];
    PXF_TRY(read_rest(execution, index, true, item->staged.host, &encoded));
    return item->encoded.jpeg.has_multiple_scans
               ? pxf_item_describe_scans(execution, index, &encoded)
               : PXF_OK;
}

pxf_status pxf_item_decode(pxf_execution *execution, size_t index) {
    const pxf_item *item = &execution->items[index];
    if (!item->is_unread)
        return pxf_encoded_decode(&item->encoded, execution->request->decode, &item->target);
    pxf_encoded encoded;
    uint8_t *bytes = malloc(item->encoded.input.size);
    pxf_status status =
        bytes ? read_rest(execution, index, false, bytes, &encoded) : pxf_fail_memory("a file");
    if (status == PXF_OK)
        status = pxf_encoded_decode(&encoded, execution->request->decode, &item->target);
    free(bytes);
    return status;
}

/* `results` are on the host, one for each view. */
static pxf_status make_results(pxf_execution *execution, size_t index, const pxf_image *results) {
    const pxf_plan *plan = execution->request->plan;
    pxf_item *item = &execution->items[index];
    if (!plan->transform) {
        item->target.pixels = results->data;
        return pxf_item_decode(execution, index);
    }
    uint8_t *pixels = malloc(pxf_target_bytes(&item->target));
    if (!pixels)
        return pxf_fail_memory("a decoded image");
    pxf_item_bind(execution, item, pixels);
    for (size_t view = 0; view < plan->views; view++)
        pxf_program_result(&item->program, view)->task.out = results[view];
    pxf_status status = pxf_item_decode(execution, index);
    if (status == PXF_OK)
        status = pxf_run_on_cpu(&item->program);
    free(pixels);
    return status;
}

static pxf_status upload(const pxf_context *context, const pxf_sample *to, const pxf_image *from) {
    PXF_TRY(pxf_buffer_synchronize(to->buffer));
    PXF_TRY(pxf_gpu_copy(context->gpu, to->image.data, from->data,
                         pxf_shape_bytes(from->shape, from->dtype), context->upload_stream));
    return pxf_stream_synchronize(context->gpu, context->upload_stream);
}

pxf_status pxf_item_finish_on_cpu(pxf_execution *execution, size_t index) {
    const pxf_context *context = execution->request->context;
    pxf_batch *const *images = execution->response->images;
    const size_t views = execution->request->plan->views;
    pxf_image results[PXF_MAX_VIEWS] = {{NULL}};
    pxf_status status = PXF_OK;
    for (size_t view = 0; view < views; view++) {
        results[view] = images[view]->samples[index].image;
        if (context->gpu && !(results[view].data = malloc(
                                  pxf_shape_bytes(results[view].shape, results[view].dtype))))
            status = pxf_fail_memory("an image");
    }
    if (status == PXF_OK)
        status = make_results(execution, index, results);
    for (size_t view = 0; view < views && context->gpu; view++) {
        if (status == PXF_OK)
            status = upload(context, &images[view]->samples[index], &results[view]);
        free(results[view].data);
    }
    return status;
}
