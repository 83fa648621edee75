/* pixfeed._native: the public C API, nearly one to one. Handles travel as capsules, which release
 * them. The package's classes are written in Python on top. */
#ifndef PXF_BINDING_H
#define PXF_BINDING_H

#define PY_SSIZE_T_CLEAN
#include <Python.h>

#include <pixfeed/pixfeed.h>

/* Runs a call that returns a status with the GIL released. */
#define WITHOUT_GIL(status, call)                                                                  \
    do {                                                                                           \
        PyThreadState *saved_ = PyEval_SaveThread();                                               \
        (status) = (call);                                                                         \
        PyEval_RestoreThread(saved_);                                                              \
    } while (0)

/* How long Ctrl-C may go unnoticed. */
#define SIGNAL_CHECK_SECONDS 0.05

#define FUNCTION(name) static PyObject *name(PyObject *Py_UNUSED(module), PyObject *args)
#define METHOD(name)                                                                               \
    { #name, name, METH_VARARGS, NULL }

extern PyMethodDef batch_methods[], collate_methods[], compiled_methods[], device_methods[],
    dlpack_methods[], encode_methods[], graph_methods[], mailbox_methods[], pipeline_methods[],
    report_methods[], transform_methods[], loader_methods[];
extern PyMethodDef call_methods[];
extern PyMethodDef storage_methods[];
extern PyMethodDef dataset_methods[];
extern PyMethodDef folder_methods[];
extern PyMethodDef shard_methods[];
extern PyMethodDef tfrecord_methods[];
extern PyMethodDef webdataset_methods[];
extern PyMethodDef sequence_methods[];
extern PyMethodDef video_methods[];

/* A new exception object for a failure. */
PyObject *make_error(pxf_status status, const char *message, const char *source);

/* Raises the thread's last failure, and returns NULL. */
PyObject *raise_status(pxf_status status);
PyObject *none_or_raise(pxf_status status);

/* Takes over the reference to `batch`, or raises `status`. */
PyObject *batch_or_raise(pxf_status status, pxf_batch *batch);

/* Likewise for a transform's views, as a tuple. */
PyObject *views_or_raise(pxf_status status, pxf_batch *const *views, size_t count);

/* Likewise for a dataset. An exception that is already set, such as a progress bar's, stands. */
PyObject *dataset_or_raise(pxf_status status, pxf_dataset *dataset);

/* A list of (type, shape, bytes), for the fields from `first` on. */
PyObject *example_values(const pxf_example *example, size_t first);

/* Converters for PyArg_ParseTuple's "O&". */
int to_batch(PyObject *object, void *batch);
int to_transform(PyObject *object, void *transform); /* None gives NULL */
int to_mix_options(PyObject *object, void *options); /* None gives zeros */
int to_pointer(PyObject *object, void *pointer);
int to_decode_options(PyObject *object, void *options);
int to_run_options(PyObject *object, void *options);
int to_dataset(PyObject *object, void *dataset);
int to_progress(PyObject *object, void *progress); /* a callable; Ctrl-C ends the task too */
int to_graph(PyObject *object, void *graph);

/* (operator, tuple of arguments, tuple of inner steps). `step` starts as zero, and is freed whether
 * reading succeeds or not. */
bool read_step(PyObject *tuple, pxf_step *step);
void free_step(const pxf_step *step);

/* Drops a reference to a Python object, on any thread, and even after Python has ended. */
void release_owner(void *owner);

bool read_ids(PyObject *tuple, pxf_node_id *ids, size_t room);

/* A handle for graph_add_function. It takes over the function's context. */
PyObject *wrap_function(pxf_function function);

/* The result points into the tuple. */
bool read_annotations(PyObject *tuple, pxf_annotations *own);

/* What a call needs for a report. All zero is empty. */
typedef struct reporting {
    pxf_annotations *annotations;
    pxf_report *report;
} reporting;

/* `request` is NULL for no report, None for one without annotations, or a tuple with those of each
 * of `count` samples. It must outlive the call. */
bool start_reporting(reporting *own, PyObject *request, size_t count, pxf_run_options *options);

/* Takes over `views`, which may be NULL after a failure, and puts any report behind them. */
PyObject *finish_reporting(reporting *own, PyObject *views);

/* Takes over the report. */
PyObject *wrap_report(pxf_report *report);

PyObject *integer_tuple(const int64_t *values, int count);

/* The whole batch if `whole`, else its first sample. */
pxf_status view_of(const pxf_batch *batch, bool whole, pxf_tensor *tensor);

#endif
