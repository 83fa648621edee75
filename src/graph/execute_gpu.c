/* The GPU's half of a request. Samples go in waves that fit the memory there is, and a wave in
 * parts that overlap. A sample that one decoder gives up on goes round again, to the next. */
#include "base/trace.h"
#include "graph/part.h"

enum {
    PART_DEVICE_BYTES = 384 << 20,
    /* Files are brought to pinned memory part by part, while earlier parts run. Each part costs a
     * round of launches, but nothing overlaps the first one's copy or the last one's kernels. */
    FIRST_PART_FILE_BYTES = 2 << 20,
    PART_FILE_BYTES = 5 << 20,
    HIDDEN_PART_FILE_BYTES = 15 << 20, /* where other work hides those */
    HIDING_SAMPLES = 256,
    /* Beyond what its samples need: tables, and buffers that are larger than their contents. */
    WAVE_SPARE_BYTES = 512 << 10,
    SAMPLE_SPARE_BYTES = sizeof(pxf_jpeg_job) + 256,
    /* A caller that can back off does, unless this fraction of the limit is left to work in. */
    LEAST_ROOM_FRACTION = 5,
};

static const size_t WAVE_BYTES = (size_t)2 << 30;

static pxf_decoder decoder_of(const pxf_execution *execution, size_t index) {
    const pxf_route route = pxf_execution_sample(execution, index)->route;
    if (route == PXF_ROUTE_GPU && execution->items[index].encoded.jpeg.has_multiple_scans)
        return PXF_DECODER_SCANS;
    return route == PXF_ROUTE_GPU      ? PXF_DECODER_KERNELS
           : route == PXF_ROUTE_NVJPEG ? PXF_DECODER_ENGINES
                                       : PXF_DECODER_CPU;
}

/* What a part puts in pinned memory for the sample. */
static size_t staged_bytes(const pxf_execution *execution, size_t index) {
    const pxf_item *item = &execution->items[index];
    const pxf_decoder decoder = decoder_of(execution, index);
    if (decoder == PXF_DECODER_CPU)
        return pxf_target_bytes(&item->target);
    const bool is_copied = pxf_decoder_is_ours(decoder) && !item->staged_file;
    return item->is_unread || is_copied ? item->encoded.input.size : 0;
}

static size_t scratch_bytes(const pxf_execution *execution, size_t index) {
    const pxf_item *item = &execution->items[index];
    const pxf_decoder decoder = decoder_of(execution, index);
    size_t bytes = item->program_bytes;
    if (decoder != PXF_DECODER_CPU && execution->request->plan->transform)
        bytes += pxf_target_bytes(&item->target);
    return bytes + (pxf_decoder_is_ours(decoder) ? item->jpeg_bytes : 0);
}

static size_t device_bytes(const pxf_execution *execution, size_t index) {
    const pxf_item *item = &execution->items[index];
    size_t bytes =
        SAMPLE_SPARE_BYTES + staged_bytes(execution, index) + scratch_bytes(execution, index);
    if (decoder_of(execution, index) == PXF_DECODER_ENGINES) {
        pxf_jpeg_job job = item->jpeg;
        bytes += pxf_jpeg_use_planes(&job, &item->encoded.info, NULL);
    }
    return bytes;
}

/* The part that starts at sample `first` of a wave. */
static pxf_part_size measure_part(const pxf_execution *execution, const size_t *wave, size_t first,
                                  size_t count) {
    const pxf_decoder decoder = decoder_of(execution, wave[first]);
    size_t most_staged = first ? PART_FILE_BYTES : FIRST_PART_FILE_BYTES;
    if (!execution->is_alone || (first > HIDING_SAMPLES && count - first > HIDING_SAMPLES))
        most_staged = HIDDEN_PART_FILE_BYTES;
    if (decoder != PXF_DECODER_KERNELS) /* a part of walks takes as long as its longest */
        most_staged = SIZE_MAX;
    pxf_part_size size = {0, 0, 0};
    for (size_t i = first, bytes = 0; i < count && decoder_of(execution, wave[i]) == decoder &&
                                      bytes < PART_DEVICE_BYTES && size.staged_bytes < most_staged;
         i++) {
        bytes += device_bytes(execution, wave[i]);
        size.count++;
        size.staged_bytes += SAMPLE_SPARE_BYTES + staged_bytes(execution, wave[i]);
        size.scratch_bytes += scratch_bytes(execution, wave[i]);
    }
    return size;
}

static pxf_status launch_parts(pxf_part *parts, size_t count) {
    for (size_t i = 0; i < count; i++)
        PXF_TRY(pxf_part_stage(&parts[i], i ? &parts[i - 1] : NULL));
    return pxf_part_submit(&parts[count - 1]);
}

