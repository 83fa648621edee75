/* Files that may still lie in pinned memory, so that their taker copies them only once. */
#ifndef PXF_CODEC_ENCODED_FILE_H
#define PXF_CODEC_ENCODED_FILE_H

#include "codec/encoder.h"
#include "device/buffer.h"

enum {
    PXF_LONG_COPY = 1 << 20, /* bytes, from which threads share it */
};

/* It starts as zeros. */
typedef struct pxf_encoded_file {
    pxf_output start; /* all of it, unless there is a rest */
    const uint8_t *rest;
    size_t rest_size;
    pxf_buffer *pinned; /* a reference to where the rest lies once its fence has passed, or NULL */
} pxf_encoded_file;

struct pxf_encoded_batch {
    size_t count;
    pxf_encoded_file files[];
};

/* As pxf_encode, but the files may have rests. Pinned memory is scarce, and a forked child lacks
 * it, so the result must be released soon. */
pxf_status pxf_encode_unsettled(pxf_batch *images, const char *format,
                                const pxf_encode_options *options, pxf_encoded_batch **encoded);

size_t pxf_encoded_files_size(const pxf_encoded_file *files, size_t count);

/* Prepares malloc to keep the memory of a batch's copies, `size` bytes in all, for the next's. */
void pxf_encoded_files_expect(size_t size);

/* Copies each file to its own place, as soon as it has arrived. A place may be the file's start. */
pxf_status pxf_encoded_files_copy(const pxf_encoded_file *files, size_t count,
                                  uint8_t *const *places);

/* Appends each file's rest to its start. */
pxf_status pxf_encoded_files_settle(pxf_encoded_file *files, size_t count);

/* Leaves zeros. */
void pxf_encoded_file_clear(pxf_encoded_file *file);

#endif
