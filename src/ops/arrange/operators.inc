/* In the order of the reference page. Each names a pxf_op_NAME. */
PXF_OPERATOR(copy_make_border)
PXF_OPERATOR(resize_volume)
PXF_OPERATOR(stack)
PXF_OPERATOR(split)
PXF_OPERATOR(merge)
