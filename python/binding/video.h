#ifndef PXF_BINDING_VIDEO_H
#define PXF_BINDING_VIDEO_H

#include "binding.h"

#include "loader/clips.h"

/* For PyArg_ParseTuple's "O&": a pxf_clip_reader from a handler's number, where 0 is none. */
int to_clip_reader(PyObject *handler, void *reader);

#endif