/* Returns only when the GPU is done with the wave, even after a failure. */
static pxf_status run_wave(pxf_execution *execution, size_t *indices, size_t count) {
    size_t part_count = count == 0; /* for the labels alone */
    for (size_t done = 0; done < count; part_count++)
        done += measure_part(execution, indices, done, count).count;
    pxf_part *parts = calloc(part_count, sizeof *parts);
    if (!parts)
        return pxf_fail_memory("a batch");
    if (count == 0)
        pxf_part_init(parts, execution, PXF_DECODER_CPU, indices, (pxf_part_size){0, 0, 0});
    for (size_t i = 0, done = 0; done < count; done += parts[i++].count)
        pxf_part_init(&parts[i], execution, decoder_of(execution, indices[done]), indices + done,
                      measure_part(execution, indices, done, count));
    pxf_status status = launch_parts(parts, part_count);
    pxf_trace_begin("wait for the GPU");
    for (size_t i = 0; i < part_count; i++) {
        const pxf_status finished = pxf_part_finish(&parts[i]);
        status = status != PXF_OK ? status : finished;
    }
    pxf_trace_end();
    free(parts);
    return status;
}

static pxf_status run_waves(pxf_execution *execution, size_t *indices, size_t count, size_t room) {
    for (size_t first = 0, end = 0; first < count; first = end) {
        size_t bytes = device_bytes(execution, indices[end++]);
        while (end < count && (bytes += device_bytes(execution, indices[end])) <= room)
            end++;
        PXF_TRY(run_wave(execution, indices + first, end - first));
    }
    return PXF_OK;
}

static bool is_waiting(const pxf_execution *execution, size_t index) {
    return pxf_execution_sample(execution, index)->error.status == PXF_OK &&
           !execution->items[index].is_done;
}

static int compare_file_sizes(const void *a, const void *b, void *execution) {
    const pxf_item *items = ((const pxf_execution *)execution)->items;
    const size_t first = *(const size_t *)a, second = *(const size_t *)b;
    const size_t own = items[first].encoded.input.size, other = items[second].encoded.input.size;
    return own != other ? own < other ? 1 : -1 : first < second ? -1 : 1;
}

static int turn_of(const pxf_execution *execution, size_t index) {
    const pxf_decoder decoder = decoder_of(execution, index);
    const bool is_quick =
        decoder == PXF_DECODER_KERNELS && !pxf_jpeg_settles_slowly(&execution->items[index].jpeg);
    return (int)decoder + (is_quick || decoder > PXF_DECODER_KERNELS);
}

/* The longest walks go first, and then those that take long to settle, so that later uploads hide
 * their time. The CPU's go last, so that the GPU is busy while it decodes them. */
static size_t list_waiting(pxf_execution *execution, size_t *indices) {
    size_t count = 0;
    for (int turn = PXF_DECODER_SCANS; turn <= PXF_DECODER_CPU + 1; turn++) {
        for (size_t i = 0; i < execution->request->count; i++)
            if (turn_of(execution, i) == turn && is_waiting(execution, i))
                indices[count++] = i;
        if (turn == PXF_DECODER_SCANS)
            qsort_r(indices, count, sizeof *indices, compare_file_sizes, execution);
    }
    return count;
}

typedef struct oversized {
    pxf_execution *execution;
    const size_t *indices;
} oversized;

static void finish_oversized(void *context, size_t place) {
    const oversized *own = context;
    pxf_item_step(own->execution, own->indices[place], pxf_item_finish_on_cpu);
    own->execution->items[own->indices[place]].is_done = true;
}

/* A sample that does not fit by itself is decoded by the CPU, and if need be transformed there. */
static pxf_status divert_oversized(pxf_execution *execution, size_t room, size_t *indices) {
    const pxf_request *request = execution->request;
    size_t count = 0;
    for (size_t i = 0; i < request->count; i++) {
        if (!is_waiting(execution, i) || device_bytes(execution, i) <= room)
            continue;
        if (request->can_back_off && room < request->decode->memory_limit / LEAST_ROOM_FRACTION)
            return pxf_fail(PXF_ERROR_MEMORY, "other batches leave too little of memory_limit");
        if (decoder_of(execution, i) != PXF_DECODER_CPU)
            pxf_execution_sample(execution, i)->route = PXF_ROUTE_CPU_MEMORY;
        if (device_bytes(execution, i) > room)
            indices[count++] = i;
    }
    pxf_parallel_for(request->threads, count, finish_oversized, &(oversized){execution, indices});
    return pxf_execution_check(execution, false);
}

static pxf_status run_rounds(pxf_execution *execution, size_t *indices) {
    const size_t limit = execution->request->decode->memory_limit;
    size_t room = WAVE_BYTES;
    if (limit) {
        room = PXF_MIN(pxf_pool_room(&execution->request->context->scratch, limit), WAVE_BYTES);
        room = room > WAVE_SPARE_BYTES ? room - WAVE_SPARE_BYTES : 0;
    }
    for (size_t count = 1; count;) {
        if (limit)
            PXF_TRY(divert_oversized(execution, room, indices));
        count = list_waiting(execution, indices);
        PXF_TRY(run_waves(execution, indices, count, room));
    }
    const bool owes_labels = execution->request->labels && !execution->is_under_way;
    return owes_labels ? run_wave(execution, indices, 0) : PXF_OK;
}

pxf_status pxf_execution_run_on_gpu(pxf_execution *execution) {
    size_t *indices = calloc(execution->request->count, sizeof *indices);
    pxf_context *context = execution->request->context;
    execution->is_alone = context->requests++ == 0;
    const pxf_status status = indices ? run_rounds(execution, indices) : pxf_fail_memory("a batch");
    context->requests--;
    free(indices);
    return status;
}
