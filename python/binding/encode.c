/* Encoding a batch to a list of bytes. */
#include "binding.h"

#include "codec/encoded_file.h"

/* The bytes are not yet filled. */
static PyObject *list_places(const pxf_encoded_batch *encoded, uint8_t **places) {
    PyObject *list = PyList_New((Py_ssize_t)encoded->count);
    for (size_t i = 0; list && i < encoded->count; i++) {
        const size_t size = pxf_encoded_files_size(&encoded->files[i], 1);
        PyObject *bytes = PyBytes_FromStringAndSize(NULL, (Py_ssize_t)size);
        places[i] = bytes ? (uint8_t *)PyBytes_AsString(bytes) : NULL;
        if (!bytes || PyList_SetItem(list, (Py_ssize_t)i, bytes) != 0)
            Py_CLEAR(list);
    }
    return list;
}

static PyObject *list_files(const pxf_encoded_batch *encoded) {
    uint8_t **places = PyMem_Calloc(encoded->count, sizeof *places);
    if (!places)
        return PyErr_NoMemory();
    const size_t count = encoded->count;
    const bool takes_time = (count && encoded->files[count - 1].pinned) ||
                            pxf_encoded_files_size(encoded->files, count) >= PXF_LONG_COPY;
    PyObject *list = list_places(encoded, places);
    pxf_status status = PXF_OK;
    if (list && takes_time)
        WITHOUT_GIL(status, pxf_encoded_files_copy(encoded->files, count, places));
    else if (list)
        status = pxf_encoded_files_copy(encoded->files, count, places);
    PyMem_Free(places);
    if (status == PXF_OK)
        return list;
    Py_DECREF(list);
    return raise_status(status);
}

/* The options are the fields of pxf_encode_options, in their order. */
FUNCTION(encode) {
    pxf_batch *images = NULL;
    const char *format = NULL;
    pxf_encode_options options = {.quality = 0};
    if (!PyArg_ParseTuple(args, "O&s(iiiiibbbb)", to_batch, &images, &format, &options.quality,
                          &options.subsampling, &options.compress_level, &options.method,
                          &options.alpha_quality, &options.progressive, &options.optimize,
                          &options.lossless, &options.exact))
        return NULL;
    pxf_encoded_batch *encoded = NULL;
    pxf_status status = PXF_OK;
    WITHOUT_GIL(status, pxf_encode_unsettled(images, format, &options, &encoded));
    PyObject *list = status == PXF_OK ? list_files(encoded) : raise_status(status);
    pxf_encoded_batch_release(encoded);
    return list;
}

PyMethodDef encode_methods[] = {METHOD(encode), {NULL}};
