#include "ops/analysis/label.h"

#include "ops/analysis/inputs.h"
#include "ops/analysis/job_list.h"

#include <float.h>
#include <math.h>

PXF_IMPORT_KERNEL(label, label_mark, PXF_LABEL_THREADS);
PXF_IMPORT_KERNEL(label, label_join, PXF_LABEL_THREADS);
PXF_IMPORT_KERNEL(label, label_weigh, PXF_LABEL_THREADS);
PXF_IMPORT_KERNEL(label, label_rank, PXF_LABEL_THREADS);
PXF_IMPORT_KERNEL(label, label_total, PXF_TEAM_THREADS);
PXF_IMPORT_KERNEL(label, label_paint, PXF_LABEL_THREADS);
PXF_IMPORT_KERNEL(label, label_stats, PXF_LABEL_THREADS);
PXF_IMPORT_KERNEL(label, label_measure, PXF_LABEL_THREADS);

enum {
    CONNECTIVITY,
    STATS,
    MIN_SIZE,
    BY_VALUE,
    BACKGROUND,
    MIN_THRESHOLD,
    MAX_THRESHOLD,
};

/* How many neighbours a pixel has. */
enum {
    EDGES = 4,
    EDGES_AND_CORNERS = 8,
    FACES = 6,
    FACES_EDGES_AND_CORNERS = 26,
};

static const pxf_input_info label_inputs[] = {
    {"image", "An image, volume or clip with one channel, of any dtype."},
    {"mask", "Of the image's size. A component with a pixel where it is not 0 is never removed."},
};

static const pxf_arg_info label_args[] = {
    {"connectivity",
     "How many neighbours a pixel has: 4 or 8 in an image, and 6 or 26 in a volume. A clip takes "
     "either kind, and 6 and 26 join its frames. By default it is 8, or 26 for a volume.",
     PXF_ARG_INT, .min = EDGES, .max = FACES_EDGES_AND_CORNERS, .per_sample = true},
    {"stats", "Whether to give stats and centroids too. The call then waits for the GPU.",
     PXF_ARG_BOOL, PXF_DEFAULT(false)},
    {"min_size", "Components with fewer pixels become background, and are not numbered.",
     PXF_ARG_INT, .min = 0, .max = PXF_LABEL_PROTECTED, .per_sample = true, PXF_DEFAULT(0)},
    {"by_value", "Whether only pixels of equal value are joined, as for a map of classes.",
     PXF_ARG_BOOL, PXF_DEFAULT(false)},
    {"background", "The value that is not labelled, unless a threshold is given.", PXF_ARG_FLOAT,
     .min = -DBL_MAX, .max = DBL_MAX, .per_sample = true, PXF_DEFAULT(0)},
    {"min_threshold", "The foreground is the values from this up.", PXF_ARG_FLOAT, .min = -DBL_MAX,
     .max = DBL_MAX, .per_sample = true},
    {"max_threshold", "The foreground is the values up to this.", PXF_ARG_FLOAT, .min = -DBL_MAX,
     .max = DBL_MAX, .per_sample = true},
};

static pxf_status check_label(const pxf_value *args) {
    const int32_t neighbours = args[CONNECTIVITY].count ? pxf_int(&args[CONNECTIVITY]) : EDGES;
    if (neighbours != EDGES && neighbours != EDGES_AND_CORNERS && neighbours != FACES &&
        neighbours != FACES_EDGES_AND_CORNERS)
        return pxf_fail(PXF_ERROR_ARGUMENT, "connectivity is %d; it must be 4, 8, 6 or 26",
                        neighbours);
    return PXF_OK;
}

static size_t count_label_outputs(const pxf_value *args) {
    return pxf_int(&args[STATS]) ? 3 : 1;
}

/* A bound is rounded as the image's own values were, so that 0.1 equals a float32 0.1. */
static double bound_for(const pxf_image *image, double bound) {
    return pxf_dtype_is_float(image->dtype) && fabs(bound) <= FLT_MAX
               ? pxf_round_to(image->dtype, (float)bound)
               : bound;
}

