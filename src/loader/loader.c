#include "loader/loader.h"

#include "base/clock.h"
#include "base/hash.h"
#include "loader/state.h"

#include <math.h>

static pxf_status check_usable(const pxf_loader *loader) {
    PXF_REQUIRE(loader);
    if (pxf_prefetcher_is_forked(loader->prefetcher))
        return pxf_fail(PXF_ERROR_ARGUMENT,
                        "the loader's threads did not survive the fork; make a new loader here");
    return PXF_OK;
}

/* Whether this rank has had all of its epoch, and PXF_END is still to come. */
static bool owes_end(const pxf_loader *loader) {
    const pxf_sampler *sampler = &loader->sampler;
    return !pxf_sampler_peek(sampler, &loader->place.cursor, sampler->rank, &(pxf_turn){0});
}

static pxf_loaded take_head(pxf_loader *loader) {
    pxf_loaded taken;
    pxf_prefetcher_take(loader->prefetcher, &taken);
    pxf_sampler_advance(&loader->sampler, &loader->place.cursor);
    loader->place.ticket++;
    loader->is_last_try = false;
    return taken;
}

/* Whether the consumer has something to take. On the way it passes over batches whose samples were
 * all skipped, and loads again, with less in flight, one that ran out of memory. */
static bool find_ready(pxf_loader *loader, double deadline) {
    pxf_loaded *head = NULL;
    while (!owes_end(loader) && (head = pxf_prefetcher_head(loader->prefetcher, deadline))) {
        if (head->error.status == PXF_ERROR_MEMORY && !loader->is_last_try) {
            loader->is_last_try = loader->window == 1;
            loader->window = PXF_MAX(loader->window - 1, 1U);
            pxf_loader_restart(loader);
        } else if (head->error.status == PXF_OK && !head->response.images[0]) {
            pxf_error_capture(&head->error, pxf_record_add(&loader->record, head));
            if (head->error.status != PXF_OK)
                return true;
            pxf_loaded empty = take_head(loader);
            pxf_loaded_clear(&empty);
        } else {
            return true;
        }
    }
    return owes_end(loader);
}

pxf_status pxf_loader_wait(pxf_loader *loader, double seconds) {
    PXF_TRY(check_usable(loader));
    const double start_time = pxf_now();
    const bool ready = find_ready(loader, pxf_prefetcher_deadline(seconds));
    if (loader->record.stats.batches)
        loader->record.stats.wait_seconds += pxf_now() - start_time;
    return ready ? PXF_OK : PXF_TIMEOUT;
}

pxf_status pxf_loader_next(pxf_loader *loader, pxf_batch **images, pxf_batch **labels) {
    PXF_REQUIRE(images);
    PXF_TRY(pxf_loader_wait(loader, INFINITY));
    if (owes_end(loader)) {
        loader->place.cursor = (pxf_cursor){loader->place.cursor.epoch + 1};
        return PXF_END;
    }
    pxf_loaded taken = take_head(loader);
    pxf_status status = pxf_record_add(&loader->record, &taken);
    if (status == PXF_OK)
        status = pxf_error_raise(&taken.error);
    if (status == PXF_OK) {
        pxf_report_release(loader->report);
        loader->report = taken.response.report;
        taken.response.report = NULL;
        pxf_roster_clear(&loader->roster);
        loader->roster = taken.roster;
        taken.roster = (pxf_roster){.indices = NULL};
        for (size_t view = 0; view < loader->plans->views; view++)
            images[view] = pxf_batch_retain(taken.response.images[view]);
        if (labels)
            *labels = pxf_batch_retain(taken.response.labels);
    }
    pxf_loaded_clear(&taken);
    return status;
}

pxf_status pxf_loader_get_batch_info(const pxf_loader *loader, pxf_loader_batch_info *info) {
    PXF_REQUIRE(loader);
    PXF_REQUIRE(info);
    const pxf_roster *roster = &loader->roster;
    *info = (pxf_loader_batch_info){roster->count, roster->padding, roster->indices,
                                    (const pxf_example *const *)roster->examples, roster->bucket};
    return PXF_OK;
}

pxf_status pxf_loader_take_report(pxf_loader *loader, pxf_report **report) {
    PXF_TRY(check_usable(loader));
    PXF_REQUIRE(report);
    if (!loader->report)
        return pxf_fail(PXF_ERROR_ARGUMENT, "a loader has one report for each batch that it has "
                                            "handed over, and only with the option `reports`");
    *report = loader->report;
    loader->report = NULL;
    return PXF_OK;
}

