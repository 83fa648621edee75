/* One sample of an input of arrays, of any dtype and strides, as both devices read it. */
#ifndef PXF_OPS_MATH_ARRAY_H
#define PXF_OPS_MATH_ARRAY_H

#include "device/image.h"

enum {
    PXF_ARRAY_DIMS = 3,
};

/* An array of fewer dimensions has extents of 1 after its own. All zero is an empty array. */
typedef struct pxf_array {
    const uint8_t *data;
    int64_t strides[PXF_ARRAY_DIMS]; /* in bytes */
    int32_t shape[PXF_ARRAY_DIMS];
    pxf_dtype dtype;
} pxf_array;

PXF_INLINE const uint8_t *pxf_array_element(const pxf_array *array, int32_t i, int32_t j,
                                            int32_t k) {
    return array->data + i * array->strides[0] + j * array->strides[1] + k * array->strides[2];
}

PXF_INLINE double pxf_array_number(const pxf_array *array, int32_t i, int32_t j, int32_t k) {
    return pxf_load_number(pxf_array_element(array, i, j, k), array->dtype);
}

/* Whether an element of a mask is not zero. */
PXF_INLINE bool pxf_array_is_set(const pxf_array *array, int32_t i, int32_t j, int32_t k) {
    return pxf_dtype_size(array->dtype) == 1 ? *pxf_array_element(array, i, j, k) != 0
                                             : pxf_array_number(array, i, j, k) != 0;
}

#endif
