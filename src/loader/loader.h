/* The state of a loader. loader_setup.c makes and ends one, and loader.c hands its batches over. */
#ifndef PXF_LOADER_LOADER_H
#define PXF_LOADER_LOADER_H

#include "loader/prefetch.h"
#include "loader/stats.h"

/* A cursor, and the ticket of the batch that it stands before. Tickets count on through the epochs,
 * so that prefetching does too. */
typedef struct pxf_place {
    pxf_cursor cursor;
    uint64_t ticket;
} pxf_place;

struct pxf_loader {
    pxf_dataset *dataset;
    size_t plan_count;
    pxf_plan *plans; /* one for each of the sampler's queues, with references to their transforms */
    pxf_context *context;
    pxf_decode_options decode;
    pxf_clip_reader clip_reader;
    bool mixes;
    pxf_mix_options mix;
    pxf_sampler sampler;
    bool reports;
    pxf_prefetcher *prefetcher;
    pxf_place *runner_places;
    atomic_int cold_batches; /* how many more are to be read as from a cold cache */

    /* The consumer's alone. */
    pxf_place place;
    /* Batches in flight. It narrows when memory runs short, until the next epoch. */
    size_t window;
    bool is_last_try; /* at the next batch, with no other in flight */
    pxf_record record;
    pxf_roster roster;  /* of the latest batch */
    pxf_report *report; /* likewise, until it is taken */
};

/* Drops all that was prefetched, and goes on from the consumer's place. */
void pxf_loader_restart(pxf_loader *loader);

#endif
