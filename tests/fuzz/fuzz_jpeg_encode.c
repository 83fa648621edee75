/* The JPEG encoder's kernels, on the stand-in driver. Their files must be the CPU's, which
 * libjpeg-turbo writes. An input's bytes are repeated to fill a ragged batch. */
#include "device/context.h"
#include "trial.h"

#include <pixfeed/encode.h>

#include <stdlib.h>

enum {
    MOST_IMAGES = 3,
    MOST_PIXELS = 1 << 14, /* enough for several runs */
    MOST_GAP = 3,
    BEST_QUALITY = 100,
    AXES = 3,
};

int LLVMFuzzerInitialize(int *argc, char ***argv) {
    (void)argc, (void)argv;
    /* Loading the driver now lets libFuzzer see the kernels' coverage counters. */
    CHECK(setenv("PIXFEED_CUDA_DRIVER", STANDIN_PATH, true) == 0);
    pxf_context *context = NULL;
    CHECK_OK(pxf_context_get(PXF_GPU(0), &context));
    watch_process();
    return 0;
}

/* Small sizes are about as likely as large ones. */
static int32_t draw_side(int32_t most) {
    return 1 + draw(1 + draw(1 + draw(most)));
}

/* Interleaved or planar, with gaps, and with any axis reversed. The stand-in's device memory is the
 * heap, so the image has a block that ends with its last byte. Returns that block. */
static uint8_t *draw_image(const uint8_t *data, size_t size, pxf_tensor *image) {
    const int32_t side = draw_side(MOST_PIXELS / 8), other = draw_side(MOST_PIXELS / side);
    const bool is_wide = draw(2), is_planar = draw(4) == 0;
    *image =
        (pxf_tensor){.ndim = AXES,
                     .layout = "HWC",
                     .shape = {is_wide ? other : side, is_wide ? side : other, draw(3) ? 3 : 1}};
    int64_t first = draw(MOST_GAP + 1), span = 1;
    const int64_t lead = first;
    for (int i = 0; i < AXES; i++) {
        const int axis = (2 * AXES - 1 - is_planar - i) % AXES;
        const int64_t stride = span + (draw(4) ? 0 : draw(MOST_GAP + 1));
        const int64_t reach = stride * (image->shape[axis] - 1);
        const bool is_reversed = draw(8) == 0;
        image->strides[axis] = is_reversed ? -stride : stride;
        first += is_reversed ? reach : 0;
        span += reach;
    }
    uint8_t *block = allocate((size_t)(lead + span));
    for (size_t i = 0; i < (size_t)(lead + span); i++)
        block[i] = data[i % size];
    image->data = block + first;
    return block;
}

static pxf_encoded_batch *encode_on(pxf_device device, pxf_tensor *images, size_t count,
                                    const pxf_encode_options *options) {
    pxf_batch *parts[MOST_IMAGES], *batch = NULL;
    for (size_t i = 0; i < count; i++) {
        images[i].device = device;
        CHECK_OK(pxf_batch_wrap(&images[i], NULL, &parts[i]));
    }
    CHECK_OK(pxf_batch_join((const pxf_batch *const *)parts, count, &batch));
    pxf_encoded_batch *files = NULL;
    CHECK_OK(pxf_encode(batch, "jpeg", options, &files));
    pxf_batch_release(batch);
    for (size_t i = 0; i < count; i++)
        pxf_batch_release(parts[i]);
    return files;
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    if (size == 0)
        return 0;
    seed_draws(data, size);
    fill_heap_with((uint8_t)draw(UINT8_MAX + 1));
    pxf_encode_options options = {.quality = draw(2) ? BEST_QUALITY : 1 + draw(BEST_QUALITY)};
    options.subsampling = (pxf_subsampling)draw(PXF_SUBSAMPLING_420 + 1);
    options.optimize = draw(2);
    const size_t count = 1 + (size_t)draw(MOST_IMAGES);
    pxf_tensor images[MOST_IMAGES];
    uint8_t *blocks[MOST_IMAGES];
    for (size_t i = 0; i < count; i++)
        blocks[i] = draw_image(data, size, &images[i]);

    pxf_encoded_batch *made = encode_on(PXF_GPU(0), images, count, &options);
    pxf_encoded_batch *expected = encode_on(PXF_CPU, images, count, &options);
    for (size_t i = 0; i < count; i++) {
        pxf_source a, b;
        CHECK_OK(pxf_encoded_batch_sample(made, i, &a));
        CHECK_OK(pxf_encoded_batch_sample(expected, i, &b));
        CHECK(a.size == b.size && memcmp(a.data, b.data, a.size) == 0);
        free(blocks[i]);
    }
    pxf_encoded_batch_release(made);
    pxf_encoded_batch_release(expected);
    return 0;
}
