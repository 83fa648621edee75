#include "codec/jpeg/scans.h"

#include "codec/jpeg/parser.h"

/* For each coefficient, one more than the lowest bit that scans have given. */
typedef uint8_t progress[PXF_JPEG_MAX_COMPONENTS][PXF_JPEG_COEFFICIENTS];

enum {
    NOT_GIVEN = 0,
    WHOLLY_GIVEN = 1,
};

static bool advance(progress given, const pxf_jpeg_scan_header *scan) {
    const uint32_t due = scan->refines ? scan->low_bit + 2 : NOT_GIVEN;
    for (uint32_t i = 0; i < scan->count; i++) {
        uint8_t *own = given[scan->members[i].component];
        if (scan->first && own[0] == NOT_GIVEN)
            return false;
        for (uint32_t index = scan->first; index <= scan->last; index++) {
            if (own[index] != due)
                return false;
            own[index] = (uint8_t)(scan->low_bit + 1);
        }
    }
    return true;
}

static bool is_complete(progress given, uint32_t components) {
    for (uint32_t component = 0; component < components; component++)
        for (int index = 0; index < PXF_JPEG_COEFFICIENTS; index++)
            if (given[component][index] != WHOLLY_GIVEN)
                return false;
    return true;
}

/* The marker that ends the entropy-coded data at `at`, or NULL. */
static const uint8_t *find_scan_end(const uint8_t *at, const uint8_t *end) {
    while ((at = pxf_jpeg_find_marker(at, end)) && pxf_jpeg_is_restart(at[1]))
        at += PXF_JPEG_MARKER_BYTES;
    return at;
}

/* Reads segments up to a scan's header or the end marker. Returns which, or 0 for neither. */
static int find_next_scan(pxf_jpeg_parser *state, const uint8_t *at, const uint8_t *end,
                          pxf_jpeg_segment *body) {
    while ((at = pxf_jpeg_find_marker(at, end)) && at[1] != PXF_JPEG_EOI) {
        pxf_jpeg_segment rest = {at, (size_t)(end - at)};
        const int marker = pxf_jpeg_next_segment(&rest, body);
        if (!marker || marker == PXF_JPEG_SOS)
            return marker;
        pxf_jpeg_read_segment(state, marker, *body);
        at = rest.bytes;
    }
    return at ? PXF_JPEG_EOI : 0;
}

pxf_route pxf_jpeg_list_scans(const uint8_t *data, size_t size, const pxf_jpeg_header *header,
                              pxf_jpeg_scan_list *list) {
    pxf_jpeg_parser state = {.file = data};
    progress given = {{NOT_GIVEN}};
    const uint8_t *at = data + PXF_JPEG_MARKER_BYTES, *end = data + size;
    pxf_jpeg_segment body;
    int marker = 0;
    for (list->count = 0; (marker = find_next_scan(&state, at, end, &body)) == PXF_JPEG_SOS;) {
        if (list->count == PXF_JPEG_MOST_LISTED_SCANS)
            return PXF_ROUTE_CPU_UNSUPPORTED;
        pxf_jpeg_scan_header *scan = &list->scans[list->count++];
        if (!pxf_jpeg_read_scan(&state, header, body, scan) || !advance(given, scan))
            return PXF_ROUTE_CPU_UNSUPPORTED;
        if (!(at = find_scan_end(data + scan->start, end)))
            return PXF_ROUTE_CPU_DAMAGED;
        scan->end = (uint32_t)(at + PXF_JPEG_MARKER_BYTES - data);
    }
    if (!marker)
        return PXF_ROUTE_CPU_DAMAGED;
    return !state.odd && is_complete(given, header->component_count) ? PXF_ROUTE_GPU
                                                                     : PXF_ROUTE_CPU_UNSUPPORTED;
}