/* What has been prefetched is kept if the batches are to go on as they would have. */
static void move_to(pxf_loader *loader, const pxf_cursor *cursor, bool is_same_order) {
    const pxf_cursor *now = &loader->place.cursor;
    const pxf_cursor next = owes_end(loader) ? (pxf_cursor){now->epoch + 1} : *now;
    const bool goes_on = is_same_order && next.epoch == cursor->epoch &&
                         memcmp(next.consumed, cursor->consumed, sizeof next.consumed) == 0;
    loader->place.cursor = *cursor;
    loader->is_last_try = false;
    loader->window = pxf_prefetcher_depth(loader->prefetcher);
    if (goes_on && pxf_sampler_length(&loader->sampler))
        pxf_prefetcher_run(loader->prefetcher, loader->place.ticket, loader->window, false, false);
    else
        pxf_loader_restart(loader);
}

pxf_status pxf_loader_set_epoch(pxf_loader *loader, uint32_t epoch) {
    PXF_TRY(check_usable(loader));
    move_to(loader, &(pxf_cursor){epoch}, true);
    return PXF_OK;
}

pxf_status pxf_loader_set_order(pxf_loader *loader, uint32_t epoch, const uint64_t *indices,
                                size_t count) {
    PXF_TRY(check_usable(loader));
    if (count)
        PXF_REQUIRE(indices);
    pxf_order *order = &loader->sampler.order;
    if (order->kind != PXF_ORDER_OWN)
        return pxf_fail(PXF_ERROR_ARGUMENT, "the loader was not made with has_own_order");
    uint64_t *numbers = NULL;
    PXF_TRY(pxf_order_number_list(loader->dataset, indices, count, &numbers));
    pxf_prefetcher_halt(loader->prefetcher);
    free(order->listed);
    order->listed = numbers;
    order->listed_fingerprint = pxf_hash_bytes(0, indices, count * sizeof *indices);
    order->size = count;
    loader->place.cursor = (pxf_cursor){epoch};
    move_to(loader, &(pxf_cursor){epoch}, false);
    return PXF_OK;
}

pxf_status pxf_loader_get_state(const pxf_loader *loader, pxf_loader_state *state) {
    PXF_REQUIRE(loader);
    PXF_REQUIRE(state);
    *state = pxf_state_of(&loader->sampler, &loader->place.cursor);
    return PXF_OK;
}

pxf_status pxf_loader_set_state(pxf_loader *loader, const pxf_loader_state *state,
                                bool *is_epoch_over) {
    PXF_TRY(check_usable(loader));
    PXF_REQUIRE(state);
    pxf_cursor cursor;
    PXF_TRY(pxf_state_read(&loader->sampler, state, &cursor));
    pxf_prefetcher_halt(loader->prefetcher);
    loader->sampler.order.seed = state->seed;
    move_to(loader, &cursor, false);
    if (is_epoch_over)
        *is_epoch_over = !pxf_sampler_peek(&loader->sampler, &cursor, 0, &(pxf_turn){0});
    return PXF_OK;
}

size_t pxf_loader_length(const pxf_loader *loader) {
    return loader ? pxf_sampler_length(&loader->sampler) : 0;
}

pxf_status pxf_loader_get_failure(const pxf_loader *loader, size_t number,
                                  pxf_loader_failure *failure) {
    PXF_REQUIRE(loader);
    PXF_REQUIRE(failure);
    if (number >= loader->record.bad_files.count)
        return PXF_END;
    const pxf_bad_file *bad = &loader->record.bad_files.items[number];
    *failure = (pxf_loader_failure){.index = bad->index,
                                    .epoch = bad->epoch,
                                    .status = bad->error.status,
                                    .source = bad->error.source ? bad->error.source : "",
                                    .message = bad->error.message ? bad->error.message : ""};
    return PXF_OK;
}

pxf_status pxf_loader_get_stats(pxf_loader *loader, pxf_loader_stats *stats) {
    PXF_REQUIRE(loader);
    PXF_REQUIRE(stats);
    *stats = loader->record.stats;
    stats->limit = pxf_stats_limit(&loader->record);
    return PXF_OK;
}
