/* Arithmetic on the four bytes of a word, as a GPU does it in one or two instructions. */
#ifndef PXF_OPS_NEIGHBORHOOD_WORDS_CUH
#define PXF_OPS_NEIGHBORHOOD_WORDS_CUH

#include "device/cuda/kernel.cuh"
#include "device/image.h"

/* Byte `index` of each word, as the bytes of one. */
PXF_DEVICE uint32_t pxf_gather_bytes(const uint32_t (&words)[4], uint32_t index) {
    const uint32_t pair = 0x40 + 0x11 * index;
    return __byte_perm(__byte_perm(words[0], words[1], pair), __byte_perm(words[2], words[3], pair),
                       0x5410);
}

PXF_DEVICE uint32_t pxf_byte_at(uint32_t word, int index) {
    return __byte_perm(word, 0, 0x4440 + index);
}

/* A byte needs no converting, as its bits are a subnormal float: its level times 2^-149. Weights
 * are raised so that their products with it are normal, and so round as the CPU's do. The sums
 * then come out lowered. */
constexpr float pxf_weights_raised = 0x1p110F, pxf_sums_lowered = 0x1p-39F;

PXF_DEVICE float pxf_tiny_level(uint32_t word, int index) {
    return pxf_bits_float(pxf_byte_at(word, index));
}

/* Adds bytes 2 `half` and 2 `half` + 1, times the low and the high 16 bits of `weights`. */
PXF_DEVICE uint32_t pxf_add_two_bytes(uint32_t sum, uint32_t weights, uint32_t word, int half) {
#ifdef __CUDA_ARCH__
    return half ? __dp2a_hi(weights, word, sum) : __dp2a_lo(weights, word, sum);
#else
    return sum + (weights & 0xffff) * pxf_byte_at(word, 2 * half) +
           (weights >> 16) * pxf_byte_at(word, 2 * half + 1);
#endif
}

/* Adds each byte of `a` and of `b` to its lane's sum, times the low and the high weight. */
PXF_DEVICE void pxf_add_two_words(uint32_t (&sums)[4], uint32_t weights, uint32_t a, uint32_t b) {
    const uint32_t pairs[] = {__byte_perm(a, b, 0x5140), __byte_perm(a, b, 0x7362)};
#pragma unroll
    for (int lane = 0; lane < 4; lane++)
        sums[lane] = pxf_add_two_bytes(sums[lane], weights, pairs[lane / 2], lane % 2);
}

/* The sum of the bytes' absolute differences. */
PXF_DEVICE uint32_t pxf_byte_distance(uint32_t a, uint32_t b) {
#ifdef __CUDA_ARCH__
    return __vsadu4(a, b);
#else
    uint32_t sum = 0;
    for (int lane = 0; lane < 4; lane++)
        sum += abs((int32_t)(pxf_byte_at(a, lane) - pxf_byte_at(b, lane)));
    return sum;
#endif
}

#endif
