/* Transforms, and the calls that take sources. */
#include "binding.h"

#include <stdlib.h>
#include <string.h>

static const char TRANSFORM[] = "pixfeed.transform";

static void release_transform(PyObject *capsule) {
    pxf_transform_release(PyCapsule_GetPointer(capsule, TRANSFORM));
}

int to_transform(PyObject *object, void *transform) {
    *(pxf_transform **)transform =
        object == Py_None ? NULL : PyCapsule_GetPointer(object, TRANSFORM);
    return !PyErr_Occurred();
}

/* The fields in their order, with the background as no bytes or three. */
int to_decode_options(PyObject *object, void *options) {
    pxf_decode_options own = {.device = PXF_CPU};
    int ignore_orientation = 0, allow_truncated = 0;
    const char *background = NULL;
    Py_ssize_t background_size = 0;
    if (!PyArg_ParseTuple(object, "iiiippy#kkIfiik", &own.device, &own.mode, &own.dtype,
                          &own.on_error, &ignore_orientation, &allow_truncated, &background,
                          &background_size, &own.max_pixels, &own.max_file_bytes, &own.max_scans,
                          &own.hw_decoder_load, &own.preallocate_width_hint,
                          &own.preallocate_height_hint, &own.memory_limit))
        return 0;
    own.ignore_orientation = ignore_orientation;
    own.allow_truncated = allow_truncated;
    own.has_background = background_size == sizeof own.background;
    if (own.has_background)
        memcpy(own.background, background, sizeof own.background);
    *(pxf_decode_options *)options = own;
    return 1;
}

/* (seed, first_random_step, stream, unfused) */
int to_run_options(PyObject *object, void *options) {
    unsigned long long seed = 0;
    unsigned first_random_step = 0;
    pxf_stream stream = NULL;
    int unfused = 0;
    if (!PyArg_ParseTuple(object, "KIO&p", &seed, &first_random_step, to_pointer, &stream,
                          &unfused))
        return 0;
    *(pxf_run_options *)options = (pxf_run_options){
        .seed = seed, .first_random_step = first_random_step, .stream = stream, .unfused = unfused};
    return 1;
}

/* Bytes are the data. A tuple is (path as bytes,) or (address, size, what keeps it alive). */
static int to_source(PyObject *object, void *address) {
    pxf_source *source = address;
    *source = (pxf_source){.path = NULL};
    char *bytes = NULL;
    Py_ssize_t size = 0;
    PyObject *owner = NULL;
    const int parsed = PyBytes_Check(object) ? PyBytes_AsStringAndSize(object, &bytes, &size) == 0
                       : PyTuple_Size(object) == 1
                           ? PyArg_ParseTuple(object, "y", &source->path)
                           : PyArg_ParseTuple(object, "O&nO", to_pointer, &bytes, &size, &owner);
    source->data = bytes;
    source->size = (size_t)size;
    return parsed;
}

/* (name, text or None, doubles as bytes, count, samples), and perhaps a node. The numbers are
 * copied, to align them. */
static bool read_arg(PyObject *tuple, pxf_arg *arg) {
    const char *numbers = NULL;
    Py_ssize_t size = 0, count = 0, samples = 0;
    if (!PyArg_ParseTuple(tuple, "szy#nn|k", &arg->name, &arg->text, &numbers, &size, &count,
                          &samples, &arg->node))
        return false;
    double *copy = malloc((size_t)size + 1);
    if (!copy)
        return PyErr_NoMemory() != NULL;
    arg->numbers = memcpy(copy, numbers, (size_t)size);
    arg->count = (size_t)count;
    arg->samples = (size_t)samples;
    return true;
}

/* NOLINTBEGIN(misc-no-recursion): Python's limit on recursion has bounded the nesting */

static bool read_steps(PyObject *tuple, pxf_step *outer);

bool read_step(PyObject *tuple, pxf_step *step) {
    PyObject *given = NULL, *inner = NULL;
    if (!PyArg_ParseTuple(tuple, "sO!O!", &step->op, &PyTuple_Type, &given, &PyTuple_Type, &inner))
        return false;
    pxf_arg *args = calloc((size_t)PyTuple_Size(given) + 1, sizeof *args);
    if (!args)
        return PyErr_NoMemory() != NULL;
    step->args = args;
    for (Py_ssize_t i = 0; i < PyTuple_Size(given); i++)
        if (!read_arg(PyTuple_GetItem(given, i), &args[i]))
            return false;
    return read_steps(inner, step);
}

