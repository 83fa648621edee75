/* Upsamples chroma and converts colour as libjpeg-turbo does, turning the region upright on the
 * way. A thread makes four consecutive output pixels at a time, which it can store as whole words.
 */
#include "codec/jpeg/arithmetic.h"
#include "codec/jpeg/huffman.cuh"

enum {
    GROUP = 4,
};

/* A plane, addressed in the whole component's coordinates. */
struct plane_view {
    const uint8_t *samples;
    int32_t origin, pitch, last_x, last_y;
    int32_t upsampling, scale_x, scale_y;
};

PXF_DEVICE plane_view view_of(const pxf_jpeg_plane &plane) {
    const int32_t pitch = plane.blocks.width * PXF_JPEG_BLOCK_SIDE;
    const int32_t origin = -(plane.blocks.top * pitch + plane.blocks.left) * PXF_JPEG_BLOCK_SIDE;
    return {plane.samples, origin,           pitch,         plane.last_x,
            plane.last_y,  plane.upsampling, plane.scale_x, plane.scale_y};
}

PXF_DEVICE int32_t sample_at(const plane_view &plane, int32_t y, int32_t x) {
    return __ldg(plane.samples + (uint32_t)(plane.origin + y * plane.pitch + x));
}

PXF_DEVICE int32_t upsample(const plane_view &plane, int32_t upsampling, int32_t y, int32_t x) {
    if (upsampling == PXF_JPEG_FULL_SIZE)
        return sample_at(plane, y, x);
    const int32_t near_y = y >> 1, far_y = pxf_jpeg_farther(y, plane.last_y);
    const int32_t near_x = x >> 1, far_x = pxf_jpeg_farther(x, plane.last_x);
    if (upsampling == PXF_JPEG_INTERPOLATE_XY) {
        const int32_t near = 3 * sample_at(plane, near_y, near_x) + sample_at(plane, far_y, near_x);
        const int32_t far = 3 * sample_at(plane, near_y, far_x) + sample_at(plane, far_y, far_x);
        return (3 * near + far + 8 - (x & 1)) >> 4;
    }
    if (upsampling == PXF_JPEG_INTERPOLATE_X)
        return (3 * sample_at(plane, y, near_x) + sample_at(plane, y, far_x) + 1 + (x & 1)) >> 2;
    if (upsampling == PXF_JPEG_INTERPOLATE_Y)
        return (3 * sample_at(plane, near_y, x) + sample_at(plane, far_y, x) + 1 + (y & 1)) >> 2;
    return sample_at(plane, y / plane.scale_y, x / plane.scale_x);
}

PXF_DEVICE uint32_t ycc_to_rgb(int32_t luma, int32_t cb, int32_t cr) {
    const pxf_jpeg_rgb rgb = pxf_jpeg_to_rgb(luma, cb, cr);
    return pxf_pack_bytes(rgb.red, rgb.green, rgb.blue, 0);
}

PXF_DEVICE void store_group(const uint32_t (&pixels)[GROUP], uint32_t count, uint32_t channels,
                            uint8_t *out) {
    if (channels == 3 && count == GROUP && (uintptr_t)out % 4 == 0) {
        ((uint32_t *)out)[0] = __byte_perm(pixels[0], pixels[1], 0x4210);
        ((uint32_t *)out)[1] = __byte_perm(pixels[1], pixels[2], 0x5421);
        ((uint32_t *)out)[2] = __byte_perm(pixels[2], pixels[3], 0x6542);
        return;
    }
#pragma unroll
    for (uint32_t i = 0; i < GROUP; i++)
        for (uint32_t channel = 0; i < count && channel < channels; channel++)
            *out++ = (uint8_t)(pixels[i] >> 8 * channel);
}

