/* The module itself: errors and the operator registry. */
#include "binding.h"

#include <string.h>

static PyObject *error_factory;

PyObject *make_error(pxf_status status, const char *message, const char *source) {
    return PyObject_CallFunction(error_factory, "sNN", pxf_status_name(status),
                                 PyUnicode_DecodeFSDefault(message),
                                 PyUnicode_DecodeFSDefault(source));
}

PyObject *raise_status(pxf_status status) {
    if (PyErr_Occurred()) /* a signal's handler has ended the call */
        return NULL;
    PyObject *error = make_error(status, pxf_last_error(), pxf_last_error_source());
    if (error) {
        PyErr_SetObject((PyObject *)Py_TYPE(error), error);
        Py_DECREF(error);
    }
    return NULL;
}

PyObject *none_or_raise(pxf_status status) {
    return status == PXF_OK ? Py_BuildValue("") : raise_status(status);
}

int to_pointer(PyObject *object, void *pointer) {
    *(void **)pointer = PyLong_AsVoidPtr(object);
    return !PyErr_Occurred();
}

PyObject *integer_tuple(const int64_t *values, int count) {
    PyObject *tuple = PyTuple_New(count);
    for (int i = 0; tuple && i < count; i++) {
        PyObject *value = PyLong_FromLongLong(values[i]);
        if (!value || PyTuple_SetItem(tuple, i, value) != 0)
            Py_CLEAR(tuple);
    }
    return tuple;
}

FUNCTION(set_error_factory) {
    PyObject *factory = NULL;
    if (!PyArg_ParseTuple(args, "O", &factory))
        return NULL;
    Py_INCREF(factory);
    Py_XDECREF(error_factory);
    error_factory = factory;
    return Py_BuildValue("");
}

static PyObject *former_args(const pxf_op_info *op) {
    PyObject *tuple = PyTuple_New((Py_ssize_t)op->former_arg_count);
    for (size_t i = 0; tuple && i < op->former_arg_count; i++) {
        PyObject *pair = Py_BuildValue("sz", op->former_args[i].name, op->former_args[i].new_name);
        if (!pair || PyTuple_SetItem(tuple, (Py_ssize_t)i, pair) != 0)
            Py_CLEAR(tuple);
    }
    return tuple;
}

/* A plugin's texts may be in any encoding, and must not keep the registry from being read. */
static PyObject *declared_text(const char *text) {
    return PyUnicode_DecodeUTF8(text, (Py_ssize_t)strlen(text), "replace");
}

static PyObject *text_list(const char *const *texts) {
    PyObject *list = PyList_New(0);
    for (; list && texts && *texts; texts++) {
        PyObject *text = declared_text(*texts);
        if (!text || PyList_Append(list, text) != 0)
            Py_CLEAR(list);
        Py_XDECREF(text);
    }
    return list;
}

static PyObject *declared_inputs(const pxf_op_info *op) {
    const Py_ssize_t count = !op->inputs ? 0 : op->inputs->name[0] == '*' ? 1 : op->max_inputs;
    PyObject *tuple = PyTuple_New(count);
    for (Py_ssize_t i = 0; tuple && i < count; i++) {
        const pxf_input_info *input = &op->inputs[i];
        PyObject *own = Py_BuildValue("ssi", input->name, input->help, input->array_ndim);
        if (!own || PyTuple_SetItem(tuple, i, own) != 0)
            Py_CLEAR(tuple);
    }
    return tuple;
}

FUNCTION(op_at) {
    Py_ssize_t index = 0;
    if (!PyArg_ParseTuple(args, "n", &index))
        return NULL;
    const pxf_op_info *op = pxf_op_at((size_t)index);
    return op ? Py_BuildValue("sNnNNNiiNNNN", op->name, declared_text(op->help),
                              (Py_ssize_t)op->arg_count, PyBool_FromLong(op->random),
                              PyBool_FromLong(op->has_steps), PyBool_FromLong(op->needs_graph),
                              op->min_inputs, op->max_inputs, former_args(op),
                              PyBool_FromLong(op->is_custom), declared_inputs(op),
                              text_list(op->outputs))
              : Py_BuildValue("");
}

FUNCTION(plugin_load) {
    const char *path = NULL;
    const pxf_plugin *plugin = NULL;
    if (!PyArg_ParseTuple(args, "y", &path))
        return NULL;
    const pxf_status status = pxf_plugin_load(path, &plugin);
    if (status != PXF_OK)
        return raise_status(status);
    PyObject *names = PyTuple_New((Py_ssize_t)plugin->op_count);
    for (size_t i = 0; names && i < plugin->op_count; i++) {
        PyObject *name = PyUnicode_FromString(plugin->ops[i]->name);
        if (!name || PyTuple_SetItem(names, (Py_ssize_t)i, name) != 0)
            Py_CLEAR(names);
    }
    return names;
}

FUNCTION(op_arg_at) {
    Py_ssize_t op_index = 0, arg_index = 0;
    if (!PyArg_ParseTuple(args, "nn", &op_index, &arg_index))
        return NULL;
    const pxf_arg_info *arg = pxf_op_arg_at((size_t)op_index, (size_t)arg_index);
    if (!arg)
        return PyErr_Format(PyExc_IndexError, "there is no such argument");
    return Py_BuildValue("sNiiiddNiii(dddd)", arg->name, declared_text(arg->help), (int)arg->type,
                         arg->min_count, arg->max_count, arg->min, arg->max,
                         text_list(arg->choices), (int)arg->required, (int)arg->per_sample,
                         arg->default_count, arg->defaults[0], arg->defaults[1], arg->defaults[2],
                         arg->defaults[3]);
}

static PyMethodDef methods[] = {
    METHOD(set_error_factory), METHOD(op_at), METHOD(op_arg_at), METHOD(plugin_load), {NULL},
};

static struct PyModuleDef definition = {PyModuleDef_HEAD_INIT, "pixfeed._native", NULL, -1,
                                        methods};

static PyMethodDef *const method_tables[] = {
    batch_methods,      call_methods,
    collate_methods,    compiled_methods,
    dataset_methods,    device_methods,
    dlpack_methods,     encode_methods,
    folder_methods,     graph_methods,
    loader_methods,     mailbox_methods,
    pipeline_methods,   report_methods,
    sequence_methods,   shard_methods,
    storage_methods,    tfrecord_methods,
    transform_methods,  video_methods,
    webdataset_methods, NULL,
};

PyMODINIT_FUNC PyInit__native(void);

PyMODINIT_FUNC PyInit__native(void) {
    PyObject *module = PyModule_Create(&definition);
    for (PyMethodDef *const *table = method_tables; module && *table; table++)
        if (PyModule_AddFunctions(module, *table) != 0)
            Py_CLEAR(module);
    if (module && PyModule_AddStringConstant(module, "version", pxf_version()) != 0)
        Py_CLEAR(module);
    return module;
}
