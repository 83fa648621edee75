/* What pixfeed.video needs: a loader's way to its decoders, and streams for them to work on. */
#include "video.h"

#include "calls.h"

typedef struct clip_call {
    const pxf_field_value *video;
    uint64_t random_key;
    pxf_batch *clip;
    pxf_route route;
    pxf_error error;
} clip_call;

/* (the path or the file, as bytes; whether it is a path; the random key) */
static PyObject *describe(void *context) {
    const clip_call *own = context;
    return Py_BuildValue(
        "y#NK", own->video->data ? own->video->data : "", (Py_ssize_t)own->video->size,
        PyBool_FromLong(own->video->type == PXF_FIELD_PATH), (unsigned long long)own->random_key);
}

static pxf_status status_named(const char *name) {
    for (int status = PXF_ERROR_ARGUMENT; status < PXF_ERROR_IO; status++)
        if (strcmp(name, pxf_status_name((pxf_status)status)) == 0)
            return (pxf_status)status;
    return PXF_ERROR_IO;
}

/* From (the clip, its route), or (a failure's kind, its cause as bytes). */
static bool accept_clip(void *context, PyObject *answer) {
    clip_call *own = context;
    PyObject *first = PyTuple_GetItem(answer, 0);
    if (first && PyUnicode_Check(first)) {
        const char *kind = NULL, *cause = NULL;
        if (!PyArg_ParseTuple(answer, "sy", &kind, &cause))
            return false;
        pxf_error_capture(&own->error, pxf_fail(status_named(kind), "%s", cause));
        return true;
    }
    pxf_batch *clip = NULL;
    int route = 0;
    if (!first || !PyArg_ParseTuple(answer, "O&i", to_batch, &clip, &route))
        return false;
    own->clip = pxf_batch_retain(clip);
    own->route = (pxf_route)route;
    return true;
}

static pxf_status read_clip(void *handler, const pxf_field_value *video, uint64_t random_key,
                            pxf_batch **clip, pxf_route *route) {
    clip_call own = {video, random_key};
    PXF_TRY(call_python((python_call){(uintptr_t)handler, describe, accept_clip, &own}));
    const pxf_status status = pxf_error_raise(&own.error);
    pxf_error_clear(&own.error);
    *clip = own.clip;
    *route = own.route;
    return status;
}

int to_clip_reader(PyObject *handler, void *reader) {
    void *number = NULL;
    if (!to_pointer(handler, (void *)&number))
        return 0;
    *(pxf_clip_reader *)reader = (pxf_clip_reader){number ? read_clip : NULL, number};
    return 1;
}

static pxf_status create_stream(pxf_device device, pxf_stream *stream) {
    pxf_context *context = NULL;
    PXF_TRY(pxf_context_get(device, &context));
    return context->gpu ? pxf_stream_create(context->gpu, stream) : PXF_OK;
}

/* A stream that does not wait for the default one, and lasts as long as the process. */
FUNCTION(stream_create) {
    pxf_device device = 0;
    pxf_stream stream = NULL;
    pxf_status status = PXF_OK;
    if (!PyArg_ParseTuple(args, "i", &device))
        return NULL;
    WITHOUT_GIL(status, create_stream(device, &stream));
    return status == PXF_OK ? PyLong_FromVoidPtr(stream) : raise_status(status);
}

static pxf_status upload(const pxf_batch *batch, pxf_device device, pxf_stream stream,
                         pxf_batch **copy) {
    pxf_context *context = NULL;
    PXF_TRY(pxf_context_get(device, &context));
    return pxf_batch_copy_on(batch, context, 0, stream, copy);
}

/* Queues a copy from the host on a stream. The host's memory may change as soon as it returns. */
FUNCTION(batch_upload) {
    pxf_batch *batch = NULL, *copy = NULL;
    pxf_device device = 0;
    pxf_stream stream = NULL;
    pxf_status status = PXF_OK;
    if (!PyArg_ParseTuple(args, "O&iO&", to_batch, &batch, &device, to_pointer, &stream))
        return NULL;
    WITHOUT_GIL(status, upload(batch, device, stream, &copy));
    return batch_or_raise(status, copy);
}

PyMethodDef video_methods[] = {
    METHOD(stream_create),
    METHOD(batch_upload),
    {NULL},
};
