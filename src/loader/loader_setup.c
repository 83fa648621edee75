/* Making and ending a loader, and what its runners do. */
#include "codec/codec.h"
#include "loader/loader.h"

enum {
    COLD_BATCHES = 32,
};

/* Reading from the page cache is several times quicker than this, and any disk is slower. */
static const double COLD_SECONDS_A_SAMPLE = 40e-6, COLD_SECONDS_A_BYTE = 0.6e-9;

/* What all the requests for one queue share. */
static pxf_request request_of(const pxf_loader *loader, size_t queue) {
    const pxf_sampler *sampler = &loader->sampler;
    const bool is_capped = sampler->last_batch != PXF_LAST_BATCH_PAD && sampler->order.size;
    return (pxf_request){.plan = &loader->plans[queue],
                         .context = loader->context,
                         .decode = &loader->decode,
                         .reports = loader->reports,
                         .capacity = is_capped ? PXF_MIN(sampler->batch_size, sampler->order.size)
                                               : sampler->batch_size,
                         .threads = pxf_prefetcher_threads(loader->prefetcher)};
}

static void note_read_time(pxf_loader *loader, const pxf_costs *costs, size_t samples) {
    if (costs->read_seconds >
        COLD_SECONDS_A_SAMPLE * (double)samples + COLD_SECONDS_A_BYTE * (double)costs->bytes_read)
        loader->cold_batches = COLD_BATCHES;
    else if (loader->cold_batches > 0)
        loader->cold_batches--;
}

static void load_batch(void *owner, const pxf_ticket *ticket, void *item) {
    pxf_loader *loader = owner;
    pxf_batch_job job = {.sampler = &loader->sampler,
                         .mix = loader->mixes ? &loader->mix : NULL,
                         .clip_reader = loader->clip_reader.read ? &loader->clip_reader : NULL,
                         .expects = loader->dataset->is_remote || loader->cold_batches > 0};
    for (pxf_place *own = &loader->runner_places[ticket->runner]; own->ticket <= ticket->number;
         own->ticket++)
        job.turn = pxf_sampler_advance(&loader->sampler, &own->cursor);
    job.request = request_of(loader, job.turn.queue);
    job.request.cancelled = ticket->cancelled;
    job.request.can_back_off = !ticket->is_last_try;
    pxf_loaded *loaded = item;
    *loaded = pxf_load_batch(&job);
    note_read_time(loader, &loaded->response.costs, job.turn.count);
}

static void clear_batch(void *item) {
    pxf_loaded_clear(item);
}

void pxf_loader_restart(pxf_loader *loader) {
    pxf_prefetcher_halt(loader->prefetcher);
    for (size_t i = 0; i < pxf_prefetcher_depth(loader->prefetcher); i++)
        loader->runner_places[i] = loader->place;
    if (pxf_sampler_length(&loader->sampler))
        pxf_prefetcher_run(loader->prefetcher, loader->place.ticket, loader->window, true,
                           loader->is_last_try);
}

static pxf_status configure_mixing(pxf_loader *loader, const pxf_mix_options *mix) {
    for (size_t i = 0; i < loader->plan_count; i++)
        PXF_TRY(pxf_mix_check(mix, loader->plans[i].out[0].dtype));
    if (mix->classes == 0)
        return pxf_fail(PXF_ERROR_ARGUMENT, "mixing in a loader needs the number of classes");
    if (loader->plans->views > 1 || loader->decode.on_error == PXF_ON_ERROR_KEEP)
        return pxf_fail(PXF_ERROR_ARGUMENT, "mixing needs one view, and on_error other than keep");
    if (!loader->dataset->label_field || loader->dataset->has_annotations)
        return pxf_fail(PXF_ERROR_ARGUMENT, "mixing needs a dataset with one label a sample");
    loader->mix = *mix;
    loader->mixes = true;
    return PXF_OK;
}

static pxf_status add_plan(pxf_loader *loader, pxf_transform *transform) {
    pxf_plan *plan = &loader->plans[loader->plan_count];
    PXF_TRY(pxf_plan_init_for_decode(plan, transform, &loader->decode, true));
    pxf_transform_retain((pxf_transform *)plan->transform);
    loader->plan_count++;
    if (transform && transform->samples)
        return pxf_fail(PXF_ERROR_ARGUMENT, "a loader's transform cannot have per-sample values");
    if (plan->views != loader->plans->views)
        return pxf_fail(PXF_ERROR_ARGUMENT, "the buckets' transforms give %zu and %zu views",
                        loader->plans->views, plan->views);
    return PXF_OK;
}

