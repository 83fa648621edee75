/* How DC values are kept between the kernels that sum them and the one that uses them. */
#ifndef PXF_CODEC_JPEG_DC_CUH
#define PXF_CODEC_JPEG_DC_CUH

#include "codec/jpeg/gpu_job.h"
#include "device/cuda/kernel.cuh"

/* "Sums" are three components' sums of DC differences, modulo 2^16 as libjpeg-turbo stores
 * them, in fields with room for a carry. SUMS_RESTARTED says that they count from a restart marker.
 */
static constexpr uint32_t SUM_FIELD_BITS = 20;
static constexpr uint64_t SUMS_RESTARTED = UINT64_C(1) << 63;
static constexpr uint64_t SUMS_MASK = UINT64_C(0x00ffff0ffff0ffff) | SUMS_RESTARTED;

/* A word of pxf_jpeg_job.dc has the block's sum within its run in the low half, and above that the
 * number of bits from its boundary to its AC data. With this flag, earlier runs do not count. */
static constexpr uint32_t DC_IS_WHOLE = 1U << 31;

PXF_DEVICE uint32_t bits_before_ac(uint32_t dc) {
    return (dc >> 16) & 0xff;
}

/* `dc` is the word of a block of that MCU, and `component` counts within the scan. */
PXF_DEVICE int32_t dc_value(const pxf_jpeg_job &job, uint32_t component, uint32_t mcu,
                            uint32_t dc) {
    const uint32_t bank = component / PXF_JPEG_COLORS, field = component % PXF_JPEG_COLORS;
    const uint64_t earlier_runs =
        job.run_sums[bank * pxf_jpeg_runs(&job) + mcu / PXF_JPEG_RUN_MCUS];
    return (int16_t)(dc + (dc & DC_IS_WHOLE ? 0 : earlier_runs >> field * SUM_FIELD_BITS));
}

#endif
