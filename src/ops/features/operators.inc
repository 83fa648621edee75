/* In the order of the reference page. Each names a pxf_op_NAME. */
PXF_OPERATOR(sift)
PXF_OPERATOR(pairwise_match)
PXF_OPERATOR(find_homography)
