/* Encoding images as JPEG, PNG or WebP. */
#ifndef PIXFEED_ENCODE_H
#define PIXFEED_ENCODE_H

#include <pixfeed/decode.h>

typedef enum pxf_subsampling {
    PXF_SUBSAMPLING_DEFAULT = 0, /* 4:2:0 */
    PXF_SUBSAMPLING_444 = 1,
    PXF_SUBSAMPLING_422 = 2,
    PXF_SUBSAMPLING_420 = 3,
} pxf_subsampling;

/* Asks for 0 in a number of pxf_encode_options, where 0 itself means the default. */
#define PXF_ENCODE_ZERO (-1)

/* The names and defaults are Pillow's. Setting one that the format lacks is an error. */
typedef struct pxf_encode_options {
    int32_t quality;             /* JPEG (default 75) and WebP (default 80): up to 100 */
    pxf_subsampling subsampling; /* JPEG */
    int32_t compress_level;      /* PNG: up to 9; default 6 */
    int32_t method;              /* WebP: up to 6, which is slowest and smallest; default 4 */
    int32_t alpha_quality;       /* WebP: up to 100, the default */
    bool progressive;            /* JPEG */
    bool optimize;               /* JPEG: fits the Huffman tables to the image. PNG: level 9. */
    bool lossless;               /* WebP; `quality` is then the effort */
    bool exact;                  /* WebP: keeps the colour of clear pixels; `lossless` implies it */
    uint64_t reserved[13];
} pxf_encode_options;

/* A file's bytes for each sample of a batch. */
typedef struct pxf_encoded_batch pxf_encoded_batch;

/* A GPU encodes its own samples as baseline JPEG, to the same bytes as the CPU. For other files
 * they are downloaded, and encoded in parallel on the CPU.
 *
 * `format` is "jpeg" (or "jpg"), "png" or "webp", in any letter case. Samples have any layout and
 * strides, and 1 to 4 channels: grey, grey and alpha, RGB or RGBA. JPEG has no alpha. They are
 * uint8, or for PNG also uint16. If a sample failed earlier, the call fails with its status. */
PXF_API pxf_status pxf_encode(pxf_batch *images, const char *format,
                              const pxf_encode_options *options, pxf_encoded_batch **encoded);

PXF_API void pxf_encoded_batch_release(pxf_encoded_batch *encoded);

PXF_API size_t pxf_encoded_batch_size(const pxf_encoded_batch *encoded);

/* Sets the `data` and `size` of `file`, and zeroes the rest. The bytes belong to `encoded`. */
PXF_API pxf_status pxf_encoded_batch_sample(const pxf_encoded_batch *encoded, size_t index,
                                            pxf_source *file);

#endif