/* Writes the thread block's share of the target, from rgb_at(y, x) in the file's coordinates. */
template <typename Reader>
PXF_DEVICE void write_pixels(const pxf_target target, uint32_t part, Reader rgb_at) {
    const pxf_shape shape = pxf_target_shape(&target);
    const pxf_rect stored = target.stored;
    const uint32_t total = shape.height * shape.width;
    const uint32_t end = PXF_MIN((part + 1) * PXF_JPEG_COLOR_PIXELS, total);
    const int32_t top = target.mirror_y ? stored.top + stored.height - 1 : stored.top;
    const int32_t left = target.mirror_x ? stored.left + stored.width - 1 : stored.left;
    const int32_t down = target.mirror_y ? -1 : 1, right = target.mirror_x ? -1 : 1;

    for (uint32_t first = part * PXF_JPEG_COLOR_PIXELS + threadIdx.x * GROUP; first < end;
         first += PXF_JPEG_COLOR_THREADS * GROUP) {
        int32_t y = first / shape.width, x = first % shape.width;
        uint32_t pixels[GROUP];
#pragma unroll
        for (uint32_t i = 0; i < GROUP; i++) {
            pixels[i] = rgb_at(top + down * (target.transposed ? x : y),
                               left + right * (target.transposed ? y : x));
            if (++x == shape.width) { /* past the last pixel, the last row is read again */
                x = 0;
                y = PXF_MIN(y + 1, shape.height - 1);
            }
        }
        if (target.mode != PXF_MODE_RGB)
#pragma unroll
            for (uint32_t i = 0; i < GROUP; i++)
                pixels[i] = pxf_rgb_to_mode(pixels[i], target.mode);
        store_group(pixels, PXF_MIN(end - first, (uint32_t)GROUP), shape.channels,
                    target.pixels + first * shape.channels);
    }
}

/* The usual case: full-size luma, and two chroma planes that differ only in their samples. */
template <int UPSAMPLING> PXF_DEVICE void write_ycc(const pxf_jpeg_job &job, uint32_t part) {
    const plane_view luma = view_of(job.planes[0]), cb = view_of(job.planes[1]);
    plane_view cr = cb;
    cr.samples = job.planes[2].samples;
    write_pixels(job.target, part, [&](int32_t y, int32_t x) {
        return ycc_to_rgb(sample_at(luma, y, x), upsample(cb, UPSAMPLING, y, x),
                          upsample(cr, UPSAMPLING, y, x));
    });
}

/* Pillow takes all four channels of a file as inverted, and YCCK's colours are inverted once more.
 */
PXF_DEVICE uint32_t to_inks(uint32_t colors, uint32_t black, bool is_direct) {
    return ~black << 24 | (is_direct ? colors ^ 0xffffffU : colors);
}

PXF_DEVICE uint32_t inks_to_rgb(uint32_t inks) {
    const uint32_t white = ~inks >> 24;
    uint32_t rgb = 0;
#pragma unroll
    for (uint32_t shift = 0; shift < 24; shift += 8)
        rgb |= (white - (((inks >> shift) & 0xff) * white + 127) / 255) << shift;
    return rgb;
}

PXF_DEVICE void write_any(const pxf_jpeg_job &job, uint32_t part) {
    write_pixels(job.target, part, [&](int32_t y, int32_t x) {
        uint32_t samples = 0;
#pragma unroll 1
        for (uint32_t i = 0; i < job.component_count; i++)
            samples |= (uint32_t)upsample(view_of(job.planes[i]), job.planes[i].upsampling, y, x)
                       << 8 * i;
        const uint32_t colors = job.is_direct ? samples & 0xffffffU
                                              : ycc_to_rgb(samples & 0xff, (samples >> 8) & 0xff,
                                                           (samples >> 16) & 0xff);
        if (job.component_count == PXF_JPEG_COLORS)
            return colors;
        const uint32_t inks = to_inks(colors, samples >> 24, job.is_direct);
        return job.target.mode == PXF_MODE_UNCHANGED ? inks : inks_to_rgb(inks);
    });
}

PXF_KERNEL(jpeg_color, pxf_jpeg_args, PXF_JPEG_COLOR_THREADS) {
    const pxf_place place = pxf_find_place(args.grid);
    const pxf_jpeg_job &job = args.jobs[place.sample];
    if (args.results[place.sample].faults)
        return;
    if (job.component_count == 1) {
        const plane_view grey = view_of(job.planes[0]);
        write_pixels(job.target, place.part,
                     [&](int32_t y, int32_t x) { return sample_at(grey, y, x) * 0x010101U; });
        return;
    }
    const bool usual = job.component_count == PXF_JPEG_COLORS && !job.is_direct &&
                       job.planes[0].upsampling == PXF_JPEG_FULL_SIZE &&
                       job.planes[1].upsampling == job.planes[2].upsampling;
    if (usual && job.planes[1].upsampling == PXF_JPEG_FULL_SIZE)
        write_ycc<PXF_JPEG_FULL_SIZE>(job, place.part);
    else if (usual && job.planes[1].upsampling == PXF_JPEG_INTERPOLATE_XY)
        write_ycc<PXF_JPEG_INTERPOLATE_XY>(job, place.part);
    else if (usual && job.planes[1].upsampling == PXF_JPEG_INTERPOLATE_X)
        write_ycc<PXF_JPEG_INTERPOLATE_X>(job, place.part);
    else
        write_any(job, place.part);
}