static bool read_steps(PyObject *tuple, pxf_step *outer) {
    const size_t count = (size_t)PyTuple_Size(tuple);
    pxf_step *steps = calloc(count + 1, sizeof *steps);
    if (!steps)
        return PyErr_NoMemory() != NULL;
    outer->steps = steps;
    outer->step_count = count;
    for (size_t i = 0; i < count; i++)
        if (!read_step(PyTuple_GetItem(tuple, (Py_ssize_t)i), &steps[i]))
            return false;
    return true;
}

void free_step(const pxf_step *step) {
    for (const pxf_arg *arg = step->args; arg && arg->name; arg++)
        free((void *)arg->numbers);
    for (size_t i = 0; i < step->step_count; i++)
        free_step(&step->steps[i]);
    free((void *)step->args);
    free((void *)step->steps);
}

/* NOLINTEND(misc-no-recursion) */

FUNCTION(transform_create) {
    pxf_step all = {.op = NULL};
    pxf_transform *transform = NULL;
    const bool read = read_steps(args, &all);
    const pxf_status status =
        read ? pxf_transform_create(all.steps, all.step_count, &transform) : PXF_OK;
    free_step(&all);
    if (!read || status != PXF_OK)
        return read ? raise_status(status) : NULL;
    PyObject *capsule = PyCapsule_New(transform, TRANSFORM, release_transform);
    if (!capsule)
        pxf_transform_release(transform);
    return capsule;
}

PyObject *views_or_raise(pxf_status status, pxf_batch *const *views, size_t count) {
    if (status != PXF_OK)
        return raise_status(status);
    PyObject *tuple = PyTuple_New((Py_ssize_t)count);
    for (size_t i = 0; i < count; i++) {
        PyObject *view = tuple ? batch_or_raise(PXF_OK, views[i]) : NULL;
        if (!tuple)
            pxf_batch_release(views[i]);
        else if (!view || PyTuple_SetItem(tuple, (Py_ssize_t)i, view) != 0)
            Py_CLEAR(tuple);
    }
    return tuple;
}

FUNCTION(transform_apply) {
    pxf_transform *transform = NULL;
    pxf_batch *input = NULL, *out[PXF_MAX_VIEWS] = {NULL}, *views[PXF_MAX_VIEWS];
    pxf_run_options options;
    PyObject *given = NULL, *request = NULL;
    pxf_status status = PXF_OK;
    if (!PyArg_ParseTuple(args, "O&O&O&O!|O", to_transform, &transform, to_batch, &input,
                          to_run_options, &options, &PyTuple_Type, &given, &request))
        return NULL;
    for (Py_ssize_t i = 0; i < PyTuple_Size(given) && i < PXF_MAX_VIEWS; i++)
        if (!to_batch(PyTuple_GetItem(given, i), (void *)&out[i]))
            return NULL;
    options.out = out[0] ? out : NULL;
    reporting report = {NULL, NULL};
    if (!start_reporting(&report, request, pxf_batch_size(input), &options))
        return finish_reporting(&report, NULL);
    WITHOUT_GIL(status, pxf_transform_apply(transform, input, &options, views));
    return finish_reporting(&report, views_or_raise(status, views, pxf_transform_views(transform)));
}

enum {
    MOST_OUTPUTS = 8,
};

FUNCTION(op_run) {
    PyObject *described = NULL, *given = NULL;
    pxf_run_options options;
    pxf_batch *inputs[PXF_MAX_INPUTS], *outputs[MOST_OUTPUTS + 1] = {NULL};
    if (!PyArg_ParseTuple(args, "OO!O&", &described, &PyTuple_Type, &given, to_run_options,
                          &options))
        return NULL;
    /* The library refuses too many inputs before it reads any. */
    const Py_ssize_t count = PyTuple_Size(given);
    for (Py_ssize_t i = 0; i < count && i < PXF_MAX_INPUTS; i++)
        if (!to_batch(PyTuple_GetItem(given, i), (void *)&inputs[i]))
            return NULL;
    pxf_step step = {.op = NULL};
    pxf_status status = PXF_OK;
    const bool read = read_step(described, &step);
    if (read)
        WITHOUT_GIL(status, pxf_op_run(&step, inputs, (size_t)count, &options, outputs));
    free_step(&step);
    size_t made = 0;
    while (outputs[made])
        made++;
    return read ? views_or_raise(status, outputs, made) : NULL;
}

