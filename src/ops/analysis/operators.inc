/* In the order of the reference page. Each names a pxf_op_NAME. */
PXF_OPERATOR(label)
PXF_OPERATOR(min_max_loc)
PXF_OPERATOR(min_area_rect)
