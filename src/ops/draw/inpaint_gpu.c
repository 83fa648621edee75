/* The shells are measured first. The host reads their sizes, and then queues a launch for each. */
#include "ops/draw/inpaint_run.h"
#include "ops/math/result.h"

PXF_IMPORT_KERNEL(inpaint, inpaint_gaps, PXF_INPAINT_THREADS);
PXF_IMPORT_KERNEL(inpaint, inpaint_depths, PXF_INPAINT_THREADS);
PXF_IMPORT_KERNEL(inpaint, inpaint_list, PXF_INPAINT_THREADS);
PXF_IMPORT_KERNEL(inpaint, inpaint_shell, PXF_INPAINT_THREADS);

enum {
    CANVAS,
    GAPS,
    DEPTHS,
    SIZES,
    BATCHES,
};

typedef struct inpainting {
    const pxf_batch_call *call;
    pxf_inpaint_job *jobs;
    pxf_batch *batches[BATCHES];
    pxf_batch *sizes; /* on the host */
} inpainting;

/* Stages the wanted jobs, with a block for each of their rows or for each group of columns. */
static pxf_status stage_jobs(const inpainting *own, pxf_work *work, bool by_columns,
                             pxf_inpaint_args *args) {
    pxf_mirror staged;
    pxf_grid_builder grid;
    PXF_TRY(pxf_staging_reserve(work->staging, own->call->count * sizeof *own->jobs, &staged));
    PXF_TRY(pxf_grid_begin(work, own->call->count, &grid));
    for (size_t place = 0; place < own->call->count; place++) {
        if (!own->call->wanted[place])
            continue;
        const pxf_shape shape = own->jobs[place].image.shape;
        ((pxf_inpaint_job *)staged.host)[grid.grid.samples] = own->jobs[place];
        pxf_grid_add(&grid, (uint32_t)(by_columns ? PXF_DIV_UP(shape.width, PXF_INPAINT_THREADS)
                                                  : shape.height));
    }
    *args = (pxf_inpaint_args){staged.device, grid.grid};
    return PXF_OK;
}

static pxf_status record_measuring(void *context, pxf_work *work) {
    const inpainting *own = context;
    size_t bytes = 0;
    uint32_t *first = NULL; /* the samples' sizes follow each other */
    for (size_t place = 0; place < own->call->count; place++)
        if (own->call->wanted[place]) {
            first = first ? first : own->jobs[place].shells;
            bytes = (size_t)(own->jobs[place].shells + PXF_SHELLS - first) * sizeof *first;
        }
    pxf_mirror zeros;
    PXF_TRY(pxf_staging_reserve(work->staging, bytes, &zeros));
    memset(zeros.host, 0, bytes);
    PXF_TRY(pxf_work_copy(work, first, zeros.device, bytes));
    pxf_inpaint_args args;
    PXF_TRY(stage_jobs(own, work, true, &args));
    PXF_TRY(pxf_work_launch(work, &inpaint_gaps, args.grid.blocks, &args, sizeof args));
    PXF_TRY(stage_jobs(own, work, false, &args));
    return pxf_work_launch(work, &inpaint_depths, args.grid.blocks, &args, sizeof args);
}

static const uint32_t *sizes_of(const inpainting *own, size_t place) {
    return (const uint32_t *)own->sizes->samples[place].image.data;
}

/* The list has each shell in turn, and within that each sample. Sets where the shells start, and
 * points the jobs at where their own parts do. */
