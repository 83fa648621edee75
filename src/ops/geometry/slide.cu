/* A warp makes a strip: some rows of one plane, of which each lane takes a few units, a warp apart.
 */
#include "device/cuda/bounded.cuh"
#include "ops/geometry/slide_levels.cuh"
#include "ops/geometry/slide_values.cuh"

static_assert(PXF_SLIDE_LANES == +PXF_WARP && PXF_SLIDE_MOST_ROWS <= +PXF_WARP);

/* Each kernel has three kinds of columns, and `choose` tells which is a task's. */
template <typename First, typename Second, typename Third, typename Choose>
PXF_DEVICE void make_strip(pxf_slide_args args, Choose choose) {
    __shared__ pxf_strip_memory memories[PXF_SLIDE_WARPS];
    const pxf_place place = pxf_find_place(args.grid);
    const pxf_task &task = args.tasks[place.sample];
    const pxf_slide_layout layout = pxf_slide_layout_of(&task, First::TAPS, args.narrowing);
    const uint32_t warp = threadIdx.x / PXF_WARP, index = place.part * PXF_SLIDE_WARPS + warp;
    const uint32_t band = index / layout.across,
                   left = (index - band * layout.across) * layout.width;
    const uint32_t down = layout.planes == 3 ? band / 3 : band >> layout.planes / 2;
    const int32_t top = down * args.rows;
    const pxf_strip strip = {(int32_t)(band - down * layout.planes), top, (int32_t)left,
                             min(args.rows, task.out.shape.height - top),
                             (int32_t)min(layout.width, layout.length - left)};
    if (strip.height <= 0)
        return;
    const int32_t input_rows = pxf_plan_rows<typename First::kind>(task, strip, memories[warp]);
    if (choose(task.in) == 0)
        pxf_slide_down<First>(task, strip, memories[warp], input_rows);
    else if (choose(task.in) == 1)
        pxf_slide_down<Second>(task, strip, memories[warp], input_rows);
    else
        pxf_slide_down<Third>(task, strip, memories[warp], input_rows);
}

template <typename Kind> PXF_DEVICE void slide_levels(pxf_slide_args args) {
    make_strip<pixel_columns<Kind, 1>, pixel_columns<Kind, 3>, pixel_columns<Kind, 4>>(
        args, [](const pxf_image &in) { return (uint32_t)in.stride_x / 2; });
}

template <int TAPS> PXF_DEVICE void slide_values(pxf_slide_args args) {
    make_strip<element_columns<uint32_t, PXF_FLOAT32, TAPS>,
               element_columns<uint16_t, PXF_UINT16, TAPS>,
               element_columns<uint16_t, PXF_FLOAT16, TAPS>>(args, [](const pxf_image &in) {
        return in.dtype == PXF_FLOAT32 ? 0 : in.dtype == PXF_UINT16 ? 1 : 2;
    });
}

#define SLIDE_KERNEL(name, function, blocks)                                                       \
    PXF_BOUNDED_KERNEL(name, pxf_slide_args, PXF_SLIDE_THREADS, blocks) {                          \
        function(args);                                                                            \
    }

SLIDE_KERNEL(slide_as_opencv, slide_levels<as_opencv>, 5)
SLIDE_KERNEL(slide_rounding_once, slide_levels<rounded_once>, 5)
SLIDE_KERNEL(slide_nearest, slide_levels<nearest>, 6)
SLIDE_KERNEL(slide_two_levels, slide_levels<rounded_twice<2>>, 5)
SLIDE_KERNEL(slide_four_levels, slide_levels<rounded_twice<4>>, 5)
SLIDE_KERNEL(slide_two_values, slide_values<2>, 8)
SLIDE_KERNEL(slide_four_values, slide_values<4>, 6)
