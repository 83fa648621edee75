/* In the order of the reference page. Each names a pxf_op_NAME. */
PXF_OPERATOR(warp_affine)
PXF_OPERATOR(warp_perspective)
PXF_OPERATOR(remap)
