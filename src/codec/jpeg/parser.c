#include "codec/jpeg/parser.h"

#include "base/error.h"
#include "codec/input.h"

enum {
    MAX_DC_SYMBOL = 15,
    MAX_LOW_BIT = 13,
};

typedef pxf_jpeg_segment segment;

bool pxf_jpeg_is_exif(int marker, segment body) {
    return marker == PXF_JPEG_APP1 &&
           pxf_jpeg_segment_starts_with(body, PXF_JPEG_EXIF_PREFIX, sizeof PXF_JPEG_EXIF_PREFIX);
}

size_t pxf_jpeg_huffman_size(const uint8_t *table) {
    size_t size = PXF_JPEG_MAX_CODE_BITS;
    for (int i = 0; i < PXF_JPEG_MAX_CODE_BITS; i++)
        size += table[i];
    return size;
}

static void read_huffman_tables(pxf_jpeg_parser *state, segment body) {
    state->odd |= body.size == 0; /* its length may be below 2, which libjpeg-turbo refuses */
    while (body.size > PXF_JPEG_MAX_CODE_BITS) {
        const int kind = body.bytes[0] >> 4, slot = body.bytes[0] & 15;
        const size_t size = 1 + pxf_jpeg_huffman_size(body.bytes + 1);
        if (kind > 1 || slot >= PXF_JPEG_TABLE_SLOTS || size > body.size ||
            size > 1 + PXF_JPEG_MAX_CODE_BITS + PXF_JPEG_MAX_SYMBOLS)
            break;
        state->huffman[kind][slot] = (uint32_t)(body.bytes + 1 - state->file);
        body = pxf_jpeg_skip(body, size);
    }
    state->odd |= body.size != 0;
}

static void read_quantizers(pxf_jpeg_parser *state, segment body) {
    state->odd |= body.size == 0; /* as for Huffman tables */
    while (body.size) {
        const int width = body.bytes[0] >> 4 ? 2 : 1, slot = body.bytes[0] & 15;
        const size_t size = 1 + (size_t)width * PXF_JPEG_COEFFICIENTS;
        if (slot >= PXF_JPEG_TABLE_SLOTS || size > body.size)
            break;
        state->quantizers[slot] = (uint32_t)(body.bytes + 1 - state->file);
        state->quantizer_bytes[slot] = width;
        body = pxf_jpeg_skip(body, size);
    }
    state->odd |= body.size != 0;
}

static void read_application_data(pxf_jpeg_parser *state, int marker, segment body) {
    static const char xmp[] = "http://ns.adobe.com/xap/1.0/";
    enum {
        JFIF_SIZE = 14,
        ADOBE_SIZE = 12
    };
    if (marker == PXF_JPEG_APP0 && body.size >= JFIF_SIZE &&
        pxf_jpeg_segment_starts_with(body, "JFIF", 5)) {
        state->has_jfif = true;
    } else if (marker == PXF_JPEG_APP14 && body.size >= ADOBE_SIZE &&
               pxf_jpeg_segment_starts_with(body, "Adobe", 5)) {
        state->has_adobe = true;
        state->adobe_transform = body.bytes[ADOBE_SIZE - 1];
    } else if (marker == PXF_JPEG_APP1 && pxf_jpeg_segment_starts_with(body, xmp, sizeof xmp)) {
        state->xmp = body;
    } else if (pxf_jpeg_is_exif(marker, body)) {
        state->has_more_exif = state->exif.bytes != NULL;
        state->exif = body;
    }
}

static bool is_frame_marker(int marker) {
    return (marker & 0xf0) == PXF_JPEG_SOF0 && marker != PXF_JPEG_DHT && marker != PXF_JPEG_JPG &&
           marker != PXF_JPEG_DAC;
}

void pxf_jpeg_read_segment(pxf_jpeg_parser *state, int marker, segment body) {
    if (is_frame_marker(marker)) {
        state->odd |= state->frame.bytes || marker > PXF_JPEG_SOF2;
        if (!state->frame.bytes) {
            state->frame = body;
            state->frame_marker = marker;
        }
    } else if (marker == PXF_JPEG_DHT) {
        read_huffman_tables(state, body);
    } else if (marker == PXF_JPEG_DQT) {
        read_quantizers(state, body);
    } else if (marker == PXF_JPEG_DRI && body.size == 2) {
        state->restart_interval = pxf_read_number(body.bytes, 2, true);
    } else if ((marker & 0xf0) == PXF_JPEG_APP0) {
        read_application_data(state, marker, body);
    } else if (marker != PXF_JPEG_COM) {
        state->odd = true;
    }
}

