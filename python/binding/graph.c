/* Building graphs. Each function that adds a node returns the id of its first output. */
#include "binding.h"

#include <stdlib.h>

static const char GRAPH[] = "pixfeed.graph", CALLBACK[] = "pixfeed.function";

static void release_graph(PyObject *capsule) {
    pxf_graph_release(PyCapsule_GetPointer(capsule, GRAPH));
}

int to_graph(PyObject *object, void *graph) {
    *(pxf_graph **)graph = PyCapsule_GetPointer(object, GRAPH);
    return *(pxf_graph **)graph != NULL;
}

static void release_function(PyObject *capsule) {
    pxf_function *function = PyCapsule_GetPointer(capsule, CALLBACK);
    if (function->release)
        function->release(function->context);
    free(function);
}

PyObject *wrap_function(pxf_function function) {
    pxf_function *own = malloc(sizeof *own);
    PyObject *capsule = own ? PyCapsule_New(own, CALLBACK, release_function) : NULL;
    if (capsule) {
        *own = function;
        return capsule;
    }
    if (function.release)
        function.release(function.context);
    free(own);
    return PyErr_NoMemory();
}

bool read_ids(PyObject *tuple, pxf_node_id *ids, size_t room) {
    if ((size_t)PyTuple_Size(tuple) > room)
        PyErr_Format(PyExc_ValueError, "there are %zd nodes, and there may be %zu",
                     PyTuple_Size(tuple), room);
    for (Py_ssize_t i = 0; i < PyTuple_Size(tuple) && !PyErr_Occurred(); i++)
        ids[i] = PyLong_AsUnsignedLongLong(PyTuple_GetItem(tuple, i));
    return !PyErr_Occurred();
}

typedef struct node_options {
    pxf_node_options given;
    pxf_node_id inputs[PXF_MAX_INPUTS];
} node_options;

/* (inputs, origin, is_placed, device, preserve) */
static int to_node_options(PyObject *object, void *options) {
    node_options *own = options;
    PyObject *inputs = NULL;
    int is_placed = 0, preserve = 0;
    own->given = (pxf_node_options){.inputs = own->inputs};
    if (!PyArg_ParseTuple(object, "O!ypip", &PyTuple_Type, &inputs, &own->given.origin, &is_placed,
                          &own->given.device, &preserve))
        return 0;
    own->given.input_count = (size_t)PyTuple_Size(inputs);
    own->given.is_placed = is_placed;
    own->given.preserve = preserve;
    return read_ids(inputs, own->inputs, PXF_MAX_INPUTS);
}

static PyObject *id_or_raise(pxf_status status, const pxf_node_id *id) {
    return status == PXF_OK ? PyLong_FromUnsignedLongLong(*id) : raise_status(status);
}

FUNCTION(graph_create) {
    pxf_graph *graph = NULL;
    if (!PyArg_ParseTuple(args, ""))
        return NULL;
    const pxf_status status = pxf_graph_create(&graph);
    PyObject *capsule =
        status == PXF_OK ? PyCapsule_New(graph, GRAPH, release_graph) : raise_status(status);
    if (!capsule)
        pxf_graph_release(graph);
    return capsule;
}

FUNCTION(graph_add) {
    pxf_graph *graph = NULL;
    PyObject *given = NULL;
    node_options options;
    pxf_step step = {.op = NULL};
    pxf_node_id id = 0;
    if (!PyArg_ParseTuple(args, "O&OO&", to_graph, &graph, &given, to_node_options, &options))
        return NULL;
    PyObject *result = read_step(given, &step)
                           ? id_or_raise(pxf_graph_add(graph, &step, &options.given, &id), &id)
                           : NULL;
    free_step(&step);
    return result;
}

FUNCTION(graph_node_outputs) {
    pxf_graph *graph = NULL;
    pxf_node_id id = 0;
    if (!PyArg_ParseTuple(args, "O&k", to_graph, &graph, &id))
        return NULL;
    return PyLong_FromSize_t(pxf_graph_node_outputs(graph, id));
}

FUNCTION(graph_add_decode) {
    pxf_graph *graph = NULL;
    pxf_decode_options decode;
    node_options options;
    pxf_node_id id = 0;
    if (!PyArg_ParseTuple(args, "O&O&O&", to_graph, &graph, to_decode_options, &decode,
                          to_node_options, &options))
        return NULL;
    return id_or_raise(pxf_graph_add_decode(graph, &decode, &options.given, &id), &id);
}

static PyObject *add_plain(PyObject *args, pxf_status (*add)(pxf_graph *, const pxf_node_options *,
                                                             pxf_node_id *)) {
    pxf_graph *graph = NULL;
    node_options options;
    pxf_node_id id = 0;
    if (!PyArg_ParseTuple(args, "O&O&", to_graph, &graph, to_node_options, &options))
        return NULL;
    return id_or_raise(add(graph, &options.given, &id), &id);
}

FUNCTION(graph_add_transfer) {
    return add_plain(args, pxf_graph_add_transfer);
}

FUNCTION(graph_add_where) {
    return add_plain(args, pxf_graph_add_where);
}

FUNCTION(graph_add_reader) {
    pxf_graph *graph = NULL;
    pxf_dataset *dataset = NULL;
    pxf_reader_options reader = {.rank = 0};
    int shuffle = 0;
    node_options options;
    pxf_node_id id = 0;
    if (!PyArg_ParseTuple(args, "O&O&iiiiO&", to_graph, &graph, to_dataset, &dataset, &reader.rank,
                          &reader.world_size, &reader.last_batch, &shuffle, to_node_options,
                          &options))
        return NULL;
    reader.shuffle = shuffle != PXF_ORDER_PLAIN;
    reader.shard_local = shuffle == PXF_ORDER_SHARD_LOCAL;
    return id_or_raise(pxf_graph_add_reader(graph, dataset, &reader, &options.given, &id, NULL),
                       &id);
}

/* The function is None for a source that is fed. The graph takes it over. */
FUNCTION(graph_add_function) {
    pxf_graph *graph = NULL;
    PyObject *capsule = NULL;
    const char *name = NULL;
    Py_ssize_t outputs = 0;
    int is_source = 0;
    node_options options;
    pxf_node_id ids[PXF_MAX_INPUTS] = {0};
    if (!PyArg_ParseTuple(args, "O&OsnpO&", to_graph, &graph, &capsule, &name, &outputs, &is_source,
                          to_node_options, &options))
        return NULL;
    pxf_function fed = {.run = NULL};
    pxf_function *function = capsule == Py_None ? &fed : PyCapsule_GetPointer(capsule, CALLBACK);
    if (!function)
        return NULL;
    function->name = name;
    function->output_count = (size_t)outputs;
    const pxf_status status = is_source
                                  ? pxf_graph_add_source(graph, function, &options.given, ids)
                                  : pxf_graph_add_function(graph, function, &options.given, ids);
    if (status == PXF_OK)
        *function = (pxf_function){.run = NULL};
    return id_or_raise(status, ids);
}

PyMethodDef graph_methods[] = {
    METHOD(graph_create),     METHOD(graph_add),          METHOD(graph_node_outputs),
    METHOD(graph_add_decode), METHOD(graph_add_transfer), METHOD(graph_add_where),
    METHOD(graph_add_reader), METHOD(graph_add_function), {NULL},
};
