#include "codec/rows.h"

#include "base/simd.h"

#ifdef __x86_64__
#include <immintrin.h>
#endif

typedef struct rgba {
    uint32_t red, green, blue, alpha;
} rgba;

/* Where a row's pixels go. */
typedef struct line {
    uint8_t *first;
    ptrdiff_t step;
} line;

static line line_of(const pxf_target *target, int32_t row) {
    const ptrdiff_t pixel = (ptrdiff_t)target->channels << target->wide;
    const ptrdiff_t pitch = pixel * pxf_target_shape(target).width;
    const ptrdiff_t along = target->transposed ? pitch : pixel;
    const ptrdiff_t across = target->transposed ? pixel : pitch;
    uint8_t *start =
        target->pixels + across * (target->mirror_y ? target->stored.height - 1 - row : row);
    return target->mirror_x ? (line){start + along * (target->stored.width - 1), -along}
                            : (line){start, along};
}

PXF_SPECIALISED uint32_t widen(uint32_t level, bool wide) {
    return wide ? level * 257 : level;
}

PXF_SPECIALISED uint32_t load(const uint8_t *pixel, int channel, bool wide) {
    uint16_t sample = 0;
    if (!wide)
        return pixel[channel];
    memcpy(&sample, pixel + sizeof sample * (size_t)channel, sizeof sample);
    return sample;
}

/* Narrowing comes before any arithmetic, as in Pillow. */
PXF_SPECIALISED uint32_t load_as(const uint8_t *pixel, int channel, bool from_wide, bool wide) {
    const uint32_t sample = load(pixel, channel, from_wide);
    return from_wide && !wide ? sample >> 8 : sample;
}

PXF_SPECIALISED void store(uint8_t *pixel, int channel, bool wide, uint32_t value) {
    pxf_store_bits(pixel + (channel << wide), wide ? 2 : 1, value);
}

/* `value` over the full level, to nearest. */
PXF_SPECIALISED uint32_t divide_by_full(uint32_t value, bool wide) {
    return wide ? (value + 32767) / 65535 : (value + 127) / 255;
}

PXF_SPECIALISED rgba read_pixel(const uint8_t *pixel, pxf_row_format from, bool wide) {
    const uint32_t full = widen(255, wide), first = load_as(pixel, 0, from.wide, wide);
    if (from.color == PXF_COLOR_GREY)
        return (rgba){first, first, first, full};
    if (from.color == PXF_COLOR_GREY_ALPHA)
        return (rgba){first, first, first, load_as(pixel, 1, from.wide, wide)};
    if (from.color >= PXF_COLOR_PALETTE) {
        const uint8_t *entry = from.palette->rgba[pixel[0]];
        return (rgba){entry[0], entry[1], entry[2],
                      from.color == PXF_COLOR_PALETTE ? entry[3] : pixel[1]};
    }
    const rgba own = {first, load_as(pixel, 1, from.wide, wide), load_as(pixel, 2, from.wide, wide),
                      from.color == PXF_COLOR_RGB ? full : load_as(pixel, 3, from.wide, wide)};
    if (from.color != PXF_COLOR_CMYK)
        return own;
    const uint32_t white = full - own.alpha;
    return (rgba){white - divide_by_full(own.red * white, wide),
                  white - divide_by_full(own.green * white, wide),
                  white - divide_by_full(own.blue * white, wide), full};
}

PXF_SPECIALISED rgba lay_on(rgba pixel, const uint8_t *background, bool wide) {
    const uint32_t full = widen(255, wide), rest = full - pixel.alpha;
    return (rgba){
        divide_by_full(pixel.red * pixel.alpha + widen(background[0], wide) * rest, wide),
        divide_by_full(pixel.green * pixel.alpha + widen(background[1], wide) * rest, wide),
        divide_by_full(pixel.blue * pixel.alpha + widen(background[2], wide) * rest, wide), full};
}

/* Widening comes after all arithmetic, so that an 8-bit file gives 257 times Pillow's bytes. */
PXF_SPECIALISED void convert(const uint8_t *in, pxf_row_format from, line out, int32_t count,
                             pxf_mode mode, bool wide, const uint8_t *background) {
    const bool deep = wide && from.wide, widened = wide && !from.wide;
    for (int32_t x = 0; x < count; x++, in += pxf_pixel_bytes(&from)) {
        uint8_t *to = out.first + x * out.step;
        rgba pixel = read_pixel(in, from, deep);
        if (background)
            pixel = lay_on(pixel, background, deep);
        if (mode == PXF_MODE_L) {
            store(to, 0, wide, widen(pxf_luma(pixel.red, pixel.green, pixel.blue), widened));
            continue;
        }
        store(to, 0, wide, widen(mode == PXF_MODE_BGR ? pixel.blue : pixel.red, widened));
        store(to, 1, wide, widen(pixel.green, widened));
        store(to, 2, wide, widen(mode == PXF_MODE_BGR ? pixel.red : pixel.blue, widened));
        if (mode == PXF_MODE_RGBA)
            store(to, 3, wide, widen(pixel.alpha, widened));
    }
}

