/* A loader whose dataset holds videos. The library has no video decoder: a reader supplies one. */
#ifndef PXF_LOADER_CLIPS_H
#define PXF_LOADER_CLIPS_H

#include "dataset/dataset.h"
#include "graph/execute.h"

#include <pixfeed/loader.h>

typedef struct pxf_clip_reader {
    /* Gives one FHWC sample, on the loader's device and of its dtype. `video` is a path or the
     * file's bytes. Which frames it takes may depend on `random_key`, and on nothing else that
     * varies. Many threads call it at once. A failure's message gives only the cause. */
    pxf_status (*read)(void *context, const pxf_field_value *video, uint64_t random_key,
                       pxf_batch **clip, pxf_route *route);
    void *context;
} pxf_clip_reader;

/* As pxf_loader_create. With a reader that has no function, the samples are images. */
pxf_status pxf_loader_create_with_reader(pxf_dataset *dataset, pxf_transform *transform,
                                         const pxf_loader_options *options, pxf_clip_reader reader,
                                         pxf_loader **loader);

/* The samples of a request, whose examples have been fetched. */
typedef struct pxf_videos {
    const pxf_clip_reader *reader;
    const pxf_dataset *dataset;
    const uint64_t *indices;
    pxf_example *const *examples;
} pxf_videos;

/* As pxf_execute, keeping failed samples, but with no labels. */
pxf_status pxf_execute_clips(const pxf_request *request, const pxf_videos *videos,
                             pxf_response *response);

#endif
