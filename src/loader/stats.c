#include "loader/stats.h"

#include "base/clock.h"
#include "base/random.h"

/* A consumer that waits less than this share of its time is itself the limit. */
static const double LITTLE_WAITING = 0.05;

void pxf_record_release(pxf_record *record) {
    pxf_bad_files_clear(&record->bad_files);
    free(record->listed);
}

/* Where the index is, or would go. */
static uint64_t *slot_of(const pxf_record *record, uint64_t index) {
    size_t place = pxf_mix(index) % record->listed_capacity;
    while (record->listed[place] && record->listed[place] != index + 1)
        place = (place + 1) % record->listed_capacity;
    return &record->listed[place];
}

static pxf_status make_room(pxf_record *record, size_t more) {
    const pxf_bad_files *list = &record->bad_files;
    PXF_TRY(pxf_vector_reserve(&record->bad_files, more));
    if (record->listed_capacity >= 2 * list->capacity)
        return PXF_OK;
    uint64_t *grown = calloc(2 * list->capacity, sizeof *grown);
    if (!grown)
        return pxf_fail_memory("a list of bad files");
    free(record->listed);
    record->listed = grown;
    record->listed_capacity = 2 * list->capacity;
    for (size_t i = 0; i < list->count; i++)
        *slot_of(record, list->items[i].index) = list->items[i].index + 1;
    return PXF_OK;
}

static pxf_status add_bad_files(pxf_record *record, const pxf_bad_files *found) {
    record->stats.routes[PXF_ROUTE_NONE] += found->count;
    PXF_TRY(make_room(record, found->count));
    for (const pxf_bad_file *bad = found->items; bad != found->items + found->count; bad++) {
        uint64_t *slot = slot_of(record, bad->index);
        if (*slot)
            continue;
        *slot = bad->index + 1;
        pxf_bad_file *copy = &record->bad_files.items[record->bad_files.count++];
        *copy = (pxf_bad_file){bad->index, bad->epoch};
        pxf_error_copy(&copy->error, &bad->error);
    }
    return PXF_OK;
}

pxf_status pxf_record_add(pxf_record *record, const pxf_loaded *loaded) {
    const pxf_response *response = &loaded->response;
    pxf_loader_stats *stats = &record->stats;
    if (loaded->bad_files.count)
        PXF_TRY(add_bad_files(record, &loaded->bad_files));
    if (!response->images[0])
        return PXF_OK;
    if (stats->batches++ == 0)
        record->first_handed_at = pxf_now();
    stats->elapsed_seconds = pxf_now() - record->first_handed_at;
    stats->samples += response->images[0]->count;
    for (size_t i = 0; i < response->images[0]->count; i++)
        if (response->images[0]->samples[i].route != PXF_ROUTE_NONE)
            stats->routes[response->images[0]->samples[i].route]++;
    stats->bytes_read += response->costs.bytes_read;
    stats->read_seconds += response->costs.read_seconds;
    stats->cpu_seconds += response->costs.cpu_seconds;
    stats->link_seconds += response->costs.link_seconds;
    stats->gpu_seconds += response->costs.gpu_seconds;
    record->walking_seconds += response->costs.walking_seconds;
    return PXF_OK;
}

pxf_limit pxf_stats_limit(const pxf_record *record) {
    const pxf_loader_stats *stats = &record->stats;
    if (stats->wait_seconds <= LITTLE_WAITING * stats->elapsed_seconds)
        return PXF_LIMIT_CONSUMER;
    /* Each stage's busy time, over how many of it work side by side. */
    const double host = (stats->read_seconds + stats->cpu_seconds) / stats->threads;
    const double gpu =
        PXF_MAX((stats->gpu_seconds - record->walking_seconds) / PXF_BACKGROUND_LANES,
                record->walking_seconds / (PXF_LANES - PXF_BACKGROUND_LANES));
    if (host >= stats->link_seconds && host >= gpu)
        return stats->read_seconds > stats->cpu_seconds ? PXF_LIMIT_READ : PXF_LIMIT_CPU;
    return stats->link_seconds >= gpu ? PXF_LIMIT_LINK : PXF_LIMIT_GPU;
}
