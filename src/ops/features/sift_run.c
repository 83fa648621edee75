#include "ops/features/sift_run.h"

PXF_IMPORT_KERNEL(sift_pyramid, sift_enlarge, PXF_SIFT_THREADS);
PXF_IMPORT_KERNEL(sift_pyramid, sift_halve, PXF_SIFT_THREADS);
PXF_IMPORT_KERNEL(sift_pyramid, sift_blur, PXF_SIFT_THREADS);
PXF_IMPORT_KERNEL(sift_pyramid, sift_blur_down, PXF_SIFT_THREADS);
PXF_IMPORT_KERNEL(sift_pyramid, sift_blur_across, PXF_SIFT_THREADS);
PXF_IMPORT_KERNEL(sift_keypoints, sift_clear, 32);
PXF_IMPORT_KERNEL(sift_keypoints, sift_search, PXF_SIFT_THREADS);
PXF_IMPORT_KERNEL(sift_keypoints, sift_arrange, PXF_TEAM_THREADS);
PXF_IMPORT_KERNEL(sift_keypoints, sift_orient, PXF_SIFT_ORIENT_THREADS);
PXF_IMPORT_KERNEL(sift_keypoints, sift_describe, PXF_SIFT_DESCRIPTOR);

enum {
    /* Photos have fewer extrema than this allows for. An image with more is searched again. */
    PIXELS_FOR_A_KEY = 32,
    MAX_LAUNCHES = PXF_SIFT_MAX_OCTAVES * (1 + 2 * (PXF_SIFT_MAX_LAYERS + PXF_SIFT_EXTRA_LAYERS)),
};

static void carve_keys(void *own, pxf_carver *carver) {
    pxf_sift_job *job = own;
    job->keys = pxf_carve(carver, (size_t)job->capacity, sizeof *job->keys);
}

static void carve_pyramid(void *own, pxf_carver *carver) {
    pxf_sift_job *job = own;
    const int32_t layers = job->layers + PXF_SIFT_EXTRA_LAYERS;
    int64_t spare = job->octaves->pitch + 2 * PXF_SIFT_MAX_RADIUS;
    for (int32_t layer = 0; layer < layers; layer++)
        if (job->blurs[layer].radius > PXF_SIFT_TILE_RADIUS)
            spare = PXF_MAX(spare, pxf_sift_layer_size(job->octaves));
    for (pxf_sift_octave *octave = job->octaves; octave < job->octaves + job->octave_count;
         octave++)
        octave->layers =
            pxf_carve(carver, (size_t)(layers * pxf_sift_layer_size(octave)), sizeof(float));
    job->spare = pxf_carve(carver, (size_t)spare, sizeof(float));
    job->capacity = PXF_DIV_UP(job->in.shape.height * job->in.shape.width, PIXELS_FOR_A_KEY);
    carve_keys(job, carver);
}

static void carve_extrema(void *own, pxf_carver *carver) {
    pxf_sift_job *job = own;
    job->extrema = pxf_carve(carver, (size_t)job->key_count, sizeof *job->extrema);
}

size_t pxf_sift_scratch_size(pxf_sift_job job) {
    pxf_carver measure = {NULL, 0};
    carve_pyramid(&job, &measure);
    return measure.size;
}

static uint32_t count_tiles(int32_t height, int32_t width) {
    return (uint32_t)(PXF_DIV_UP(height, PXF_SIFT_TILE_HEIGHT) *
                      PXF_DIV_UP(width, PXF_SIFT_TILE_WIDTH));
}

static uint32_t image_blocks(const void *own, int32_t stage) {
    const pxf_sift_job *job = own;
    return stage < job->octave_count ? count_tiles(job->in.shape.height, job->in.shape.width) : 0;
}

/* The octaves that a job lacks have no size. */
static uint32_t layer_blocks(const void *job, int32_t stage) {
    const pxf_sift_octave *octave =
        &((const pxf_sift_job *)job)->octaves[stage % PXF_SIFT_MAX_OCTAVES];
    return count_tiles(octave->height, octave->width);
}

static uint32_t search_blocks(const void *own, int32_t stage) {
    const pxf_sift_job *job = own;
    if (stage >= job->octave_count)
        return 0;
    const pxf_sift_octave *octave = &job->octaves[stage];
    return (uint32_t)(PXF_DIV_UP(octave->height - 2 * PXF_SIFT_BORDER, PXF_SIFT_SEARCH_HEIGHT) *
                      PXF_DIV_UP(octave->width - 2 * PXF_SIFT_BORDER, PXF_SIFT_SEARCH_WIDTH));
}

