/* The loader. */
#include "video.h"

#include <string.h>

static const char LOADER[] = "pixfeed.loader";

static void release_loader(PyObject *capsule) {
    pxf_loader *loader = PyCapsule_GetPointer(capsule, LOADER);
    PyThreadState *saved = PyEval_SaveThread();
    pxf_loader_release(loader);
    PyEval_RestoreThread(saved);
}

static int to_loader(PyObject *object, void *loader) {
    *(pxf_loader **)loader = PyCapsule_GetPointer(object, LOADER);
    return *(pxf_loader **)loader != NULL;
}

/* From a tuple of (height, width, transform). */
static bool read_buckets(PyObject *tuple, pxf_bucket *buckets, size_t *count) {
    *count = (size_t)PyTuple_Size(tuple);
    for (size_t i = 0; i < *count && i < PXF_MAX_BUCKETS; i++)
        if (!PyArg_ParseTuple(PyTuple_GetItem(tuple, (Py_ssize_t)i), "iiO&", &buckets[i].height,
                              &buckets[i].width, to_transform, &buckets[i].transform))
            return false;
    return true;
}

FUNCTION(loader_create) {
    pxf_dataset *dataset = NULL;
    pxf_transform *transform = NULL;
    pxf_loader_options options = {.seed = 0};
    pxf_mix_options mix;
    pxf_clip_reader clip_reader;
    pxf_bucket buckets[PXF_MAX_BUCKETS] = {{0}};
    PyObject *bucket_tuple = NULL;
    const char *sizes = NULL;
    Py_ssize_t size_bytes = 0;
    int last_batch = 0, order = 0, reports = 0;
    if (!PyArg_ParseTuple(args, "O&O&O&O&kiiiiiiipO!z#O&O&", to_dataset, &dataset, to_transform,
                          &transform, to_decode_options, &options.decode, to_mix_options, &mix,
                          &options.seed, &options.batch_size, &options.threads, &options.prefetch,
                          &options.rank, &options.world_size, &last_batch, &order, &reports,
                          &PyTuple_Type, &bucket_tuple, &sizes, &size_bytes, to_progress,
                          &options.progress, to_clip_reader, &clip_reader) ||
        !read_buckets(bucket_tuple, buckets, &options.bucket_count))
        return NULL;
    if (sizes && (size_t)size_bytes != pxf_dataset_size(dataset) * 2 * sizeof(int32_t))
        return PyErr_Format(PyExc_ValueError, "image_sizes must have a row for each of %zu samples",
                            pxf_dataset_size(dataset));
    options.mix = mix.mixup_alpha != 0 || mix.cutmix_alpha != 0 ? &mix : NULL;
    options.last_batch = (pxf_last_batch)last_batch;
    options.shuffle = order == PXF_ORDER_SHUFFLED || order == PXF_ORDER_SHARD_LOCAL;
    options.shard_local = order == PXF_ORDER_SHARD_LOCAL;
    options.has_own_order = order == PXF_ORDER_OWN;
    options.reports = reports;
    options.buckets = buckets;
    options.image_sizes = (const int32_t *)sizes;
    pxf_loader *loader = NULL;
    pxf_status status = PXF_OK;
    WITHOUT_GIL(status,
                pxf_loader_create_with_reader(dataset, transform, &options, clip_reader, &loader));
    if (status != PXF_OK)
        return PyErr_Occurred() ? NULL : raise_status(status);
    PyObject *capsule = PyCapsule_New(loader, LOADER, release_loader);
    if (!capsule)
        pxf_loader_release(loader);
    return capsule ? Py_BuildValue("Nn", capsule, (Py_ssize_t)pxf_loader_length(loader)) : NULL;
}

/* For each sample, its fields after the image, or None; or None in place of them all. */
static PyObject *batch_values(const pxf_loader_batch_info *info) {
    PyObject *rows = info->examples ? PyList_New((Py_ssize_t)info->count) : Py_BuildValue("");
    for (size_t i = 0; rows && info->examples && i < info->count; i++) {
        PyObject *row =
            info->examples[i] ? example_values(info->examples[i], 1) : Py_BuildValue("");
        if (!row || PyList_SetItem(rows, (Py_ssize_t)i, row) != 0)
            Py_CLEAR(rows);
    }
    return rows;
}

/* (views, labels, packed indices, padding, bucket, values), or None at the end of an epoch. */
FUNCTION(loader_next) {
    pxf_loader *loader = NULL;
    Py_ssize_t views = 0;
    if (!PyArg_ParseTuple(args, "O&n", to_loader, &loader, &views))
        return NULL;
    pxf_status status = PXF_TIMEOUT;
    while (status == PXF_TIMEOUT) {
        WITHOUT_GIL(status, pxf_loader_wait(loader, SIGNAL_CHECK_SECONDS));
        if (PyErr_CheckSignals() != 0)
            return NULL;
    }
    pxf_batch *images[PXF_MAX_VIEWS] = {NULL}, *labels = NULL;
    if (status == PXF_OK)
        status = pxf_loader_next(loader, images, &labels);
    if (status != PXF_OK)
        return status == PXF_END ? Py_BuildValue("") : raise_status(status);
    pxf_loader_batch_info info;
    pxf_loader_get_batch_info(loader, &info);
    return Py_BuildValue("NNy#kkN", views_or_raise(PXF_OK, images, (size_t)views),
                         batch_or_raise(PXF_OK, labels), (const char *)info.indices,
                         (Py_ssize_t)(info.count * sizeof *info.indices), info.padding, info.bucket,
                         batch_values(&info));
}