/* The caller frees them. */
static pxf_source *read_sources(PyObject *tuple) {
    pxf_source *sources = calloc((size_t)PyTuple_Size(tuple) + 1, sizeof *sources);
    if (!sources)
        return (pxf_source *)PyErr_NoMemory();
    for (Py_ssize_t i = 0; i < PyTuple_Size(tuple); i++)
        if (!to_source(PyTuple_GetItem(tuple, i), &sources[i])) {
            free(sources);
            return NULL;
        }
    return sources;
}

FUNCTION(transform_decode) {
    pxf_transform *transform = NULL;
    PyObject *given = NULL, *request = NULL;
    pxf_decode_options decode;
    pxf_run_options options;
    if (!PyArg_ParseTuple(args, "O&O!O&O&|O", to_transform, &transform, &PyTuple_Type, &given,
                          to_decode_options, &decode, to_run_options, &options, &request))
        return NULL;
    const size_t count = (size_t)PyTuple_Size(given);
    pxf_source *sources = read_sources(given);
    if (!sources)
        return NULL;
    reporting report = {NULL, NULL};
    const bool read = start_reporting(&report, request, count, &options);
    pxf_batch *views[PXF_MAX_VIEWS];
    pxf_status status = PXF_OK;
    if (read)
        WITHOUT_GIL(status,
                    pxf_transform_decode(transform, sources, count, &decode, &options, views));
    free(sources);
    return finish_reporting(
        &report, read ? views_or_raise(status, views, pxf_transform_views(transform)) : NULL);
}

FUNCTION(transform_explain) {
    pxf_transform *transform = NULL;
    pxf_decode_options decode;
    size_t length = 0;
    if (!PyArg_ParseTuple(args, "O&O&", to_transform, &transform, to_decode_options, &decode))
        return NULL;
    pxf_status status = pxf_transform_explain(transform, &decode, NULL, 0, &length);
    char *text = malloc(length + 1);
    if (!text)
        return PyErr_NoMemory();
    if (status == PXF_OK)
        status = pxf_transform_explain(transform, &decode, text, length + 1, NULL);
    PyObject *result = status == PXF_OK ? PyUnicode_FromString(text) : raise_status(status);
    free(text);
    return result;
}

/* The tuple of sources is kept for as long as the batch needs their bytes. */
FUNCTION(batch_of_sources) {
    PyObject *given = NULL;
    if (!PyArg_ParseTuple(args, "O!", &PyTuple_Type, &given))
        return NULL;
    pxf_source *sources = read_sources(given);
    if (!sources)
        return NULL;
    pxf_batch *batch = NULL;
    Py_INCREF(given);
    const pxf_status status = pxf_batch_of_sources(
        sources, (size_t)PyTuple_Size(given),
        &(pxf_wrap_options){.release = release_owner, .context = given}, &batch);
    if (status != PXF_OK)
        Py_DECREF(given);
    free(sources);
    return batch_or_raise(status, batch);
}

FUNCTION(probe) {
    pxf_source source;
    pxf_image_info info;
    pxf_status status = PXF_OK;
    int with_traits = 0;
    if (!PyArg_ParseTuple(args, "O&|p", to_source, &source, &with_traits))
        return NULL;
    WITHOUT_GIL(status, pxf_probe(&source, &info));
    if (status != PXF_OK)
        return raise_status(status);
    return Py_BuildValue(with_traits ? "siiiiiiii" : "siiiii", info.format, info.width, info.height,
                         info.channels, info.bit_depth, info.orientation, info.has_palette,
                         info.is_cmyk, info.is_gpu_decodable);
}

FUNCTION(format_name) {
    Py_ssize_t index = 0;
    if (!PyArg_ParseTuple(args, "n", &index))
        return NULL;
    return Py_BuildValue("z", pxf_format_name((size_t)index));
}

PyMethodDef transform_methods[] = {
    METHOD(transform_create),  METHOD(transform_apply),  METHOD(transform_decode),
    METHOD(transform_explain), METHOD(batch_of_sources), METHOD(probe),
    METHOD(format_name),       METHOD(op_run),           {NULL},
};