pxf_status pxf_jpeg_find_first_scan(pxf_jpeg_parser *state, size_t size, segment *scan) {
    segment rest = {state->file, size};
    if (size >= PXF_JPEG_MARKER_BYTES)
        rest = pxf_jpeg_skip(rest, PXF_JPEG_MARKER_BYTES);
    for (int marker = 0; (marker = pxf_jpeg_next_segment(&rest, scan));) {
        if (marker == PXF_JPEG_SOS)
            return PXF_OK;
        pxf_jpeg_read_segment(state, marker, *scan);
    }
    return pxf_fail(PXF_ERROR_TRUNCATED, "the JPEG ends inside its header, after %zu bytes", size);
}

/* libjpeg-turbo's conditions: the codes fit their lengths, and none is all ones. */
static bool is_valid_huffman_table(const uint8_t *table, bool is_dc) {
    uint32_t next_code = 0;
    for (int bits = 1; bits <= PXF_JPEG_MAX_CODE_BITS; bits++) {
        next_code = next_code * 2 + table[bits - 1];
        if (next_code >= 1U << bits)
            return false;
    }
    const size_t size = is_dc ? pxf_jpeg_huffman_size(table) : 0;
    for (size_t i = PXF_JPEG_MAX_CODE_BITS; i < size; i++)
        if (table[i] > MAX_DC_SYMBOL)
            return false;
    return true;
}

/* 0 if the slot holds no table that libjpeg-turbo accepts. */
static uint32_t find_huffman_table(const pxf_jpeg_parser *state, bool is_dc, int slot) {
    const uint32_t table = slot < PXF_JPEG_TABLE_SLOTS ? state->huffman[!is_dc][slot] : 0;
    return table && is_valid_huffman_table(state->file + table, is_dc) ? table : 0;
}

static bool read_band(const uint8_t *bytes, pxf_jpeg_scan_header *scan) {
    const uint32_t high_bit = bytes[2] >> 4;
    scan->first = bytes[0];
    scan->last = bytes[1];
    scan->low_bit = bytes[2] & 15;
    scan->refines = high_bit != 0;
    if (scan->low_bit > MAX_LOW_BIT || (high_bit && high_bit != scan->low_bit + 1))
        return false;
    return scan->first == 0 ? scan->last == 0
                            : scan->first <= scan->last && scan->last < PXF_JPEG_COEFFICIENTS &&
                                  scan->count == 1;
}

static bool read_tables(const pxf_jpeg_parser *state, const pxf_jpeg_scan_header *scan,
                        int quantizer_slot, int huffman_slots, pxf_jpeg_member *member) {
    const bool needs_dc = scan->first == 0 && !scan->refines, needs_ac = scan->last != 0;
    member->quantizers = state->quantizers[quantizer_slot];
    member->quantizer_bytes = state->quantizer_bytes[quantizer_slot];
    member->dc_table = needs_dc ? find_huffman_table(state, true, huffman_slots >> 4) : 0;
    member->ac_table = needs_ac ? find_huffman_table(state, false, huffman_slots & 15) : 0;
    return member->quantizers && (member->dc_table || !needs_dc) && (member->ac_table || !needs_ac);
}

bool pxf_jpeg_read_scan(const pxf_jpeg_parser *state, const pxf_jpeg_header *header, segment body,
                        pxf_jpeg_scan_header *scan) {
    const size_t count = body.size ? body.bytes[0] : 0;
    if (state->odd || count == 0 || count > header->component_count || body.size != 4 + 2 * count)
        return false;
    *scan = (pxf_jpeg_scan_header){
        .start = (uint32_t)(body.bytes + body.size - state->file),
        .restart_interval = state->restart_interval,
        .count = (uint32_t)count,
        .last = PXF_JPEG_COEFFICIENTS - 1, /* in a sequential scan, whatever its header says */
    };
    if (header->is_progressive && !read_band(body.bytes + 1 + 2 * count, scan))
        return false;
    int blocks = 0;
    for (uint32_t i = 0, index = 0; i < count; i++, index++) { /* in the frame's order */
        const uint8_t *id_and_slots = body.bytes + 1 + 2 * (size_t)i;
        while (index < header->component_count && header->components[index].id != id_and_slots[0])
            index++;
        if (index == header->component_count)
            return false;
        const pxf_jpeg_component *component = &header->components[index];
        scan->members[i].component = index;
        blocks += component->h * component->v;
        if (!read_tables(state, scan, component->quantizer_slot, id_and_slots[1],
                         &scan->members[i]))
            return false;
    }
    return count == 1 || blocks <= PXF_JPEG_MAX_MCU_BLOCKS;
}
