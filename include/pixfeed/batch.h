/* Batches of images or other samples, and views of them as tensors. */
#ifndef PIXFEED_BATCH_H
#define PIXFEED_BATCH_H

#include <pixfeed/device.h>

typedef enum pxf_dtype {
    PXF_UINT8 = 0,
    PXF_FLOAT16 = 1,
    PXF_BFLOAT16 = 2,
    PXF_FLOAT32 = 3,
    PXF_INT64 = 4,
    PXF_UINT16 = 5,
    PXF_INT32 = 6,
    PXF_INT16 = 7,
    PXF_INT8 = 8,
    PXF_FLOAT64 = 9,
    PXF_BOOL = 10, /* a byte that is 0 or 1 */
    PXF_UINT32 = 11,
    PXF_UINT64 = 12,
} pxf_dtype;

#define PXF_MAX_DIMS 8

/* A description of memory. It owns nothing, and is valid while the batch behind it is. */
typedef struct pxf_tensor {
    void *data;
    pxf_device device;
    pxf_dtype dtype;
    int32_t ndim;
    /* A letter for each dimension, in any order and none twice: N (samples), F (frames), D (depth),
     * H, W and C. Whatever `ndim` is, "" names no dimension and "N" only the first. */
    char layout[12];
    int64_t shape[PXF_MAX_DIMS];
    int64_t strides[PXF_MAX_DIMS]; /* in elements; all zero means tightly packed, unless: */
    bool broadcast;                /* strides that are all zero repeat one element */
    bool read_only;
    uint64_t reserved[3];
} pxf_tensor;

/* How a sample was decoded. */
typedef enum pxf_route {
    PXF_ROUTE_NONE = 0, /* it was not, or it failed */
    PXF_ROUTE_GPU = 1,
    PXF_ROUTE_CPU = 2, /* the CPU was the device asked for, or the quicker for a lone file */
    /* Decoded on the CPU and uploaded, because: */
    PXF_ROUTE_CPU_UNSUPPORTED = 3, /* the kernels do not take this kind of file */
    PXF_ROUTE_CPU_DAMAGED = 4,     /* its entropy-coded data breaks the format */
    PXF_ROUTE_CPU_OVERFLOW = 5,    /* its coefficients may overflow libjpeg-turbo's arithmetic */
    PXF_ROUTE_CPU_PERIODIC = 6,    /* too much of it can only be decoded in sequence */
    PXF_ROUTE_CPU_MEMORY = 7,      /* decoding it on the GPU would go past memory_limit */
    PXF_ROUTE_NVJPEG = 8,          /* by nvJPEG's hardware engines, on request */
} pxf_route;

/* Arrays indexed by pxf_route have this length. */
#define PXF_ROUTE_CAPACITY 16

/* A list of samples on one device with one dtype and layout. Each sample has its own shape, strides
 * and status. A batch's description never changes, and its memory is not reused while any
 * reference to it, or to a slice of it, is held. */
typedef struct pxf_batch pxf_batch;

/* What became of one sample. The strings belong to the batch, and are "" when all is well. */
typedef struct pxf_outcome {
    pxf_status status;
    pxf_route route;
    const char *source;
    const char *message; /* the source and the reason */
    uint64_t reserved[5];
} pxf_outcome;

/* Adds a reference and returns `batch`. */
PXF_API pxf_batch *pxf_batch_retain(pxf_batch *batch);

/* Drops a reference. GPU work that is already queued, on any stream, may still use the memory. */
PXF_API void pxf_batch_release(pxf_batch *batch);

PXF_API size_t pxf_batch_size(const pxf_batch *batch);
PXF_API pxf_device pxf_batch_device(const pxf_batch *batch);

/* Views one sample. For a sample that failed, returns its status and sets its message. */
PXF_API pxf_status pxf_batch_sample(const pxf_batch *batch, size_t index, pxf_tensor *tensor);

/* Views the whole batch as one tensor, with "N" ahead of its layout, or where the wrapped tensor
 * had it. The batch must be uniform: no failed sample, one shape, and even spacing in
 * one allocation. */
PXF_API pxf_status pxf_batch_tensor(const pxf_batch *batch, pxf_tensor *tensor);

PXF_API pxf_status pxf_batch_outcome(const pxf_batch *batch, size_t index, pxf_outcome *outcome);

/* A batch of `count` samples from `first` on, sharing their memory. */
PXF_API pxf_status pxf_batch_slice(const pxf_batch *batch, size_t first, size_t count,
                                   pxf_batch **slice);

/* One batch of all the samples of `parts`, sharing their memory. The parts must agree in device,
 * dtype and layout. */
PXF_API pxf_status pxf_batch_join(const pxf_batch *const *parts, size_t count, pxf_batch **joined);

typedef struct pxf_wrap_options {
    pxf_stream stream; /* the stream on which the memory's contents become valid */
    /* Called once, from any thread, when pixfeed is done with the memory. Not called if wrapping
     * fails. */
    void (*release)(void *context);
    void *context;
    uint64_t reserved[5];
} pxf_wrap_options;

/* Makes a batch of the caller's memory, with no copy: one sample, or if the layout has "N", as many
 * as that dimension. The memory does not count towards the pool or its limit. */
PXF_API pxf_status pxf_batch_wrap(const pxf_tensor *tensor, const pxf_wrap_options *options,
                                  pxf_batch **batch);

/* Makes a batch in memory from the device's pool, tightly packed and with arbitrary contents. Only
 * the device, dtype, ndim, layout and shape of `tensor` are used. Work on `stream` may write it at
 * once; see pxf_batch_order_after. */
PXF_API pxf_status pxf_batch_empty(const pxf_tensor *tensor, pxf_stream stream, pxf_batch **batch);

/* Likewise a batch of zeros, whose samples may differ in shape. Each of `count` tensors, of which
 * there is at least one, describes a sample. They agree in device, dtype, ndim and layout, which
 * has no "N". Samples of one shape form one tensor. On a GPU, the filling is queued on `stream`. */
PXF_API pxf_status pxf_batch_zeros(const pxf_tensor *tensors, size_t count, pxf_stream stream,
                                   pxf_batch **batch);

/* Makes a batch that shows a uniform batch's memory in another way, such as sliced or permuted.
 * `tensor` is as for pxf_batch_wrap, and must lie within that memory. */
PXF_API pxf_status pxf_batch_view(const pxf_batch *batch, const pxf_tensor *tensor,
                                  pxf_batch **view);

/* The batch on `device`: a new reference if it is there already, else a copy that is complete on
 * return. */
PXF_API pxf_status pxf_batch_to(pxf_batch *batch, pxf_device device, pxf_batch **moved);

/* Makes later work on `stream` wait until the batch's contents are complete. Never blocks. */
PXF_API pxf_status pxf_batch_order_before(const pxf_batch *batch, pxf_stream stream);

/* Makes the batch's contents count as complete only after the work that is now queued on `stream`.
 * Call it after queuing your own writes to the batch. Never blocks. */
PXF_API pxf_status pxf_batch_order_after(const pxf_batch *batch, pxf_stream stream);

/* Blocks until the batch's contents are complete. */
PXF_API pxf_status pxf_batch_synchronize(const pxf_batch *batch);

#endif
