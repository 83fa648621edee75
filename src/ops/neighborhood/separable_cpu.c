#include "ops/neighborhood/lines.h"
#include "ops/neighborhood/separable.h"

enum {
    LONGEST_ADDED_MEAN = 15, /* past it, running sums are quicker */
};

static const pxf_separable *params_of(const pxf_line_job *job) {
    return PXF_PARAMS_OF(job->task, const pxf_separable);
}

static const pxf_weight *weights_down(const pxf_line_job *job) {
    return (const pxf_weight *)job->task->data + params_of(job)->window.width;
}

static void floats_across(const pxf_line_job *job) {
    pxf_weigh_lines(job, job->task->data, 0);
}

static void floats_down(const pxf_line_job *job) {
    pxf_weigh_lines(job, &weights_down(job)->real, 0);
}

/* pxf_level_of_sum for bytes, whose products fit in 32 bits. */
PXF_SPECIALISED uint8_t byte_of_sum(const pxf_separable *own, uint32_t sum) {
    const uint32_t level = (sum + own->addend) * own->factor >> own->shift;
    return (uint8_t)PXF_MIN(level, (uint32_t)UINT8_MAX);
}

/* A row's weights add up to 256 at most, so its sum fits in 16 bits. */
PXF_SPECIALISED void weigh_bytes(pxf_line_job job, int32_t first, int count, bool continues) {
    const uint8_t *lines[PXF_LINE_GROUP];
    uint16_t weights[PXF_LINE_GROUP], *out = job.out;
    for (int k = 0; k < count; k++) {
        lines[k] = job.lines[first + k];
        weights[k] = (uint16_t)((const pxf_weight *)job.task->data)[first + k].whole;
    }
    PXF_INDEPENDENT
    for (int32_t i = 0; i < job.length; i++) {
        uint16_t sum = continues ? out[i] : 0;
        for (int k = 0; k < count; k++)
            sum = (uint16_t)(sum + weights[k] * lines[k][i]);
        out[i] = sum;
    }
}

/* A Gaussian's sum has 16 bits of fraction. It is kept as the sums of the lines' high bytes and of
 * their low ones, each of which fits in 16 bits. */
PXF_SPECIALISED void weigh_shorts(pxf_line_job job, int32_t first, int count, bool continues) {
    const uint16_t *lines[PXF_LINE_GROUP];
    uint16_t weights[PXF_LINE_GROUP], *highs = job.scratch, *lows = highs + job.length;
    for (int k = 0; k < count; k++) {
        lines[k] = job.lines[first + k];
        weights[k] = (uint16_t)weights_down(&job)[first + k].whole;
    }
    PXF_INDEPENDENT
    for (int32_t i = 0; i < job.length; i++) {
        uint16_t high = continues ? highs[i] : 1 << 7, low = continues ? lows[i] : 0;
        for (int k = 0; k < count; k++) {
            high = (uint16_t)(high + weights[k] * (uint16_t)(lines[k][i] >> 8));
            low = (uint16_t)(low + weights[k] * (uint16_t)(lines[k][i] & 0xff));
        }
        highs[i] = high;
        lows[i] = low;
        ((uint8_t *)job.out)[i] = (uint8_t)((uint16_t)(high + (low >> 8)) >> 8);
    }
}

/* The whole sum of a small mean fits in 16 bits. */
PXF_SPECIALISED void add_shorts(pxf_line_job job, int32_t first, int count, bool continues) {
    const pxf_separable own = *params_of(&job);
    const uint16_t *lines[PXF_LINE_GROUP];
    uint16_t *sums = job.scratch;
    for (int k = 0; k < count; k++)
        lines[k] = job.lines[first + k];
    PXF_INDEPENDENT
    for (int32_t i = 0; i < job.length; i++) {
        uint16_t sum = continues ? sums[i] : 0;
        for (int k = 0; k < count; k++)
            sum = (uint16_t)(sum + lines[k][i]);
        sums[i] = sum;
        ((uint8_t *)job.out)[i] = byte_of_sum(&own, sum);
    }
}

PXF_LINE_STEP(bytes_across, pxf_in_groups(job, weigh_bytes))
PXF_LINE_STEP(gaussian_down, pxf_in_groups(job, weigh_shorts))
PXF_LINE_STEP(mean_down, pxf_in_groups(job, add_shorts))

/* The sum of a window's row is the difference of two sums from the line's start. */
PXF_SPECIALISED void sum_runs(pxf_line_job job, int32_t channels) {
    const uint8_t *restrict line = job.lines[0];
    uint32_t *restrict before = (uint32_t *)job.scratch + job.length, *restrict out = job.out;
    const int32_t span = job.count * channels;
    uint32_t running[PXF_MAX_CHANNELS] = {0};
    for (int32_t i = 0; i < job.length + span; i += channels)
        for (int32_t c = 0; c < channels; c++) {
            before[i + c] = running[c];
            running[c] += line[i + c];
        }
    for (int32_t i = 0; i < job.length; i++)
        out[i] = before[i + span] - before[i];
}