/* Values may be labels, so 8-bit ones are not scaled up. */
static void keep_values(const uint8_t *in, pxf_row_format from, line out, int32_t count,
                        const pxf_target *target) {
    for (int32_t x = 0; x < count; x++, in += pxf_pixel_bytes(&from))
        for (int channel = 0; channel < target->channels; channel++)
            store(out.first + x * out.step, channel, target->wide,
                  load_as(in, channel, from.wide, target->wide));
}

static bool has_same_bytes(const pxf_target *target, const pxf_row_format *from) {
    return from->wide == target->wide &&
           (target->mode == PXF_MODE_UNCHANGED ||
            (target->mode == PXF_MODE_RGB && from->color == PXF_COLOR_RGB) ||
            (target->mode == PXF_MODE_L && from->color == PXF_COLOR_GREY) ||
            (target->mode == PXF_MODE_RGBA && from->color == PXF_COLOR_RGBA &&
             !target->has_background));
}

bool pxf_target_takes_rows_as_they_are(const pxf_target *target, const pxf_row_format *format) {
    return has_same_bytes(target, format) && !target->transposed && !target->mirror_x &&
           !target->mirror_y;
}

#ifdef __x86_64__
/* From grey or RGBA to packed RGB, four pixels at a time. Loads and stores take a whole vector, so
 * it leaves the row's end, and returns how many pixels it did. */
static PXF_TARGET_AVX2 int32_t shuffle_to_rgb8(const uint8_t *in, ptrdiff_t channels, uint8_t *out,
                                               int32_t count) {
    const __m128i order = channels == 1
                              ? _mm_setr_epi8(0, 0, 0, 1, 1, 1, 2, 2, 2, 3, 3, 3, 0, 0, 0, 0)
                              : _mm_setr_epi8(0, 1, 2, 4, 5, 6, 8, 9, 10, 12, 13, 14, 0, 0, 0, 0);
    ptrdiff_t x = 0;
    for (; x + (ptrdiff_t)sizeof order <= count; x += 4) {
        const __m128i pixels = _mm_loadu_si128((const void *)(in + x * channels));
        _mm_storeu_si128((void *)(out + 3 * x), _mm_shuffle_epi8(pixels, order));
    }
    return (int32_t)x;
}
#endif

/* Does most of a row of packed RGB with stores that overlap, and returns how many pixels. */
static int32_t start_rgb8(const uint8_t *in, const pxf_row_format *from, uint8_t *out,
                          int32_t count) {
    if (from->color == PXF_COLOR_PALETTE) {
        const pxf_palette *palette = from->palette;
        for (ptrdiff_t x = 0; x < count - 1; x++)
            memcpy(out + 3 * x, palette->rgba[in[x]], sizeof *palette->rgba);
        return count - 1;
    }
#ifdef __x86_64__
    if ((from->color == PXF_COLOR_GREY || from->color == PXF_COLOR_RGBA) &&
        pxf_simd_tier() >= PXF_SIMD_AVX2)
        return shuffle_to_rgb8(in, pxf_color_channels(from->color), out, count);
#endif
    return 0;
}

/* The common conversions, each compiled for its own case. Returns whether this is one. */
static bool convert_to_rgb8(const uint8_t *in, const pxf_row_format *from, line out,
                            int32_t count) {
    const int32_t done = out.step == 3 ? start_rgb8(in, from, out.first, count) : 0;
    const uint8_t *rest = in + (size_t)done * pxf_pixel_bytes(from);
    const line to = {out.first + done * out.step, out.step};
#define CASE(color)                                                                                \
    case color:                                                                                    \
        convert(rest, (pxf_row_format){color, false, from->palette}, to, count - done,             \
                PXF_MODE_RGB, false, NULL);                                                        \
        return true
    switch (from->color) {
        CASE(PXF_COLOR_GREY);
        CASE(PXF_COLOR_RGB);
        CASE(PXF_COLOR_RGBA);
        CASE(PXF_COLOR_PALETTE);
    default:
        return false;
    }
#undef CASE
}

void pxf_target_write_row(const pxf_target *target, const pxf_row_format *format, int32_t y,
                          int32_t left, const uint8_t *pixels) {
    if (y < target->stored.top || y >= pxf_target_end_row(target))
        return;
    const size_t pixel_bytes = pxf_pixel_bytes(format);
    const uint8_t *in = pixels + (size_t)(target->stored.left - left) * pixel_bytes;
    const line out = line_of(target, y - target->stored.top);
    const int32_t count = target->stored.width;
    const bool to_plain_rgb8 =
        target->mode == PXF_MODE_RGB && !target->wide && !format->wide && !target->has_background;
    if (has_same_bytes(target, format) && out.step == (ptrdiff_t)pixel_bytes)
        memcpy(out.first, in, (size_t)count * pixel_bytes);
    else if (target->mode == PXF_MODE_UNCHANGED)
        keep_values(in, *format, out, count, target);
    else if (!to_plain_rgb8 || !convert_to_rgb8(in, format, out, count))
        convert(in, *format, out, count, target->mode, target->wide,
                target->has_background ? target->background : NULL);
}
