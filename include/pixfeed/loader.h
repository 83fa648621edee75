/* The loader: reads, decodes and transforms batches ahead of their consumer, in order. */
#ifndef PIXFEED_LOADER_H
#define PIXFEED_LOADER_H

#include <pixfeed/collate.h>
#include <pixfeed/dataset.h>

/* Use a loader from one thread at a time. */
typedef struct pxf_loader pxf_loader;

typedef enum pxf_last_batch {
    PXF_LAST_BATCH_PARTIAL = 0, /* every sample is seen; the last batch may be short */
    PXF_LAST_BATCH_DROP = 1,    /* only whole batches, and as many on every rank */
    PXF_LAST_BATCH_PAD = 2,     /* likewise, filled up with samples from the start of the order */
} pxf_last_batch;

/* Images go to the bucket whose aspect ratio is nearest to theirs. A batch comes from one bucket,
 * the same on every rank, and goes through that bucket's transform. */
typedef struct pxf_bucket {
    int32_t height, width;
    pxf_transform *transform; /* may be NULL; all have the same number of views */
    uint64_t reserved[4];
} pxf_bucket;

#define PXF_MAX_BUCKETS 128

typedef struct pxf_loader_options {
    pxf_decode_options decode; /* the device, among other things */
    uint64_t seed;
    int32_t batch_size; /* default 1 */
    /* Default: the usable cores. For a GPU, 3/4 of them and at most 16, and up to 16 of the rest
     * while files that the CPU must decode hold the loader up. */
    int32_t threads;
    int32_t prefetch;   /* batches in flight; default 6 on a GPU and 3 on the CPU */
    int32_t rank;       /* this loader takes every world_size-th sample of the epoch's order */
    int32_t world_size; /* default 1 */
    pxf_last_batch last_batch;
    bool shuffle;
    bool reports; /* see pxf_loader_take_report; always so for a dataset with annotations */
    /* With `shuffle`: go through the shuffled shards in 64 streams, and shuffle only nearby samples
     * within each, so that remote storage is read in large runs. */
    bool shard_local;
    bool has_own_order;         /* see pxf_loader_set_order */
    const pxf_mix_options *mix; /* NULL, or how each batch and its labels are mixed at the end */
    const pxf_bucket *buckets;  /* in place of the loader's transform, which is then NULL */
    size_t bucket_count;
    /* For buckets: each sample's height and width. By default every header is read at the start. */
    const int32_t *image_sizes;
    pxf_progress progress; /* of that reading, in samples */
    uint64_t reserved[9];
} pxf_loader_options;

/* Starts loading epoch 0. The loader keeps its own references to the dataset and the transform,
 * which may be NULL. Order and augmentation depend only on the seed, the epoch and the sample. */
PXF_API pxf_status pxf_loader_create(pxf_dataset *dataset, pxf_transform *transform,
                                     const pxf_loader_options *options, pxf_loader **loader);

/* Stops the threads promptly. Batches that were handed over stay valid. */
PXF_API void pxf_loader_release(pxf_loader *loader);

/* Hands over the next batch, one for each view, and its int64 labels (`labels` may be NULL). Both
 * are on the loader's device and complete, for every stream, and the caller releases them. After an
 * epoch's last batch it returns PXF_END once, and then goes on with the next epoch. A failure takes
 * the place of one batch, and the loader goes on. A dataset without labels gives -1 for each. */
PXF_API pxf_status pxf_loader_next(pxf_loader *loader, pxf_batch **images, pxf_batch **labels);

/* Which samples the latest batch has. The arrays belong to the loader, until its next batch. */
typedef struct pxf_loader_batch_info {
    size_t count;
    size_t padding;          /* how many of them, at the end, only fill the batch up */
    const uint64_t *indices; /* in the dataset */
    /* Their fields after the image. NULL if the dataset has no other than a label, and for a
     * sample that failed. */
    const pxf_example *const *examples;
    size_t bucket;
    uint64_t reserved[11];
} pxf_loader_batch_info;

PXF_API pxf_status pxf_loader_get_batch_info(const pxf_loader *loader, pxf_loader_batch_info *info);

/* Hands over the report of the latest batch, which has the same samples in the same order. */
PXF_API pxf_status pxf_loader_take_report(pxf_loader *loader, pxf_report **report);

/* Waits until pxf_loader_next would not block (PXF_OK), or `seconds` have passed (PXF_TIMEOUT). */
PXF_API pxf_status pxf_loader_wait(pxf_loader *loader, double seconds);

