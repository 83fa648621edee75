PXF_OPERATOR(nms)
PXF_OPERATOR(batched_nms)
