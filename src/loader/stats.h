/* A loader's running totals and its list of bad files, and what the totals say about its limit. */
#ifndef PXF_LOADER_STATS_H
#define PXF_LOADER_STATS_H

#include "loader/load.h"

#include <pixfeed/loader.h>

typedef struct pxf_record {
    pxf_loader_stats stats;
    double first_handed_at, walking_seconds;
    pxf_bad_files bad_files; /* each once, so that the list does not grow with the epochs */
    uint64_t *listed;        /* a hash set of their indices, each plus one */
    size_t listed_capacity;
} pxf_record;

void pxf_record_release(pxf_record *record);

/* Adds a batch that is being handed over, or what took its place. */
pxf_status pxf_record_add(pxf_record *record, const pxf_loaded *loaded);

pxf_limit pxf_stats_limit(const pxf_record *record);

#endif
