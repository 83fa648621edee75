/* In the order of the reference page. Each names a pxf_op_NAME. */
PXF_OPERATOR(cvt_color)
PXF_OPERATOR(color_twist)
PXF_OPERATOR(channel_reorder)
PXF_OPERATOR(brightness_contrast)
PXF_OPERATOR(convert_to)
