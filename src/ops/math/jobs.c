#include "ops/math/jobs.h"

#include "base/simd.h"

enum {
    CPU_PART = 1 << 16, /* elements that are worth another thread's while */
    SHORT_ROW = 128,    /* bytes, as are the next two */
    NARROW_CHUNK = 8,
    WIDE_CHUNK = 16,
};

static pxf_walk make_walk(const pxf_batch *input, const pxf_batch *output, size_t index) {
    const pxf_dims own = pxf_batch_dims(input, index), all = pxf_batch_dims(output, index);
    const int32_t ndim = pxf_format_ndim(&output->format);
    const int32_t missing = ndim - pxf_format_ndim(&input->format);
    const int32_t rotation = output->format.layout == PXF_LAYOUT_CHANNELS_LAST;
    pxf_walk walk = {input->samples[index].image.data, 0, {1}, {0}};
    for (int32_t i = ndim - 1; i >= 0; i--) {
        const int32_t axis = (i + rotation) % ndim, last = walk.ndim - 1;
        if (all.shape[axis] == 1)
            continue;
        const bool is_repeated = axis < missing || own.shape[axis - missing] == 1;
        const int64_t stride = is_repeated ? 0 : own.strides[axis - missing];
        int64_t span = 0;
        if (last >= 0 && !__builtin_mul_overflow(walk.shape[last], walk.strides[last], &span) &&
            span == stride) {
            walk.shape[last] *= all.shape[axis];
        } else {
            walk.shape[walk.ndim] = all.shape[axis];
            walk.strides[walk.ndim++] = stride;
        }
    }
    if (walk.ndim == 0)
        walk.strides[walk.ndim++] = pxf_dtype_size(input->format.dtype);
    return walk;
}

pxf_status pxf_jobs_plan(pxf_jobs *jobs, pxf_stream stream) {
    pxf_batch *output = jobs->output;
    PXF_TRY(pxf_batch_allocate(output, stream, 0, 0));
    jobs->items = calloc(output->count + 1, sizeof *jobs->items);
    if (!jobs->items)
        return pxf_fail_memory("a batch");
    for (size_t i = 0; i < output->count; i++) {
        pxf_dims dims = pxf_batch_dims(output, i);
        const size_t count = pxf_dims_pack(&dims, pxf_format_ndim(&output->format), PXF_UINT8);
        if (output->samples[i].error.status != PXF_OK || count == 0)
            continue;
        pxf_walk_job *job = &jobs->items[jobs->count++];
        job->out = output->samples[i].image.data;
        job->count = (int64_t)count;
        for (size_t input = 0; input < 2 && jobs->inputs[input]; input++)
            job->in[input] = make_walk(jobs->inputs[input], output, i);
    }
    return PXF_OK;
}

/* Each row has at least `chunk` bytes. Its last chunk may overlap the one before. */
PXF_SPECIALISED void copy_chunks(uint8_t *to, const uint8_t *from, int64_t stride, int64_t rows,
                                 int64_t bytes, size_t chunk) {
    const int64_t last = bytes - (int64_t)chunk;
    for (; rows > 0; rows--, to += bytes, from += stride) {
        for (int64_t done = 0; done < last; done += (int64_t)chunk)
            memcpy(to + done, from + done, chunk);
        memcpy(to + last, from + last, chunk);
    }
}

/* The rows of a patch are so short that a call of memcpy for each would take most of the time.
 * Copies whole ones from `place` on, and returns how many. The last along their axis is left. */
static int64_t copy_short_rows(const pxf_walk *walk, int32_t size, const int64_t *place,
                               int64_t count, const uint8_t *from, uint8_t *to) {
    const int64_t bytes = walk->shape[0] * size;
    if (walk->ndim < 2 || walk->strides[0] != size || place[0] != 0 || bytes < NARROW_CHUNK ||
        bytes > SHORT_ROW)
        return 0;
    int64_t rows = walk->shape[1] - 1 - place[1];
    if (rows * walk->shape[0] >= count)
        rows = (count - 1) / walk->shape[0];
    if (bytes < WIDE_CHUNK)
        copy_chunks(to, from, walk->strides[1], rows, bytes, NARROW_CHUNK);
    else
        copy_chunks(to, from, walk->strides[1], rows, bytes, WIDE_CHUNK);
    return rows;
}

