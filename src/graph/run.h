/* Running programs whose input is bound and whose results have their `task.out`. */
#ifndef PXF_GRAPH_RUN_H
#define PXF_GRAPH_RUN_H

#include "base/thread_pool.h"
#include "ops/program.h"

pxf_status pxf_run_on_cpu(pxf_program *program);

/* The device memory that a program needs, apart from its input and its results. */
size_t pxf_run_device_bytes(const pxf_program *program);

/* The host's share of one program's work for the GPU. Any thread may call it. */
pxf_status pxf_run_stage(pxf_staging *staging, pxf_program *program);

/* Records `count` staged programs in as few launches as it can find. The buffers of their results
 * end with NULL, and are only awaited (pxf_work_await). */
pxf_status pxf_run_record(pxf_work *work, pxf_program *const *programs, size_t count,
                          pxf_buffer *const *results);

/* Runs the programs on the CPU, or queues them on `stream` of a GPU. The batches, at least one,
 * hold all their inputs and results. */
pxf_status pxf_run_now(pxf_program *const *programs, size_t count, pxf_batch *const *batches,
                       size_t batch_count, pxf_stream stream, pxf_thread_pool *threads);

#endif