static uint32_t key_blocks(const void *job, int32_t stage) {
    (void)stage;
    return (uint32_t)((const pxf_sift_job *)job)->key_count;
}

static uint32_t row_blocks(const void *job, int32_t stage) {
    (void)stage;
    return (uint32_t)((const pxf_sift_job *)job)->rows;
}

/* `any` is a job, for the blurs that they all share. */
static pxf_status build_pyramids(pxf_job_list *list, const pxf_sift_job *any) {
    pxf_job_launch launches[MAX_LAUNCHES];
    size_t count = 0;
    for (int32_t octave = 0; octave < PXF_SIFT_MAX_OCTAVES; octave++) {
        launches[count++] = octave ? (pxf_job_launch){&sift_halve, layer_blocks, octave}
                                   : (pxf_job_launch){&sift_enlarge, image_blocks, 0};
        for (int32_t layer = octave > 0; layer < any->layers + PXF_SIFT_EXTRA_LAYERS; layer++) {
            const int32_t stage = pxf_sift_stage(octave, layer);
            const bool is_wide = any->blurs[layer].radius > PXF_SIFT_TILE_RADIUS;
            launches[count++] =
                (pxf_job_launch){is_wide ? &sift_blur_down : &sift_blur, layer_blocks, stage};
            if (is_wide)
                launches[count++] = (pxf_job_launch){&sift_blur_across, layer_blocks, stage};
        }
    }
    return pxf_job_list_run(list, pxf_sift_build_on_cpu, launches, count);
}

/* Sets each job's key_count, and its capacity to what another search would need. */
static pxf_status search(pxf_job_list *list, bool *overflows) {
    pxf_job_launch launches[1 + PXF_SIFT_MAX_OCTAVES] = {{&sift_clear, NULL, 0}};
    for (int32_t octave = 0; octave < PXF_SIFT_MAX_OCTAVES; octave++)
        launches[1 + octave] = (pxf_job_launch){&sift_search, search_blocks, octave};
    PXF_TRY(pxf_job_list_run(list, pxf_sift_search_on_cpu, launches, PXF_COUNT_OF(launches)));
    PXF_TRY(pxf_job_list_read_counter(list, 0));
    PXF_FOR_WANTED (place, list) {
        pxf_sift_job *job = pxf_job_at(list, place);
        job->key_count = (int32_t)list->rows[place];
        *overflows = *overflows || job->key_count > job->capacity;
        job->capacity = job->key_count;
    }
    return PXF_OK;
}

static pxf_status find_extrema(pxf_job_list *list) {
    const pxf_sift_job *any = pxf_job_at(list, 0);
    PXF_TRY(pxf_job_list_scratch(list, carve_pyramid));
    PXF_TRY(pxf_job_list_add_counters(list));
    PXF_FOR_WANTED (place, list) {
        pxf_sift_job *job = pxf_job_at(list, place);
        job->counts = pxf_result_at(list->counters, place);
        any = job;
    }
    PXF_TRY(build_pyramids(list, any));
    bool overflows = false;
    PXF_TRY(search(list, &overflows));
    if (!overflows)
        return PXF_OK;
    PXF_TRY(pxf_job_list_scratch(list, carve_keys));
    return search(list, &overflows);
}

pxf_status pxf_sift_run(pxf_job_list *list, pxf_dtype descriptor_dtype, pxf_batch **outputs) {
    PXF_TRY(find_extrema(list));
    PXF_TRY(pxf_job_list_scratch(list, carve_extrema));
    const pxf_job_launch launches[] = {
        {&sift_arrange, NULL, 0}, {&sift_orient, key_blocks, 0}, {&sift_arrange, NULL, 1}};
    PXF_TRY(pxf_job_list_run(list, pxf_sift_orient_on_cpu, launches, PXF_COUNT_OF(launches)));
    PXF_TRY(pxf_job_list_read_counter(list, 1));
    PXF_TRY(pxf_job_list_rows(list, PXF_FLOAT32, PXF_KEYPOINT_COLUMNS, &outputs[0]));
    PXF_TRY(pxf_job_list_rows(list, descriptor_dtype, PXF_SIFT_DESCRIPTOR, &outputs[1]));
    PXF_FOR_WANTED (place, list) {
        pxf_sift_job *job = pxf_job_at(list, place);
        job->rows = (int32_t)list->rows[place];
        job->keypoints = pxf_result_at(outputs[0], place);
        job->descriptors = pxf_result_at(outputs[1], place);
        job->descriptor_dtype = descriptor_dtype;
    }
    return pxf_job_list_run(list, pxf_sift_describe_on_cpu,
                            &(pxf_job_launch){&sift_describe, row_blocks, 0}, 1);
}