static pxf_status make_plans(pxf_loader *loader, pxf_transform *transform,
                             const pxf_loader_options *options) {
    const size_t buckets = options->bucket_count;
    if (buckets > PXF_MAX_BUCKETS)
        return pxf_fail(PXF_ERROR_ARGUMENT, "there are %zu buckets, and the limit is %d", buckets,
                        PXF_MAX_BUCKETS);
    if (buckets && (transform || !options->buckets))
        return pxf_fail(PXF_ERROR_ARGUMENT, "with bucket_count, give buckets and no transform");
    loader->plans = calloc(PXF_MAX(buckets, 1U), sizeof *loader->plans);
    if (!loader->plans)
        return pxf_fail_memory("a loader");
    for (size_t i = 0; i < buckets; i++)
        PXF_TRY(add_plan(loader, options->buckets[i].transform));
    return buckets ? PXF_OK : add_plan(loader, transform);
}

static pxf_status configure(pxf_loader *loader, pxf_transform *transform,
                            const pxf_loader_options *options) {
    PXF_CHECK_RESERVED(options, "pxf_loader_options");
    PXF_TRY(pxf_sampler_init(&loader->sampler, loader->dataset, options));
    if (loader->clip_reader.read && loader->dataset->has_annotations)
        return pxf_fail(PXF_ERROR_ARGUMENT, "a dataset of videos cannot have annotations");
    if (loader->clip_reader.read && options->bucket_count && !options->image_sizes)
        return pxf_fail(PXF_ERROR_ARGUMENT, "buckets of clips need the videos' image_sizes");
    loader->reports = options->reports || loader->dataset->has_annotations;
    PXF_TRY(pxf_decode_options_resolve(&options->decode, &loader->decode));
    PXF_TRY(make_plans(loader, transform, options));
    if (options->mix)
        PXF_TRY(configure_mixing(loader, options->mix));
    if (options->bucket_count)
        PXF_TRY(pxf_buckets_create(loader->dataset, options, &loader->decode,
                                   &loader->sampler.buckets));
    if (!options->has_own_order)
        PXF_TRY(pxf_sampler_check_length(&loader->sampler));
    return pxf_context_get(loader->decode.device, &loader->context);
}

static pxf_status start(pxf_loader *loader, pxf_transform *transform,
                        const pxf_loader_options *options) {
    PXF_TRY(configure(loader, transform, options));
    const pxf_prefetch_setup setup = {loader, sizeof(pxf_loaded), load_batch, clear_batch};
    PXF_TRY(pxf_prefetcher_create(&setup, loader->context, options->threads, options->prefetch,
                                  &loader->prefetcher));
    loader->record.stats.threads = pxf_prefetcher_thread_count(loader->prefetcher);
    loader->window = pxf_prefetcher_depth(loader->prefetcher);
    loader->runner_places = calloc(loader->window, sizeof *loader->runner_places);
    if (!loader->runner_places)
        return pxf_fail_memory("a loader");
    const pxf_request request = request_of(loader, 0);
    if (!loader->clip_reader.read)
        PXF_TRY(pxf_execute_prepare(&request, loader->window));
    pxf_loader_restart(loader);
    return PXF_OK;
}

static void destroy(pxf_loader *loader) {
    pxf_prefetcher_destroy(loader->prefetcher);
    free(loader->runner_places);
    pxf_record_release(&loader->record);
    pxf_roster_clear(&loader->roster);
    pxf_report_release(loader->report);
    for (size_t i = 0; i < loader->plan_count; i++)
        pxf_transform_release((pxf_transform *)loader->plans[i].transform);
    free(loader->plans);
    pxf_sampler_release(&loader->sampler);
    pxf_dataset_release(loader->dataset);
    free(loader);
}

pxf_status pxf_loader_create(pxf_dataset *dataset, pxf_transform *transform,
                             const pxf_loader_options *options, pxf_loader **loader) {
    PXF_REQUIRE(dataset);
    PXF_REQUIRE(loader);
    return pxf_loader_create_with_reader(dataset, transform, options, (pxf_clip_reader){NULL},
                                         loader);
}

pxf_status pxf_loader_create_with_reader(pxf_dataset *dataset, pxf_transform *transform,
                                         const pxf_loader_options *options, pxf_clip_reader reader,
                                         pxf_loader **loader) {
    static const pxf_loader_options defaults;
    pxf_loader *made = calloc(1, sizeof *made);
    if (!made)
        return pxf_fail_memory("a loader");
    made->dataset = pxf_dataset_retain(dataset);
    made->clip_reader = reader;
    const pxf_status status = start(made, transform, options ? options : &defaults);
    if (status == PXF_OK)
        *loader = made;
    else
        destroy(made);
    return status;
}

void pxf_loader_release(pxf_loader *loader) {
    if (loader && !pxf_prefetcher_is_forked(loader->prefetcher))
        destroy(loader);
}
