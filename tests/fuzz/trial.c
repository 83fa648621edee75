#include "trial.h"

#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

enum {
    MAX_PIXELS = 1 << 17,
    MAX_SCANS = 70, /* more than the kernels take */
    /* Larger blocks are fresh pages, which calloc relies on to be zero. */
    LARGEST_FILLED_BLOCK = 64 << 10,
};

int __sanitizer_install_malloc_and_free_hooks(void (*on_malloc)(const volatile void *, size_t),
                                              void (*on_free)(const volatile void *));

static unsigned short random_state[3];
static uint8_t heap_fill;
static bool may_print;
static pxf_decode_options drawn_options;
static pxf_rect drawn_region;

void check_failed(const char *file, int line, const char *condition) {
    const pxf_decode_options *options = &drawn_options;
    dprintf(STDERR_FILENO,
            "%s:%d: failed: %s\n"
            "  mode %d, dtype %d, ignore_orientation %d, allow_truncated %d, has_background %d\n"
            "  region: top %d, left %d, height %d, width %d\n  last error: %s\n",
            file, line, condition, options->mode, options->dtype, options->ignore_orientation,
            options->allow_truncated, options->has_background, drawn_region.top, drawn_region.left,
            drawn_region.height, drawn_region.width, pxf_last_error());
    abort();
}

static ssize_t on_print(void *cookie, const char *text, size_t size) {
    (void)cookie;
    if (may_print)
        return (ssize_t)size;
    dprintf(STDERR_FILENO, "written to stderr: %.*s\n", (int)size, text);
    abort();
}

static void on_malloc(const volatile void *block, size_t size) {
    if (size <= LARGEST_FILLED_BLOCK)
        memset((void *)block, heap_fill, size);
}

static void on_free(const volatile void *block) {
    (void)block;
}

/* libFuzzer keeps the stream that it found at the start, and the sanitizers use the descriptor. */
void watch_process(void) {
    stderr = fopencookie(NULL, "w", (cookie_io_functions_t){.write = on_print});
    CHECK(stderr && setvbuf(stderr, NULL, _IONBF, 0) == 0);
    CHECK(__sanitizer_install_malloc_and_free_hooks(on_malloc, on_free));
}

void tolerate_printing(bool on) {
    may_print = on;
}

void fill_heap_with(uint8_t byte) {
    heap_fill = byte;
}

/* FNV-1a. */
void seed_draws(const uint8_t *data, size_t size) {
    uint64_t hash = 0xcbf29ce484222325;
    for (size_t i = 0; i < size; i++)
        hash = (hash ^ data[i]) * 0x100000001b3;
    memcpy(random_state, &hash, sizeof random_state);
}

int32_t draw(int32_t count) {
    return (int32_t)(erand48(random_state) * count);
}

pxf_decode_options draw_options(void) {
    pxf_decode_options options = {.max_pixels = MAX_PIXELS, .max_scans = MAX_SCANS};
    options.mode = (pxf_mode)draw(PXF_MODE_UNCHANGED + 1);
    options.dtype = draw(4) ? PXF_UINT8 : PXF_UINT16;
    options.ignore_orientation = draw(4) == 0;
    options.allow_truncated = draw(3) == 0;
    options.has_background = draw(4) == 0 && options.mode != PXF_MODE_UNCHANGED;
    for (size_t i = 0; i < sizeof options.background; i++)
        options.background[i] = (uint8_t)draw(UINT8_MAX + 1);
    CHECK_OK(pxf_decode_options_resolve(&options, &drawn_options));
    return drawn_options;
}

pxf_rect whole_region(const pxf_image_info *info, const pxf_decode_options *options) {
    const pxf_shape shape = pxf_decoded_shape(info, options);
    return (pxf_rect){0, 0, shape.height, shape.width};
}

/* Half of the edges are the image's own. */
static void narrow(int32_t *start, int32_t *size) {
    *start = draw(2) ? draw(*size) : 0;
    *size -= *start;
    *size -= draw(2) ? draw(*size) : 0;
}

pxf_rect draw_region(const pxf_image_info *info, const pxf_decode_options *options) {
    drawn_region = whole_region(info, options);
    if (draw(4)) {
        narrow(&drawn_region.top, &drawn_region.height);
        narrow(&drawn_region.left, &drawn_region.width);
    }
    return drawn_region;
}

void *allocate(size_t size) {
    enum {
        ALIGNMENT = 64, /* as in a batch, and in staged memory */
    };
    void *block = NULL;
    CHECK(posix_memalign(&block, ALIGNMENT, size) == 0);
    return block;
}

pxf_target make_target(const pxf_image_info *info, const pxf_decode_options *options,
                       pxf_rect region, uint8_t fill) {
    pxf_target target = pxf_target_for(info, options, region);
    target.pixels = memset(allocate(pxf_target_bytes(&target)), fill, pxf_target_bytes(&target));
    return target;
}