FUNCTION(loader_take_report) {
    pxf_loader *loader = NULL;
    pxf_report *report = NULL;
    if (!PyArg_ParseTuple(args, "O&", to_loader, &loader))
        return NULL;
    const pxf_status status = pxf_loader_take_report(loader, &report);
    return status == PXF_OK ? wrap_report(report) : raise_status(status);
}

FUNCTION(loader_set_epoch) {
    pxf_loader *loader = NULL;
    unsigned epoch = 0;
    if (!PyArg_ParseTuple(args, "O&I", to_loader, &loader, &epoch))
        return NULL;
    pxf_status status = PXF_OK;
    WITHOUT_GIL(status, pxf_loader_set_epoch(loader, epoch));
    return none_or_raise(status);
}

/* With packed indices. */
FUNCTION(loader_set_order) {
    pxf_loader *loader = NULL;
    unsigned epoch = 0;
    const char *indices = NULL;
    Py_ssize_t size = 0;
    if (!PyArg_ParseTuple(args, "O&Iy#", to_loader, &loader, &epoch, &indices, &size))
        return NULL;
    pxf_status status = PXF_OK;
    WITHOUT_GIL(status, pxf_loader_set_order(loader, epoch, (const uint64_t *)indices,
                                             (size_t)size / sizeof(uint64_t)));
    return none_or_raise(status);
}

/* The struct's bytes. */
FUNCTION(loader_get_state) {
    pxf_loader *loader = NULL;
    pxf_loader_state state;
    if (!PyArg_ParseTuple(args, "O&", to_loader, &loader))
        return NULL;
    pxf_status status = PXF_OK;
    WITHOUT_GIL(status, pxf_loader_get_state(loader, &state));
    return status == PXF_OK ? PyBytes_FromStringAndSize((const char *)&state, sizeof state)
                            : raise_status(status);
}

/* Gives whether the state's epoch is over. */
FUNCTION(loader_set_state) {
    pxf_loader *loader = NULL;
    const char *bytes = NULL;
    Py_ssize_t size = 0;
    pxf_loader_state state;
    if (!PyArg_ParseTuple(args, "O&y#", to_loader, &loader, &bytes, &size))
        return NULL;
    if (size != sizeof state)
        return PyErr_Format(PyExc_ValueError, "a state has %zu bytes", sizeof state);
    memcpy(&state, bytes, sizeof state);
    bool is_epoch_over = false;
    pxf_status status = PXF_OK;
    WITHOUT_GIL(status, pxf_loader_set_state(loader, &state, &is_epoch_over));
    return status == PXF_OK ? PyBool_FromLong(is_epoch_over) : raise_status(status);
}

/* (index, error), or None past the last. */
FUNCTION(loader_failure) {
    pxf_loader *loader = NULL;
    Py_ssize_t number = 0;
    pxf_loader_failure failure;
    if (!PyArg_ParseTuple(args, "O&n", to_loader, &loader, &number))
        return NULL;
    if (pxf_loader_get_failure(loader, (size_t)number, &failure) != PXF_OK)
        return Py_BuildValue("");
    return Py_BuildValue("KN", (unsigned long long)failure.index,
                         make_error(failure.status, failure.message, failure.source));
}

FUNCTION(loader_stats) {
    pxf_loader *loader = NULL;
    pxf_loader_stats stats;
    if (!PyArg_ParseTuple(args, "O&", to_loader, &loader))
        return NULL;
    const pxf_status status = pxf_loader_get_stats(loader, &stats);
    if (status != PXF_OK)
        return raise_status(status);
    return Py_BuildValue(
        "{sLsLsLsi}{sdsdsdsdsdsd}Ni", "batches", (long long)stats.batches, "samples",
        (long long)stats.samples, "bytes_read", (long long)stats.bytes_read, "threads",
        stats.threads, "elapsed", stats.elapsed_seconds, "wait", stats.wait_seconds, "read",
        stats.read_seconds, "cpu", stats.cpu_seconds, "link", stats.link_seconds, "gpu",
        stats.gpu_seconds, integer_tuple((const int64_t *)stats.routes, PXF_ROUTE_CAPACITY),
        (int)stats.limit);
}

PyMethodDef loader_methods[] = {
    METHOD(loader_create),      METHOD(loader_next),
    METHOD(loader_take_report), METHOD(loader_set_epoch),
    METHOD(loader_set_order),   METHOD(loader_get_state),
    METHOD(loader_set_state),   METHOD(loader_failure),
    METHOD(loader_stats),       {NULL},
};
