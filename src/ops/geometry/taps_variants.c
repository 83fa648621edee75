#include "ops/geometry/taps_variants.h"

#include "base/simd.h"
#include "ops/geometry/taps_few.h"

PXF_SPECIALISED void compute_rows(pxf_axis axis, pxf_filter filter, bool as_torch, pxf_taps taps) {
    const int32_t bits = as_torch ? pxf_torch_weight_bits(&axis, filter, 0, 1) : PXF_WEIGHT_BITS;
    for (int32_t position = 0; position < axis.after.size; position++)
        pxf_compute_variant_row(&axis, filter, bits, position, pxf_taps_row(&taps, position));
}

__attribute__((flatten)) void pxf_taps_compute_variant(const pxf_mapping *mapping, int axis,
                                                       const pxf_taps *taps) {
    const pxf_axis *along = &mapping->axes[axis];
    const pxf_filter filter = mapping->filter;
    const bool as_torch = mapping->rounding == PXF_ROUND_AS_TORCH;
    if (pxf_has_few_taps(mapping))
        for (int32_t position = 0; position < along->after.size; position++)
            pxf_compute_few_taps(mapping, axis, position, pxf_taps_row(taps, position));
    else if (!pxf_axis_is_resized(along))
        for (int32_t position = 0; position < along->after.size; position++)
            pxf_compute_row(along, filter, position, pxf_taps_row(taps, position));
    else if (filter == PXF_BILINEAR)
        compute_rows(*along, PXF_BILINEAR, as_torch, *taps);
    else if (filter == PXF_BICUBIC)
        compute_rows(*along, PXF_BICUBIC, as_torch, *taps);
    else
        compute_rows(*along, filter, as_torch, *taps);
}