/* Moves to the start of `epoch`. */
PXF_API pxf_status pxf_loader_set_epoch(pxf_loader *loader, uint32_t epoch);

/* For a loader with `has_own_order`, whose epochs are empty until this is called. Every epoch then
 * has these samples, in this order, shared among the ranks as usual. Each repeat of a sample has an
 * augmentation of its own. It copies them, and moves to the start of `epoch`. */
PXF_API pxf_status pxf_loader_set_order(pxf_loader *loader, uint32_t epoch, const uint64_t *indices,
                                        size_t count);

typedef enum pxf_order_kind {
    PXF_ORDER_PLAIN = 0,
    PXF_ORDER_SHUFFLED = 1,
    PXF_ORDER_SHARD_LOCAL = 2,
    PXF_ORDER_OWN = 3,
} pxf_order_kind;

#define PXF_LOADER_STATE_VERSION 1

/* How far the consumers on all ranks have come, if each has taken as many batches as this one. It
 * holds no pointer, so it may be written to a file as it is. */
typedef struct pxf_loader_state {
    uint32_t version;
    uint32_t epoch;
    uint64_t seed;
    uint64_t dataset_size, dataset_fingerprint;
    uint64_t epoch_size; /* 0 at the start of an epoch */
    pxf_order_kind order;
    uint32_t bucket_count;
    /* Of the buckets' samples, or within an epoch of an order of one's own, of that. If each rank
     * has its own order, set it to 0, which is not checked. */
    uint64_t order_fingerprint;
    uint64_t consumed[PXF_MAX_BUCKETS]; /* samples of the epoch: for each bucket, or in the first */
    uint64_t reserved[9];
} pxf_loader_state;

PXF_API pxf_status pxf_loader_get_state(const pxf_loader *loader, pxf_loader_state *state);

/* Goes on from there, with the state's seed. The device, threads, batch size and ranks may differ.
 * Another dataset or kind of order is refused, and the loader stays where it was. If nothing is
 * left of the epoch for this rank, pxf_loader_next starts with PXF_END. `is_epoch_over`, which may
 * be NULL, says whether that is so for every rank. */
PXF_API pxf_status pxf_loader_set_state(pxf_loader *loader, const pxf_loader_state *state,
                                        bool *is_epoch_over);

/* The number of batches in a whole epoch. It counts any whose samples will all be skipped. */
PXF_API size_t pxf_loader_length(const pxf_loader *loader);

/* A sample that could not be loaded. The strings belong to the loader. */
typedef struct pxf_loader_failure {
    uint64_t index; /* in the dataset */
    uint32_t epoch; /* in which it first failed */
    pxf_status status;
    const char *source;
    const char *message; /* the source and the reason */
    uint64_t reserved[4];
} pxf_loader_failure;

/* Lists the bad files in the batches so far, each once, in the order in which they were met.
 * Returns PXF_END past the last. */
PXF_API pxf_status pxf_loader_get_failure(const pxf_loader *loader, size_t number,
                                          pxf_loader_failure *failure);

typedef enum pxf_limit {
    PXF_LIMIT_CONSUMER = 0, /* batches are ready before they are asked for */
    PXF_LIMIT_READ = 1,
    PXF_LIMIT_CPU = 2,
    PXF_LIMIT_LINK = 3,
    PXF_LIMIT_GPU = 4,
} pxf_limit;

/* Totals over the batches handed over so far. */
typedef struct pxf_loader_stats {
    uint64_t batches;
    uint64_t samples;
    uint64_t bytes_read;
    uint64_t routes[PXF_ROUTE_CAPACITY]; /* samples by pxf_route; failures under NONE */
    double elapsed_seconds;              /* from the first hand-over to the latest */
    double wait_seconds;                 /* the part of that which the consumer spent waiting */
    double read_seconds;                 /* reading files, summed over threads */
    double cpu_seconds;                  /* parsing, decoding and transforming, likewise */
    double link_seconds;                 /* host-to-device copies */
    double gpu_seconds;                  /* kernels, summed over streams */
    int32_t threads;
    pxf_limit limit; /* the stage that sets the pace */
    uint64_t reserved[14];
} pxf_loader_stats;

PXF_API pxf_status pxf_loader_get_stats(pxf_loader *loader, pxf_loader_stats *stats);

#endif
