/* The routines that this family's operators share, or that are defined apart from them. */
#ifndef PXF_OPS_CONVERT_ROUTINES_H
#define PXF_OPS_CONVERT_ROUTINES_H

#include "ops/build.h"
#include "ops/convert/recolor.h"

/* Their parameters are a pxf_yuv420. */
extern const pxf_routine pxf_yuv420_decode_routine, pxf_yuv420_encode_routine;

/* The result has `channels` channels. `tables` are for Lab in uint8, and otherwise NULL. */
pxf_status pxf_build_recolor(pxf_call *call, const pxf_recolor *recolor, int32_t channels,
                             const pxf_lab_tables *tables);

/* For packed pixels of uint8. Returns how many it did: none for the long formulas, which are
 * quicker over planes. */
int32_t pxf_recolor_avx2(const pxf_task *task, const uint8_t *in, uint8_t *out, int32_t count);

/* Likewise, for the twist alone. */
int32_t pxf_twist_avx512(const pxf_task *task, const uint8_t *in, uint8_t *out, int32_t count);

/* They are made on first use, and last. */
const pxf_lab_tables *pxf_lab_tables_for(pxf_recolor_kind kind);

#endif
