/* Constants of the JPEG format (ITU-T T.81). */
#ifndef PXF_CODEC_JPEG_FORMAT_H
#define PXF_CODEC_JPEG_FORMAT_H

enum {
    PXF_JPEG_BLOCK_SIDE = 8,
    PXF_JPEG_COEFFICIENTS = 64,
    PXF_JPEG_MAX_COMPONENTS = 4, /* in a scan, and in any file that is decoded */
    PXF_JPEG_MAX_MCU_BLOCKS = 10,
    PXF_JPEG_TABLE_SLOTS = 4,
    PXF_JPEG_MAX_CODE_BITS = 16,
    PXF_JPEG_MAX_SYMBOLS = 256,
    PXF_JPEG_ZERO_RUN = 0xf0, /* the AC symbol for sixteen zeros */
    PXF_JPEG_RESTART_MARKERS = 8,
    PXF_JPEG_MARKER_BYTES = 2,
};

/* The low bits of a frame's marker. */
enum {
    PXF_JPEG_PROCESS_MASK = 3,
    PXF_JPEG_PROGRESSIVE = 2,
    PXF_JPEG_LOSSLESS = 3,
};

/* The byte after 0xff. */
enum {
    PXF_JPEG_SOF0 = 0xc0,
    PXF_JPEG_SOF1 = 0xc1,
    PXF_JPEG_SOF2 = 0xc2,
    PXF_JPEG_DHT = 0xc4,
    PXF_JPEG_JPG = 0xc8,
    PXF_JPEG_DAC = 0xcc,
    PXF_JPEG_RST0 = 0xd0,
    PXF_JPEG_EOI = 0xd9,
    PXF_JPEG_SOS = 0xda,
    PXF_JPEG_DQT = 0xdb,
    PXF_JPEG_DRI = 0xdd,
    PXF_JPEG_APP0 = 0xe0,
    PXF_JPEG_APP1 = 0xe1,
    PXF_JPEG_APP14 = 0xee,
    PXF_JPEG_COM = 0xfe,
};

#endif