static pxf_label_test make_test(const pxf_image *image, double low, double high, bool is_inverted) {
    pxf_label_test test = {bound_for(image, low), bound_for(image, high), is_inverted};
    const double first = fmax(ceil(low), 0), last = fmin(floor(high), UINT8_MAX);
    /* Any byte but 0 is a true bool. */
    const bool is_plain_bool = image->dtype == PXF_BOOL && first == 0 && last == 0;
    if ((image->dtype == PXF_UINT8 || is_plain_bool) && image->stride_x == 1 && first <= last) {
        test.takes_bytes = true;
        test.first = (uint8_t)first;
        test.span = (uint8_t)(last - first);
    }
    return test;
}

static pxf_label_test foreground_test(const pxf_image *image, const pxf_value *args) {
    const pxf_value low = args[MIN_THRESHOLD], high = args[MAX_THRESHOLD];
    const double background = args[BACKGROUND].numbers[0];
    return low.count || high.count ? make_test(image, low.count ? low.numbers[0] : -HUGE_VAL,
                                               high.count ? high.numbers[0] : HUGE_VAL, false)
                                   : make_test(image, background, background, true);
}

static int32_t count_axes(const pxf_batch *input) {
    return strpbrk(pxf_format_letters(&input->format), "DF") ? 3 : 2;
}

static pxf_status choose_neighbours(const pxf_batch *input, const pxf_value *given,
                                    pxf_label_job *job) {
    const bool is_volume = strchr(pxf_format_letters(&input->format), 'D');
    const int32_t neighbours = given->count ? pxf_int(given)
                               : is_volume  ? FACES_EDGES_AND_CORNERS
                                            : EDGES_AND_CORNERS;
    job->axes = count_axes(input);
    job->joins_slices = neighbours == FACES || neighbours == FACES_EDGES_AND_CORNERS;
    job->joins_diagonals = neighbours >= EDGES_AND_CORNERS;
    if (is_volume && !job->joins_slices)
        return pxf_fail(PXF_ERROR_ARGUMENT, "connectivity is %d; for a volume it must be 6 or 26",
                        neighbours);
    if (job->axes == 2 && job->joins_slices)
        return pxf_fail(PXF_ERROR_ARGUMENT,
                        "connectivity is %d, which needs a volume with a layout such as DHW; for "
                        "an image it must be 4 or 8",
                        neighbours);
    return PXF_OK;
}

static pxf_status describe_label(const pxf_batch_call *call, size_t place, const pxf_value *args,
                                 void *own) {
    pxf_label_job *job = own;
    PXF_TRY(choose_neighbours(call->inputs[0], &args[CONNECTIVITY], job));
    PXF_TRY(pxf_input_slices(call, 0, place, &job->in));
    const pxf_shape shape = job->in.first.shape;
    if (shape.channels != 1)
        return pxf_fail(PXF_ERROR_ARGUMENT, "image has %d channels; it must have 1",
                        shape.channels);
    PXF_TRY(pxf_input_mask(call, place, &job->mask));
    job->row_words = PXF_DIV_UP(shape.width, PXF_LABEL_WORD);
    const int64_t words = (int64_t)job->row_words * shape.height * job->in.depth;
    if (words > PXF_LABEL_MAX_WORDS)
        return pxf_fail(PXF_ERROR_ARGUMENT,
                        "image is %dx%dx%d; with its width rounded up to a multiple of %d, the "
                        "limit is %d voxels",
                        job->in.depth, shape.height, shape.width, PXF_LABEL_WORD,
                        PXF_LABEL_MAX_WORDS * PXF_LABEL_WORD);
    job->words = (int32_t)words;
    job->min_size = pxf_int(&args[MIN_SIZE]);
    job->by_value = pxf_int(&args[BY_VALUE]);
    job->test = foreground_test(&job->in.first, args);
    job->mask_test = make_test(&job->mask.first, 0, 0, true);
    return PXF_OK;
}

static uint32_t word_blocks(const void *job, int32_t stage) {
    (void)stage;
    return (uint32_t)PXF_DIV_UP(((const pxf_label_job *)job)->words, PXF_LABEL_THREADS);
}

static uint32_t weighed_blocks(const void *job, int32_t stage) {
    return ((const pxf_label_job *)job)->weights ? word_blocks(job, stage) : 0;
}

static uint32_t component_blocks(const void *job, int32_t stage) {
    (void)stage;
    return (uint32_t)PXF_DIV_UP(((const pxf_label_job *)job)->components, PXF_LABEL_THREADS);
}

