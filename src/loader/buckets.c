#include "loader/buckets.h"

#include "base/hash.h"
#include "base/task.h"
#include "codec/codec.h"
#include "dataset/blend.h"

enum {
    SAMPLES_A_TURN = 64,
    RETRIES = 3,
};

typedef struct sorting {
    const pxf_dataset *dataset;
    const pxf_loader_options *options;
    const pxf_decode_options *decode;
    uint8_t *choices;
} sorting;

/* By the factor between two ratios. Division is exact to the last bit on every machine, which a
 * logarithm is not, so all ranks agree. */
static uint8_t nearest_bucket(const pxf_loader_options *options, int32_t height, int32_t width) {
    size_t nearest = 0;
    double least = 0;
    for (size_t i = 0; i < options->bucket_count; i++) {
        const double a = (double)width * options->buckets[i].height;
        const double b = (double)height * options->buckets[i].width;
        const double factor = PXF_MAX(a, b) / PXF_MIN(a, b);
        if (i == 0 || factor < least) {
            nearest = i;
            least = factor;
        }
    }
    return (uint8_t)nearest;
}

static pxf_status sort_sample(const sorting *own, uint64_t index, pxf_example *example) {
    pxf_file image;
    PXF_TRY(pxf_dataset_open(own->dataset, index, example, false, &image));
    pxf_encoded encoded;
    uint8_t *header = NULL;
    const pxf_status status = pxf_encoded_open_file(&image, own->decode, &encoded, &header);
    if (status == PXF_OK) {
        const pxf_shape shape = pxf_decoded_shape(&encoded.info, own->decode);
        own->choices[index] = nearest_bucket(own->options, shape.height, shape.width);
    }
    free(header);
    pxf_file_close(&image);
    return status;
}

/* A read may fail on one rank alone, whose buckets would then differ from the others'. */
static pxf_status sort_again(const sorting *own, uint64_t index, pxf_example **example) {
    pxf_example_release(*example);
    PXF_TRY(pxf_dataset_fetch(own->dataset, &index, 1, example));
    return sort_sample(own, index, *example);
}

/* Remote storage has done its own retrying, and may well answer the next rank. */
static bool is_bad_file(const pxf_dataset *dataset, uint64_t index, pxf_status status) {
    return status >= PXF_ERROR_EMPTY && !pxf_dataset_is_outage(dataset, index, status);
}

static pxf_status sort_turn(void *context, size_t turn, pxf_task *task) {
    const sorting *own = context;
    const size_t first = turn * SAMPLES_A_TURN;
    const size_t count = PXF_MIN(own->dataset->size - first, (size_t)SAMPLES_A_TURN);
    uint64_t indices[SAMPLES_A_TURN] = {0};
    pxf_example *examples[SAMPLES_A_TURN];
    for (size_t i = 0; i < count; i++)
        indices[i] = first + i;
    pxf_status status = pxf_dataset_fetch(own->dataset, indices, count, examples);
    for (size_t i = 0; i < count && status == PXF_OK; i++) {
        status = sort_sample(own, indices[i], examples[i]);
        for (int retry = 0; retry < RETRIES && status == PXF_ERROR_IO && !own->dataset->is_remote;
             retry++)
            status = sort_again(own, indices[i], &examples[i]);
        if (status == PXF_OK || is_bad_file(own->dataset, indices[i], status))
            status = pxf_task_advance(task, 1);
        else
            pxf_dataset_blame(own->dataset, indices[i], examples[i]);
    }
    for (size_t i = 0; i < count; i++)
        pxf_example_release(examples[i]);
    return status;
}

static pxf_status choose(sorting *own) {
    const size_t size = own->dataset->size;
    const int32_t *given = own->options->image_sizes;
    if (!given)
        return pxf_task_run(PXF_DIV_UP(size, SAMPLES_A_TURN), sort_turn, own,
                            &own->options->progress, size);
    for (size_t i = 0; i < size; i++, given += 2) {
        if (given[0] < 1 || given[1] < 1)
            return pxf_fail(PXF_ERROR_ARGUMENT, "image_sizes gives sample %zu the size %d by %d", i,
                            given[0], given[1]);
        own->choices[i] = nearest_bucket(own->options, given[0], given[1]);
    }
    return PXF_OK;
}

static void gather(const sorting *own, pxf_buckets *buckets) {
    const size_t size = own->dataset->size;
    uint64_t next[PXF_MAX_BUCKETS] = {0};
    buckets->count = own->options->bucket_count;
    buckets->fingerprint = pxf_hash_bytes(0, own->choices, size);
    for (size_t i = 0; i < size; i++)
        buckets->starts[own->choices[i] + 1]++;
    for (size_t i = 0; i < buckets->count; i++) {
        next[i] = buckets->starts[i];
        buckets->starts[i + 1] += buckets->starts[i];
    }
    for (size_t i = 0; i < size; i++)
        buckets->members[next[own->choices[i]]++] = (uint32_t)i;
}

pxf_status pxf_buckets_create(const pxf_dataset *dataset, const pxf_loader_options *options,
                              const pxf_decode_options *decode, pxf_buckets **buckets) {
    if (dataset->size > UINT32_MAX)
        return pxf_fail(PXF_ERROR_ARGUMENT, "buckets hold fewer than 2^32 samples");
    for (size_t i = 0; i < options->bucket_count; i++) {
        const pxf_bucket *bucket = &options->buckets[i];
        PXF_CHECK_RESERVED(bucket, "pxf_bucket");
        if (bucket->height < 1 || bucket->width < 1)
            return pxf_fail(PXF_ERROR_ARGUMENT, "bucket %zu has the size %d by %d", i,
                            bucket->height, bucket->width);
    }
    sorting own = {dataset, options, decode, calloc(dataset->size, 1)};
    pxf_buckets *made = calloc(1, sizeof *made + dataset->size * sizeof *made->members);
    const pxf_status status = own.choices && made ? choose(&own) : pxf_fail_memory("buckets");
    if (status == PXF_OK) {
        gather(&own, made);
        *buckets = made;
    } else {
        free(made);
    }
    free(own.choices);
    return status;
}
