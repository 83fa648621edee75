#include "base/text.h"

#include <stdarg.h>
#include <stdio.h>
#include <string.h>

void pxf_text_append(pxf_text *text, const char *format, ...) {
    const size_t room = text->length < text->capacity ? text->capacity - text->length : 0;
    va_list values;
    va_start(values, format);
    const int length = vsnprintf(room ? text->data + text->length : NULL, room, format, values);
    va_end(values);
    if (length > 0)
        text->length += (size_t)length;
}

void pxf_text_put(pxf_text *text, const char *part) {
    const size_t length = strlen(part);
    if (text->length < text->capacity) {
        const size_t room = text->capacity - text->length - 1, kept = length < room ? length : room;
        memcpy(text->data + text->length, part, kept);
        text->data[text->length + kept] = 0;
    }
    text->length += length;
}
