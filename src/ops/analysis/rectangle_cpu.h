#ifndef PXF_OPS_ANALYSIS_RECTANGLE_CPU_H
#define PXF_OPS_ANALYSIS_RECTANGLE_CPU_H

/* Runs a pxf_rectangle_job. */
void pxf_rectangle_on_cpu(const void *job);

#endif
