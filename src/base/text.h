/* Formatted text appended to a fixed buffer, with snprintf's contract. */
#ifndef PXF_BASE_TEXT_H
#define PXF_BASE_TEXT_H

#include "base/error.h"

typedef struct pxf_text {
    char *data;
    size_t capacity;
    size_t length; /* of all that was appended, whether it fitted or not */
} pxf_text;

void pxf_text_append(pxf_text *text, const char *format, ...) PXF_PRINTF(2);

/* The same as the format "%s", in a fraction of the time. */
void pxf_text_put(pxf_text *text, const char *part);

#endif
