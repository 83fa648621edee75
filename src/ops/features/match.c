#include "ops/features/match.h"

#include "ops/analysis/inputs.h"
#include "ops/analysis/job_list.h"

PXF_IMPORT_KERNEL(match, match_pack, PXF_MATCH_THREADS);
PXF_IMPORT_KERNEL(match, match_search, PXF_MATCH_THREADS);
PXF_IMPORT_KERNEL(match, match_list, PXF_TEAM_THREADS);

enum {
    NORM,
    NEIGHBOURS,
    CROSS_CHECK,
    RATIO,
};

enum {
    MAX_NEIGHBOURS = 64,
    MAX_COLUMNS = 16384, /* so that the squares of bytes add up in 31 bits */
};

static const pxf_input_info pairwise_match_inputs[] = {
    {"query", "N x D: a descriptor in each row. Any dtype but uint8 is read as float32.",
     .array_ndim = 2},
    {"train", "M x D: the descriptors to search.", .array_ndim = 2},
};

static const char *const norm_names[] = {"l2", "l1", "hamming", NULL};

static const pxf_arg_info pairwise_match_args[] = {
    {"norm",
     "The distance. \"hamming\" counts the bits that differ, and needs uint8. Python also takes "
     "OpenCV's constants.",
     PXF_ARG_CHOICE, .choices = norm_names, PXF_DEFAULT(PXF_MATCH_L2)},
    {"k", "How many matches each query row gets, or M if that is fewer.", PXF_ARG_INT, .min = 1,
     .max = MAX_NEIGHBOURS, .per_sample = true, PXF_DEFAULT(1)},
    {"cross_check", "Whether to keep only the pairs in which each row is the other's nearest.",
     PXF_ARG_BOOL, PXF_DEFAULT(false)},
    {"ratio",
     "Lowe's test: a match is kept only if there is a second nearest row, and the distance is "
     "under this fraction of that one's.",
     PXF_ARG_FLOAT, .min = 1e-6, .max = 1, .per_sample = true},
};

static bool has_tests(const pxf_value *args) {
    return pxf_int(&args[CROSS_CHECK]) || args[RATIO].count;
}

static pxf_status check_pairwise_match(const pxf_value *args) {
    if (has_tests(args) && pxf_int(&args[NEIGHBOURS]) > 1)
        return pxf_fail(PXF_ERROR_ARGUMENT, "k is %d; with cross_check or ratio it must be 1",
                        pxf_int(&args[NEIGHBOURS]));
    return PXF_OK;
}

static pxf_status check_sets(const pxf_match_job *job) {
    const pxf_rows *query = &job->query.rows, *train = &job->train.rows;
    if (!query->count || !train->count)
        return PXF_OK;
    if (query->columns != train->columns)
        return pxf_fail(PXF_ERROR_ARGUMENT, "query has %d columns, and train has %d",
                        query->columns, train->columns);
    if (!query->columns)
        return pxf_fail(PXF_ERROR_ARGUMENT, "query and train have no columns");
    if (job->norm == PXF_MATCH_HAMMING && !job->has_bytes)
        return pxf_fail(PXF_ERROR_ARGUMENT,
                        "query is %s and train is %s; the norm \"hamming\" needs uint8",
                        pxf_dtype_names[query->dtype], pxf_dtype_names[train->dtype]);
    return PXF_OK;
}

static pxf_status describe_match(const pxf_batch_call *call, size_t place, const pxf_value *args,
                                 void *own) {
    pxf_match_job *job = own;
    pxf_rows *query = &job->query.rows, *train = &job->train.rows;
    PXF_TRY(pxf_input_rows(call, 0, place, MAX_COLUMNS, query));
    PXF_TRY(pxf_input_rows(call, 1, place, MAX_COLUMNS, train));
    job->norm = (pxf_match_norm)pxf_int(&args[NORM]);
    job->has_bytes = query->dtype == PXF_UINT8 && train->dtype == PXF_UINT8;
    PXF_TRY(check_sets(job));
    job->cross_checks = pxf_int(&args[CROSS_CHECK]);
    job->ratio = args[RATIO].count ? args[RATIO].numbers[0] : 0;
    job->given = PXF_MIN(pxf_int(&args[NEIGHBOURS]), train->count);
    job->kept = args[RATIO].count ? PXF_MIN(2, train->count) : job->given;
    job->row_words = PXF_ROUND_UP(job->has_bytes ? PXF_DIV_UP(query->columns, 4) : query->columns,
                                  PXF_MATCH_CHUNK);
    job->query.panels = PXF_DIV_UP(query->count, PXF_MATCH_PANEL);
    job->train.panels = PXF_DIV_UP(train->count, PXF_MATCH_PANEL);
    return PXF_OK;
}