PXF_SPECIALISED void gather(const pxf_walk *walk, int32_t size, int64_t first, int64_t count,
                            uint8_t *to) {
    int64_t place[PXF_MAX_DIMS] = {0}, offset = 0;
    for (int32_t axis = 0; axis < walk->ndim; first /= walk->shape[axis++]) {
        place[axis] = first % walk->shape[axis];
        offset += place[axis] * walk->strides[axis];
    }
    const int64_t stride = walk->strides[0];
    while (true) {
        const int64_t rows = copy_short_rows(walk, size, place, count, walk->data + offset, to);
        place[1] += rows;
        offset += rows * walk->strides[1];
        to += rows * walk->shape[0] * size;
        count -= rows * walk->shape[0];

        const int64_t run = PXF_MIN(count, walk->shape[0] - place[0]);
        const uint8_t *from = walk->data + offset;
        if (stride == size)
            memcpy(to, from, (size_t)(run * size));
        else
            for (int64_t i = 0; i < run; i++)
                memcpy(to + i * size, from + i * stride, (size_t)size);
        to += run * size;
        count -= run;
        if (count == 0)
            return;
        int32_t axis = 0;
        do {
            offset -= place[axis] * walk->strides[axis];
            place[axis++] = 0;
        } while (place[axis] + 1 == walk->shape[axis]);
        place[axis]++;
        offset += walk->strides[axis];
    }
}

void pxf_walk_gather(const pxf_walk *walk, int32_t size, int64_t first, int64_t count,
                     uint8_t *to) {
    if (size == 1)
        gather(walk, 1, first, count, to);
    else if (size == 2)
        gather(walk, 2, first, count, to);
    else if (size == 4)
        gather(walk, 4, first, count, to);
    else
        gather(walk, 8, first, count, to);
}

typedef struct piece {
    const pxf_walk_job *job;
    int64_t first;
} piece;

typedef struct cpu_run {
    PXF_VECTOR(piece) pieces;
    pxf_job_part *part;
    const void *context;
} cpu_run;

static void run_piece(void *context, size_t index) {
    const cpu_run *run = context;
    const piece own = run->pieces.items[index];
    run->part(run->context, own.job, own.first, PXF_MIN(own.job->count - own.first, CPU_PART));
}

pxf_status pxf_jobs_run_on_cpu(const pxf_jobs *jobs, pxf_thread_pool *threads, pxf_job_part *part,
                               const void *context) {
    cpu_run run = {.part = part, .context = context};
    int64_t elements = 0, pieces = 0;
    for (size_t i = 0; i < jobs->count; i++) {
        elements += jobs->items[i].count;
        pieces += PXF_DIV_UP(jobs->items[i].count, CPU_PART);
    }
    PXF_TRY(pxf_vector_reserve(&run.pieces, (size_t)pieces));
    for (size_t i = 0; i < jobs->count; i++)
        for (int64_t first = 0; first < jobs->items[i].count; first += CPU_PART)
            run.pieces.items[run.pieces.count++] = (piece){&jobs->items[i], first};
    if (elements > CPU_PART)
        pxf_parallel_for(threads, run.pieces.count, run_piece, &run);
    else
        for (size_t i = 0; i < run.pieces.count; i++)
            run_piece(&run, i);
    free(run.pieces.items);
    return PXF_OK;
}

static pxf_status use_batches(const pxf_jobs *jobs, pxf_work *work) {
    const pxf_batch *const batches[] = {jobs->output, jobs->inputs[0], jobs->inputs[1]};
    for (size_t b = 0; b < PXF_COUNT_OF(batches) && batches[b]; b++)
        PXF_TRY(pxf_batch_use(batches[b], work));
    return PXF_OK;
}

pxf_status pxf_jobs_run_on_gpu(const pxf_jobs *jobs, pxf_stream stream,
                               pxf_status (*record)(const void *context, const pxf_jobs *jobs,
                                                    pxf_work *work),
                               const void *context) {
    if (jobs->count == 0)
        return PXF_OK;
    pxf_staging staging;
    pxf_staging_init_early(&staging, jobs->output->context, stream,
                           jobs->count * (sizeof(pxf_walk_job) + sizeof(uint32_t)));
    pxf_work work = {.staging = &staging, .stream = stream};
    pxf_status status = use_batches(jobs, &work);
    if (status == PXF_OK)
        status = record(context, jobs, &work);
    return pxf_work_finish(&work, status);
}

pxf_status pxf_launch_begin(const pxf_jobs *jobs, pxf_work *work, pxf_launch_builder *builder) {
    PXF_TRY(pxf_grid_begin(work, jobs->count, &builder->grid));
    return pxf_staging_reserve(work->staging, jobs->count * sizeof(pxf_walk_job), &builder->jobs);
}

void pxf_launch_add(pxf_launch_builder *builder, const pxf_walk_job *job) {
    ((pxf_walk_job *)builder->jobs.host)[builder->grid.grid.samples] = *job;
    /* A copy of a few bytes may be all tail. */
    pxf_grid_add(&builder->grid, (uint32_t)PXF_DIV_UP(PXF_MAX(job->count, 1), PXF_WALK_BLOCK));
}
