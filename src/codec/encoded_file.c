#include "codec/encoded_file.h"

#include "base/thread_pool.h"

#include <stdlib.h>

enum {
    /* A GPU encodes faster than one thread copies, so threads take equal shares of the bytes. */
    LEAST_SHARE = 64 << 10,
    MOST_SHARES = 64,
    LARGEST_ADAPTING_BLOCK = 31 << 20,
};

size_t pxf_encoded_files_size(const pxf_encoded_file *files, size_t count) {
    size_t size = 0;
    for (size_t i = 0; i < count; i++)
        size += files[i].start.size + files[i].rest_size;
    return size;
}

/* glibc hands free memory back to the system past twice the largest block that it has unmapped, of
 * those under 32 MiB. If that is one file, each batch lands in fresh pages, whose faults take
 * longer than encoding. So it is shown a block of a batch's size, which is never touched. */
void pxf_encoded_files_expect(size_t size) {
    static atomic_size_t shown;
    size = PXF_MIN(size + size / 2, (size_t)LARGEST_ADAPTING_BLOCK);
    if (size <= shown || size < PXF_LONG_COPY)
        return;
    shown = size;
    void *volatile block = malloc(size);
    free(block);
}

/* Files that arrive together. */
typedef struct copying {
    const pxf_encoded_file *files;
    uint8_t *const *places;
    size_t count, share;
} copying;

/* Of `size` bytes that begin `offset` into all the files' bytes, those in the share. */
static void copy_within(size_t share_start, size_t share, size_t offset, uint8_t *to,
                        const uint8_t *from, size_t size) {
    const size_t start = PXF_MAX(offset, share_start),
                 end = PXF_MIN(offset + size, share_start + share);
    if (start < end && to != from)
        memcpy(to + (start - offset), from + (start - offset), end - start);
}

static void copy_share(void *context, size_t index) {
    const copying *own = context;
    const size_t start = index * own->share;
    for (size_t i = 0, offset = 0; i < own->count && offset < start + own->share; i++) {
        const pxf_encoded_file *file = &own->files[i];
        const size_t size = file->start.size;
        copy_within(start, own->share, offset, own->places[i], file->start.data, size);
        copy_within(start, own->share, offset + size, own->places[i] + size, file->rest,
                    file->rest_size);
        offset += size + file->rest_size;
    }
}

pxf_status pxf_encoded_files_copy(const pxf_encoded_file *files, size_t count,
                                  uint8_t *const *places) {
    const bool is_long = pxf_encoded_files_size(files, count) >= PXF_LONG_COPY;
    for (size_t first = 0, end = 0; first < count; first = end) {
        while (end < count && files[end].pinned == files[first].pinned)
            end++;
        if (files[first].pinned)
            PXF_TRY(pxf_buffer_synchronize(files[first].pinned));
        const size_t size = pxf_encoded_files_size(files + first, end - first);
        const size_t shares = is_long ? PXF_MIN(size / LEAST_SHARE + 1, (size_t)MOST_SHARES) : 1;
        copying own = {files + first, places + first, end - first, PXF_DIV_UP(size, shares)};
        pxf_parallel_for(NULL, shares, copy_share, &own);
    }
    return PXF_OK;
}

pxf_status pxf_encoded_files_settle(pxf_encoded_file *files, size_t count) {
    uint8_t **places = calloc(count + 1, sizeof *places);
    size_t placed = 0;
    for (; places && placed < count &&
           pxf_output_reserve(&files[placed].start, files[placed].rest_size);
         placed++)
        places[placed] = files[placed].start.data;
    const pxf_status status = placed == count ? pxf_encoded_files_copy(files, count, places)
                                              : pxf_fail_memory("encoded files");
    free(places);
    for (size_t i = 0; status == PXF_OK && i < count; i++) {
        files[i].start.size += files[i].rest_size;
        pxf_buffer_release(files[i].pinned);
        files[i] = (pxf_encoded_file){files[i].start};
    }
    return status;
}

void pxf_encoded_file_clear(pxf_encoded_file *file) {
    free(file->start.data);
    pxf_buffer_release(file->pinned);
    *file = (pxf_encoded_file){.rest = NULL};
}