static void carve_set(pxf_match_set *set, int32_t row_words, int32_t kept, pxf_carver *carver) {
    set->words = pxf_carve(carver, (size_t)set->panels * PXF_MATCH_PANEL * (size_t)row_words,
                           sizeof *set->words);
    set->nearest = pxf_carve(carver, (size_t)(set->rows.count * kept), sizeof *set->nearest);
}

static void carve_match(void *own, pxf_carver *carver) {
    pxf_match_job *job = own;
    carve_set(&job->query, job->row_words, job->kept, carver);
    carve_set(&job->train, job->row_words, 1, carver);
    pxf_carve(carver, 1, 1); /* so that empty sets have addresses too */
}

/* Stage 1 counts the train's too. */
static uint32_t panel_blocks(const void *own, int32_t stage) {
    const pxf_match_job *job = own;
    return (uint32_t)(job->query.panels + stage * job->train.panels);
}

static void list_on_cpu(const void *job) {
    pxf_match_list(job);
}

static pxf_status run_match_jobs(pxf_job_list *list, pxf_batch **outputs) {
    const pxf_job_launch launches[] = {
        {&match_pack, panel_blocks, 1}, {&match_search, panel_blocks, 0}, {&match_list, NULL, 0}};
    const bool must_count = has_tests(list->call->node->args.shared);
    PXF_TRY(pxf_job_list_describe(list, describe_match));
    PXF_TRY(pxf_job_list_scratch(list, carve_match));
    if (must_count)
        PXF_TRY(pxf_job_list_add_counters(list));
    PXF_FOR_WANTED (place, list) {
        pxf_match_job *job = pxf_job_at(list, place);
        job->count = must_count ? pxf_result_at(list->counters, place) : NULL;
        list->rows[place] = job->query.rows.count * job->given;
    }
    if (must_count) {
        PXF_TRY(pxf_job_list_run(list, pxf_match_on_cpu, launches, PXF_COUNT_OF(launches)));
        PXF_TRY(pxf_job_list_read_counter(list, 0));
    }
    PXF_TRY(pxf_job_list_rows(list, PXF_INT32, 2, &outputs[0]));
    PXF_TRY(pxf_job_list_rows(list, PXF_FLOAT32, 0, &outputs[1]));
    PXF_FOR_WANTED (place, list) {
        pxf_match_job *job = pxf_job_at(list, place);
        job->matches = pxf_result_at(outputs[0], place);
        job->distances = pxf_result_at(outputs[1], place);
    }
    return must_count ? pxf_job_list_run(list, list_on_cpu, &launches[2], 1)
                      : pxf_job_list_run(list, pxf_match_on_cpu, launches, PXF_COUNT_OF(launches));
}

static pxf_status run_pairwise_match(const pxf_batch_call *call, pxf_batch **outputs) {
    return pxf_with_job_list(call, sizeof(pxf_match_job), run_match_jobs, outputs);
}

const pxf_op pxf_op_pairwise_match = {
    .info.name = "pairwise_match",
    .info.help =
        "Finds the k nearest train rows for each query row, as cv2.BFMatcher does. matches is "
        "int32, with a row (query index, train index) for each, in the query's order and then "
        "nearest first. Of rows that are equally near, the first wins. distances is float32. Both "
        "equal OpenCV's for uint8 and for sift's descriptors; other distances are within 1e-5 of "
        "their size. A distance that is NaN counts as infinite. With cross_check or ratio, the "
        "call waits for the GPU.",
    PXF_OP_INPUTS(pairwise_match_inputs, 2),
    PXF_OP_OUTPUTS("matches", "distances"),
    PXF_OP_ARGS(pairwise_match_args),
    .check = check_pairwise_match,
    .run = run_pairwise_match,
};