static void carve_label(void *own, pxf_carver *carver) {
    pxf_label_job *job = own;
    const int32_t width = PXF_MIN(job->in.first.shape.width, PXF_LABEL_WORD);
    const size_t words = (size_t)job->words;
    const size_t nodes = words * (size_t)(job->by_value ? width : PXF_DIV_UP(width, 2));
    job->bits = pxf_carve(carver, words, sizeof *job->bits);
    job->ranks = pxf_carve(carver, words, sizeof *job->ranks);
    job->block_starts = pxf_carve(carver, word_blocks(job, 0), sizeof *job->block_starts);
    job->parents = pxf_carve(carver, nodes, sizeof *job->parents);
    if (job->min_size > 1)
        job->weights = pxf_carve(carver, nodes, sizeof *job->weights);
}

static pxf_status make_labels(pxf_job_list *list, pxf_batch **labels) {
    const pxf_batch *input = list->call->inputs[0];
    const pxf_format format = pxf_tensor_format(PXF_INT32, pxf_format_letters(&input->format),
                                                pxf_format_ndim(&input->format));
    PXF_TRY(pxf_batch_call_output(list->call, format, labels));
    PXF_FOR_WANTED (place, list) {
        (*labels)->dims[place] = pxf_batch_dims(input, place);
    }
    return pxf_job_list_allocate(list, *labels);
}

static pxf_status measure(pxf_job_list *list, pxf_batch **stats, pxf_batch **centroids) {
    const int32_t axes = count_axes(list->call->inputs[0]);
    PXF_TRY(pxf_job_list_read_counter(list, 0));
    PXF_TRY(pxf_job_list_rows(list, PXF_INT32, 2 * axes + 1, stats));
    PXF_TRY(pxf_job_list_rows(list, PXF_FLOAT64, axes, centroids));
    PXF_FOR_WANTED (place, list) {
        pxf_label_job *job = pxf_job_at(list, place);
        job->components = (int32_t)list->rows[place];
        job->stats = pxf_result_at(*stats, place);
        job->centroids = pxf_result_at(*centroids, place);
    }
    const pxf_job_launch launches[] = {{&label_stats, component_blocks, 0},
                                       {&label_measure, word_blocks, 0},
                                       {&label_stats, component_blocks, 1}};
    return pxf_job_list_run(list, pxf_label_measure_on_cpu, launches, PXF_COUNT_OF(launches));
}

static pxf_status run_label_jobs(pxf_job_list *list, pxf_batch **outputs) {
    PXF_TRY(pxf_job_list_describe(list, describe_label));
    PXF_TRY(make_labels(list, &outputs[0]));
    PXF_TRY(pxf_job_list_scratch(list, carve_label));
    PXF_TRY(pxf_job_list_add_counters(list));
    PXF_FOR_WANTED (place, list) {
        pxf_label_job *job = pxf_job_at(list, place);
        job->labels = pxf_result_at(outputs[0], place);
        job->count = pxf_result_at(list->counters, place);
    }
    const pxf_job_launch launches[] = {
        {&label_mark, word_blocks, 0},     {&label_join, word_blocks, 0},
        {&label_weigh, weighed_blocks, 0}, {&label_rank, word_blocks, 0},
        {&label_total, NULL, 0},           {&label_paint, word_blocks, 0}};
    PXF_TRY(pxf_job_list_run(list, pxf_label_on_cpu, launches, PXF_COUNT_OF(launches)));
    return pxf_int(&list->call->node->args.shared[STATS]) ? measure(list, &outputs[1], &outputs[2])
                                                          : PXF_OK;
}

static pxf_status run_label(const pxf_batch_call *call, pxf_batch **outputs) {
    return pxf_with_job_list(call, sizeof(pxf_label_job), run_label_jobs, outputs);
}

const pxf_op pxf_op_label = {
    .info.name = "label",
    .info.help =
        "Numbers the connected components from 1, in the raster order of their first pixels, as "
        "int32 with 0 for the background. That is exactly scipy.ndimage.label. With stats, row i "
        "of the other two results is about label i + 1, and equals row i + 1 of "
        "cv2.connectedComponentsWithStats with CCL_SAUF. stats is int32: left, top, width, height "
        "and area, or for a volume or clip left, top, front, width, height, depth and area. "
        "centroids is float64: x and y, and then z.",
    PXF_OP_INPUTS(label_inputs, 1),
    PXF_OP_OUTPUTS("labels", "stats", "centroids"),
    PXF_OP_ARGS(label_args),
    .check = check_label,
    .count_outputs = count_label_outputs,
    .run = run_label,
};
