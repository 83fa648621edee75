#include "device/cuda/kernel.cuh"
#include "ops/arrange/volume.h"

/* A block makes a run of a slice's elements, in the order of memory, through PXF_VOLUME_RUN slices.
 * A thread makes one of them in each. */
PXF_KERNEL(resize_volumes, pxf_task_args, PXF_VOLUME_THREADS) {
    const pxf_place place = pxf_find_place(args.grid);
    const pxf_task *task = &args.tasks[place.sample];
    const pxf_volume volume = *PXF_PARAMS_OF(task, const pxf_volume);
    const uint32_t elements = pxf_slice_elements(&volume);
    const uint32_t blocks = PXF_DIV_UP(elements, PXF_VOLUME_THREADS);
    const uint32_t element = place.part % blocks * PXF_VOLUME_THREADS + threadIdx.x;
    if (element >= elements)
        return;
    const uint32_t width = volume.out_size[PXF_VOLUME_W], channels = volume.out_size[PXF_VOLUME_C];
    const bool is_planar = volume.out_strides[PXF_VOLUME_C] > volume.out_strides[PXF_VOLUME_W];
    const uint32_t divisor = is_planar ? width * volume.out_size[PXF_VOLUME_H] : channels;
    const uint32_t outer = element / divisor, inner = element % divisor;
    const uint32_t pixel = is_planar ? inner : outer;
    pxf_resize_column(task, &volume, place.part / blocks * PXF_VOLUME_RUN, pixel / width,
                      pixel % width, is_planar ? outer : inner);
}
