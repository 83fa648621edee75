#include "base/simd.h"
#include "ops/draw/inpaint_run.h"

/* Returns whether any pixel is known. */
static bool find_gaps(const pxf_inpaint_job *job) {
    const pxf_array mask = job->mask;
    const int32_t height = job->image.shape.height, width = job->image.shape.width;
    const bool is_dense = pxf_dtype_size(mask.dtype) == 1 && mask.strides[2] == 1;
    int16_t least = 0;
    for (int32_t y = 0; y < height; y++) {
        int16_t *restrict row = job->gaps + y * width;
        const uint8_t *bytes = pxf_array_element(&mask, 0, y, 0);
        for (int32_t x = 0; (!is_dense || !y) && x < width; x++)
            row[x] = pxf_gap_downwards(y ? row[x - width] : 0, pxf_array_is_set(&mask, 0, y, x));
        for (int32_t x = 0; is_dense && y && x < width; x++)
            row[x] = pxf_gap_downwards(row[x - width], bytes[x]);
        for (int32_t x = 0; x < width; x++)
            least = PXF_MIN(least, row[x]);
    }
    for (int32_t y = height - 2; y >= 0; y--) {
        int16_t *row = job->gaps + y * width;
        for (int32_t x = 0; x < width; x++)
            row[x] = pxf_gap_upwards(row[x + width], row[x]);
    }
    return least < 0;
}

/* Only in and near the hole. Returns the hole's size. */
static size_t find_depths(const pxf_inpaint_job *job) {
    const int32_t width = job->image.shape.width, reach = pxf_inpaint_reach(job);
    size_t count = 0;
    for (int32_t y = 0; y < job->image.shape.height; y++) {
        const int16_t *gaps = job->gaps + y * width;
        for (int32_t x = 0, next = 0; x < width; x++) {
            if (gaps[x] < -reach)
                continue;
            for (next = PXF_MAX(next, x - reach); next < PXF_MIN(x + reach + 1, width); next++)
                job->depths[y * width + next] = pxf_depth_at(gaps, width, next, reach);
            if (gaps[x] > 0) {
                job->shells[pxf_shell_of(job->depths[y * width + x])]++;
                count++;
            }
        }
    }
    return count;
}

PXF_SPECIALISED void fill_pixels(const pxf_inpaint_job *job, const int32_t *order, size_t count,
                                 bool is_bytes, int32_t channels) {
    const int32_t width = job->image.shape.width;
    for (size_t i = 0; i < count; i++)
        pxf_inpaint_pixel(job, order[i] / width, order[i] % width, is_bytes, channels);
}

static pxf_status fill_hole(const pxf_inpaint_job *job) {
    const size_t count = find_gaps(job) ? find_depths(job) : 0;
    PXF_TRY(pxf_check_shells(job->shells));
    int32_t *order = calloc(count + 1, sizeof *order);
    if (!order)
        return pxf_fail_memory("inpainting");
    for (uint32_t shell = 1, start = 0; shell < PXF_SHELLS; shell++) {
        const uint32_t size = job->shells[shell];
        job->shells[shell] = start;
        start += size;
    }
    const pxf_shape shape = job->image.shape;
    for (int32_t i = 0; count && i < shape.height * shape.width; i++)
        if (job->gaps[i] > 0)
            order[job->shells[pxf_shell_of(job->depths[i])]++] = i;
    if (job->image.dtype == PXF_UINT8 && shape.channels == 3)
        fill_pixels(job, order, count, true, 3);
    else
        fill_pixels(job, order, count, job->image.dtype == PXF_UINT8, shape.channels);
    free(order);
    return PXF_OK;
}

pxf_status pxf_inpaint_on_cpu(pxf_inpaint_job job) {
    const size_t pixels = (size_t)job.image.shape.height * (size_t)job.image.shape.width;
    job.gaps = calloc(pixels, sizeof *job.gaps);
    job.depths = calloc(pixels, sizeof *job.depths);
    job.shells = calloc(PXF_SHELLS, sizeof *job.shells);
    const pxf_status status =
        job.gaps && job.depths && job.shells ? fill_hole(&job) : pxf_fail_memory("inpainting");
    free(job.gaps);
    free(job.depths);
    free(job.shells);
    return status;
}