PXF_SPECIALISED void sum_any_runs(const pxf_line_job *job) {
    if (job->channels == 1)
        sum_runs(*job, 1);
    else if (job->channels == 2)
        sum_runs(*job, 2);
    else if (job->channels == 3)
        sum_runs(*job, 3);
    else
        sum_runs(*job, PXF_MAX_CHANNELS);
}

/* The scratch memory starts with the sums of the window's lines but the last. */
PXF_SPECIALISED void slide_sums(pxf_line_job job, pxf_separable own) {
    uint32_t *restrict sums = job.scratch;
    uint8_t *restrict out = job.out;
    for (int32_t k = 0; job.y == 0 && k < job.count - 1; k++)
        for (int32_t i = 0; i < job.length; i++)
            sums[i] += ((const uint32_t *)job.lines[k])[i];
    const uint32_t *oldest = job.lines[0], *newest = job.lines[job.count - 1];
    const float whole = 1 << 23; /* adding it rounds */
    for (int32_t i = 0; own.factor && i < job.length; i++) {
        out[i] = byte_of_sum(&own, sums[i] + newest[i]);
        sums[i] += newest[i] - oldest[i];
    }
    for (int32_t i = 0; !own.factor && i < job.length; i++) {
        out[i] = (uint8_t)pxf_float_bits((float)(int32_t)(sums[i] + newest[i]) * own.scale + whole);
        sums[i] += newest[i] - oldest[i];
    }
}

PXF_LINE_STEP(flat_across, sum_any_runs(job))
PXF_LINE_STEP(flat_down, slide_sums(*job, *params_of(job)))

/* uint16 comes and goes as floats. */
PXF_SPECIALISED void weigh_levels(pxf_line_job job, const pxf_weight *weights) {
    uint32_t *restrict sums = memset(job.out, 0, (size_t)job.length * sizeof *sums);
    for (int32_t k = 0; k < job.count; k++) {
        const float *restrict line = job.lines[k];
        const uint32_t weight = weights[k].whole;
        for (int32_t i = 0; i < job.length; i++)
            sums[i] += weight * (uint32_t)(int32_t)line[i];
    }
}

/* pxf_level_of_sum, but for the rounding that storing does. As for bytes, a sum is kept as those of
 * the lines' high halves and of their low ones. */
PXF_SPECIALISED void weigh_sums(pxf_line_job job, const pxf_weight *weights, pxf_separable own) {
    uint32_t *restrict highs = memset(job.scratch, 0, 2 * (size_t)job.length * sizeof *highs);
    uint32_t *restrict lows = highs + job.length;
    for (int32_t k = 0; k < job.count; k++) {
        const uint32_t *restrict line = job.lines[k], weight = weights[k].whole;
        for (int32_t i = 0; i < job.length; i++) {
            highs[i] += weight * (line[i] >> 16);
            lows[i] += weight * (line[i] & 0xffff);
        }
    }
    float *restrict out = job.out;
    for (int32_t i = 0; !own.is_flat && i < job.length; i++)
        out[i] = (float)(int32_t)((highs[i] + (lows[i] >> 16) + (1 << 15)) >> 16);
    for (int32_t i = 0; own.is_flat && i < job.length; i++) {
        const int32_t high = (int32_t)(highs[i] + (lows[i] >> 16)), low = lows[i] & 0xffff;
        out[i] = ((float)high * (1 << 16) + (float)low) * own.scale;
    }
}

PXF_LINE_STEP(levels_across, weigh_levels(*job, job->task->data))
PXF_LINE_STEP(levels_down, weigh_sums(*job, weights_down(job), *params_of(job)))

static const pxf_line_filter floats = {floats_across, sizeof(float), floats_down, 0};
static const pxf_line_filter byte_gaussian = {bytes_across, sizeof(uint16_t), gaussian_down,
                                              2 * sizeof(uint16_t)};
static const pxf_line_filter short_mean = {bytes_across, sizeof(uint16_t), mean_down,
                                           sizeof(uint16_t)};
static const pxf_line_filter long_mean = {flat_across, sizeof(uint32_t), flat_down,
                                          2 * sizeof(uint32_t)};
static const pxf_line_filter levels = {levels_across, sizeof(uint32_t), levels_down,
                                       2 * sizeof(uint32_t)};

pxf_status pxf_separable_on_cpu(const pxf_task *task) {
    const pxf_separable *own = PXF_PARAMS_OF(task, const pxf_separable);
    if (!own->window.in_bytes)
        return pxf_filter_lines(task, own->is_whole ? &levels : &floats);
    const bool is_long = PXF_MAX(own->window.height, own->window.width) > LONGEST_ADDED_MEAN;
    return pxf_filter_lines(task, !own->is_flat ? &byte_gaussian
                                  : is_long     ? &long_mean
                                                : &short_mean);
}
