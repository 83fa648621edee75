/* In the order of the reference page. Each names a pxf_op_NAME. */
PXF_OPERATOR(threshold)
PXF_OPERATOR(histogram)
PXF_OPERATOR(clahe)
PXF_OPERATOR(composite)
