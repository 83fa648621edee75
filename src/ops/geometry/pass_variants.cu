/* The pass's kernels for PyTorch's and OpenCV's resizes. */
#include "ops/geometry/pass_pixel.h"
#include "ops/geometry/taps_few.h"
#include "ops/pixel.cuh"

/* A few thread blocks compute the taps of one axis of one sample, a thread one row at a time. */
PXF_KERNEL(pass_variant_taps, pxf_taps_args, PXF_TAPS_THREADS) {
    const pxf_task &task = args.tasks[blockIdx.x / 2 / args.parts];
    const int32_t first = blockIdx.x / 2 % args.parts * PXF_TAPS_THREADS + threadIdx.x,
                  step = args.parts * PXF_TAPS_THREADS;
    const pxf_axis axis = task.pass.mapping.axes[blockIdx.x % 2];
    const pxf_taps taps = task.pass.taps[blockIdx.x % 2];
    const pxf_filter filter = task.pass.mapping.filter;
    if (taps.computed_on_host || !pxf_mapping_is_variant(&task.pass.mapping))
        return;
    if (pxf_has_few_taps(&task.pass.mapping)) {
        for (int32_t i = first; i < axis.after.size; i += step)
            pxf_compute_few_taps(&task.pass.mapping, blockIdx.x % 2, i, pxf_taps_row(&taps, i));
        return;
    }
    int32_t bits = PXF_WEIGHT_BITS;
    if (task.pass.mapping.rounding == PXF_ROUND_AS_TORCH && pxf_axis_is_resized(&axis)) {
        const int32_t own =
            pxf_torch_weight_bits(&axis, filter, (int32_t)threadIdx.x, PXF_TAPS_THREADS);
        /* The least of all threads'. */
        for (bits = PXF_LEAST_WEIGHT_BITS; !__syncthreads_or(own == bits);)
            bits++;
    }
    for (int32_t i = first; i < axis.after.size; i += step)
        if (pxf_axis_is_resized(&axis))
            pxf_compute_variant_row(&axis, filter, bits, i, pxf_taps_row(&taps, i));
        else
            pxf_compute_row(&axis, filter, i, pxf_taps_row(&taps, i));
}

PXF_PIXEL_KERNEL(pass_wide, pxf_pass_wide_pixel)