static pxf_status lay_out_list(const inpainting *own, pxf_work *work, uint64_t *starts) {
    const pxf_batch_call *call = own->call;
    for (size_t place = 0; place < call->count; place++)
        for (int32_t shell = 1; call->wanted[place] && shell < PXF_SHELLS; shell++)
            starts[shell + 1] += sizes_of(own, place)[shell];
    int32_t used = 1;
    for (int32_t shell = 1; shell < PXF_SHELLS; shell++) {
        used = starts[shell + 1] ? shell + 1 : used;
        starts[shell + 1] += starts[shell];
    }
    if (starts[PXF_SHELLS] > INT32_MAX)
        return pxf_fail(PXF_ERROR_ARGUMENT, "the batch's masks have %llu pixels; the limit is %d",
                        (unsigned long long)starts[PXF_SHELLS], INT32_MAX);
    uint32_t taken[PXF_SHELLS] = {0};
    for (size_t place = 0; place < call->count; place++) {
        if (!call->wanted[place])
            continue;
        pxf_mirror staged;
        PXF_TRY(pxf_staging_reserve(work->staging, (size_t)used * sizeof(uint32_t), &staged));
        for (int32_t shell = 1; shell < used; shell++) {
            ((uint32_t *)staged.host)[shell] = (uint32_t)starts[shell] + taken[shell];
            taken[shell] += sizes_of(own, place)[shell];
        }
        *(uint32_t *)staged.host = *sizes_of(own, place);
        own->jobs[place].shells = staged.device;
    }
    return PXF_OK;
}

static pxf_status record_filling(void *context, pxf_work *work) {
    uint64_t starts[PXF_SHELLS + 1] = {0};
    PXF_TRY(lay_out_list(context, work, starts));
    if (!starts[PXF_SHELLS])
        return PXF_OK;
    uint8_t *list = NULL;
    pxf_inpaint_args args;
    PXF_TRY(pxf_work_scratch(work, starts[PXF_SHELLS] * sizeof *args.pixels, &list));
    PXF_TRY(stage_jobs(context, work, false, &args));
    args.pixels = (pxf_hole_pixel *)list;
    PXF_TRY(pxf_work_launch(work, &inpaint_list, args.grid.blocks, &args, sizeof args));
    for (int32_t shell = 1; shell < PXF_SHELLS; shell++, args.pixels += args.count) {
        args.count = (uint32_t)(starts[shell + 1] - starts[shell]);
        PXF_TRY(pxf_work_launch(work, &inpaint_shell, PXF_DIV_UP(args.count, PXF_INPAINT_THREADS),
                                &args, sizeof args));
    }
    return PXF_OK;
}

static pxf_status run(inpainting *own) {
    const pxf_batch_call *call = own->call;
    pxf_batch **batches = own->batches;
    PXF_TRY(pxf_batch_call_images_like(call, batches[CANVAS],
                                       (pxf_format){PXF_INT16, PXF_LAYOUT_HW}, 1, &batches[GAPS]));
    PXF_TRY(pxf_batch_call_images_like(
        call, batches[CANVAS], (pxf_format){PXF_FLOAT32, PXF_LAYOUT_HW}, 1, &batches[DEPTHS]));
    PXF_TRY(pxf_result_of_shape(call, PXF_UINT32, (pxf_value){1, &(double){PXF_SHELLS}},
                                &batches[SIZES], &(size_t){0}));
    for (size_t place = 0; place < call->count; place++) {
        own->jobs[place].gaps = (int16_t *)batches[GAPS]->samples[place].image.data;
        own->jobs[place].depths = (float *)batches[DEPTHS]->samples[place].image.data;
        own->jobs[place].shells = (uint32_t *)batches[SIZES]->samples[place].image.data;
    }
    PXF_TRY(pxf_batch_run_work(call, record_measuring, own, batches, BATCHES));
    pxf_context *host = NULL;
    PXF_TRY(pxf_context_get(PXF_CPU, &host));
    PXF_TRY(pxf_batch_copy_on(batches[SIZES], host, 0, call->stream, &own->sizes));
    for (size_t place = 0; place < call->count; place++)
        if (call->wanted[place] && pxf_check_shells(sizes_of(own, place)) != PXF_OK) {
            pxf_prefix_error("sample %zu", place);
            return PXF_ERROR_ARGUMENT;
        }
    return pxf_batch_run_work(call, record_filling, own, batches, BATCHES);
}

pxf_status pxf_inpaint_on_gpu(const pxf_batch_call *call, pxf_inpaint_job *jobs,
                              pxf_batch *canvas) {
    inpainting own = {call, jobs, {canvas}, NULL};
    const pxf_status status = run(&own);
    for (size_t i = GAPS; i < BATCHES; i++)
        pxf_batch_release(own.batches[i]);
    pxf_batch_release(own.sizes);
    return status;
}
