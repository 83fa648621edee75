/* pxf_encode: checking what is asked against the format, and running its encoder over a batch. */
#include "base/checked.h"
#include "base/thread_pool.h"
#include "codec/encoder.h"
#include "codec/jpeg/gpu_encode.h"
#include "device/batch.h"

#include <stdlib.h>
#include <strings.h>

enum {
    JPEG = 1,
    PNG = 2,
    WEBP = 4,
};

typedef struct file_format {
    const char *title, *other_name, *package;
    int bit;
    int32_t longest_side, default_quality;
    pxf_status (*encode)(const pxf_encode_job *); /* NULL if the build lacks its library */
} file_format;

static const file_format formats[] = {
    {"JPEG", "jpg", NULL, JPEG, 65500, 75, pxf_jpeg_encode},
    {"PNG", NULL, "libpng-dev and libdeflate-dev", PNG, PXF_MAX_SIDE, 0,
#if PXF_HAS_PNG
     pxf_png_encode
#endif
    },
    {"WebP", NULL, "libwebp-dev", WEBP, 16383, 80,
#if PXF_HAS_WEBP
     pxf_webp_encode
#endif
    },
};

static pxf_status find_format(const char *name, const file_format **format) {
    for (const file_format *own = formats; own < formats + PXF_COUNT_OF(formats); own++) {
        if (strcasecmp(name, own->title) != 0 &&
            (!own->other_name || strcasecmp(name, own->other_name) != 0))
            continue;
        *format = own;
        if (own->encode)
            return PXF_OK;
        return pxf_fail(
            PXF_ERROR_ARGUMENT,
            "this pixfeed was built without the %s codec; install %s and build it again",
            own->title, own->package);
    }
    return pxf_fail(PXF_ERROR_ARGUMENT, "format is \"%.40s\"; it must be jpeg, png or webp", name);
}

static pxf_status check_options_exist(const file_format *format, const pxf_encode_options *given) {
    const struct {
        const char *name;
        bool is_set;
        int formats;
    } options[] = {
        {"quality", given->quality != 0, JPEG | WEBP},
        {"subsampling", given->subsampling != PXF_SUBSAMPLING_DEFAULT, JPEG},
        {"compress_level", given->compress_level != 0, PNG},
        {"method", given->method != 0, WEBP},
        {"alpha_quality", given->alpha_quality != 0, WEBP},
        {"progressive", given->progressive, JPEG},
        {"optimize", given->optimize, JPEG | PNG},
        {"lossless", given->lossless, WEBP},
        {"exact", given->exact, WEBP},
    };
    for (size_t i = 0; i < PXF_COUNT_OF(options); i++)
        if (options[i].is_set && !(options[i].formats & format->bit))
            return pxf_fail(PXF_ERROR_TYPE, "%s has no option %s", format->title, options[i].name);
    return PXF_OK;
}

static pxf_status resolve_number(const char *name, int32_t *number, int32_t usual, int32_t most) {
    if (*number < PXF_ENCODE_ZERO || *number > most)
        return pxf_fail(PXF_ERROR_ARGUMENT, "%s is %d; it must be from 0 to %d", name, *number,
                        most);
    *number = *number == PXF_ENCODE_ZERO ? 0 : *number ? *number : usual;
    return PXF_OK;
}

static pxf_status resolve_options(const file_format *format, pxf_encode_options *options) {
    PXF_CHECK_RESERVED(options, "pxf_encode_options");
    PXF_TRY(check_options_exist(format, options));
    if ((unsigned)options->subsampling > PXF_SUBSAMPLING_420)
        return pxf_fail(PXF_ERROR_ARGUMENT, "subsampling %d is not a pxf_subsampling",
                        (int)options->subsampling);
    PXF_TRY(resolve_number("quality", &options->quality, format->default_quality, 100));
    PXF_TRY(resolve_number("compress_level", &options->compress_level, 6, 9));
    PXF_TRY(resolve_number("method", &options->method, 4, 6));
    return resolve_number("alpha_quality", &options->alpha_quality, 100, 100);
}

static pxf_status check_image(const file_format *format, const pxf_image *image) {
    const pxf_shape shape = image->shape;
    if (image->dtype != PXF_UINT8 && (image->dtype != PXF_UINT16 || format->bit != PNG))
        return pxf_fail(PXF_ERROR_ARGUMENT, "the image is %s, and %s takes uint8%s",
                        pxf_dtype_names[image->dtype], format->title,
                        format->bit == PNG ? " or uint16" : "");
    if (format->bit == JPEG && shape.channels % 2 == 0)
        return pxf_fail(PXF_ERROR_ARGUMENT,
                        "the image has %d channels, and JPEG takes 1 or 3: it has no alpha",
                        shape.channels);
    if (PXF_MAX(shape.width, shape.height) > format->longest_side)
        return pxf_fail(PXF_ERROR_ARGUMENT, "the image is %dx%d, and %s's limit is %d a side",
                        shape.width, shape.height, format->title, format->longest_side);
    return PXF_OK;
}

static pxf_status name_sample(pxf_status status, const pxf_batch *images, size_t index) {
    if (status != PXF_OK && images->count > 1)
        pxf_prefix_error("sample %zu", index);
    return status;
}

typedef struct encoding {
    const file_format *format;
    pxf_encode_options options;
    pxf_encoded_batch *result;
    pxf_batch *images; /* on the CPU */
    pxf_error *errors;
} encoding;

static void encode_sample(void *context, size_t index) {
    const encoding *run = context;
    const pxf_image *image = &run->images->samples[index].image;
    const pxf_shape row = {1, image->shape.width, image->shape.channels};
    const pxf_encode_job job = {image, &run->options, malloc(pxf_shape_bytes(row, image->dtype)),
                                &run->result->files[index].start};
    pxf_encoded_file_clear(&run->result->files[index]); /* a GPU may have begun it */
    const pxf_status status =
        job.spare_row ? run->format->encode(&job) : pxf_fail_memory("encoding an image");
    pxf_error_capture(&run->errors[index], name_sample(status, run->images, index));
    free(job.spare_row);
}

static pxf_status encode_on_cpu(encoding *run, pxf_batch *images) {
    run->errors = calloc(images->count + 1, sizeof *run->errors);
    if (!run->errors)
        return pxf_fail_memory("a batch");
    pxf_status status = pxf_batch_to(images, PXF_CPU, &run->images);
    if (status == PXF_OK)
        pxf_parallel_for(NULL, images->count, encode_sample, run);
    for (size_t i = 0; i < images->count; i++) {
        if (status == PXF_OK)
            status = pxf_error_raise(&run->errors[i]);
        pxf_error_clear(&run->errors[i]);
    }
    pxf_batch_release(run->images);
    free(run->errors);
    return status;
}

static pxf_status encode_samples(encoding *run, pxf_batch *images) {
    run->result = calloc(1, pxf_size_add(sizeof *run->result,
                                         pxf_size_mul(images->count, sizeof(pxf_encoded_file))));
    if (!run->result)
        return pxf_fail_memory("a batch");
    run->result->count = images->count;
    if (images->context->gpu && run->format->bit == JPEG && !run->options.progressive) {
        const pxf_status status = pxf_jpeg_encode_on_gpu(images, &run->options, run->result->files);
        pxf_encoded_files_expect(pxf_encoded_files_size(run->result->files, images->count));
        if (status != PXF_ERROR_MEMORY) /* the CPU writes the same bytes with no device memory */
            return status;
    }
    return encode_on_cpu(run, images);
}

pxf_status pxf_encode_unsettled(pxf_batch *images, const char *format,
                                const pxf_encode_options *options, pxf_encoded_batch **encoded) {
    PXF_REQUIRE(images);
    PXF_REQUIRE(format);
    PXF_REQUIRE(encoded);
    encoding run = {.options = options ? *options : (pxf_encode_options){.quality = 0}};
    PXF_TRY(find_format(format, &run.format));
    PXF_TRY(resolve_options(run.format, &run.options));
    PXF_TRY(pxf_batch_first_error(images));
    PXF_TRY(pxf_batch_check_images(images));
    for (size_t i = 0; i < images->count; i++)
        PXF_TRY(name_sample(check_image(run.format, &images->samples[i].image), images, i));

    pxf_context *context = NULL; /* asking again is what refuses a GPU after a fork */
    PXF_TRY(pxf_context_get(images->context->device, &context));
    const pxf_status status = encode_samples(&run, images);
    if (status == PXF_OK)
        *encoded = run.result;
    else
        pxf_encoded_batch_release(run.result);
    return status;
}

pxf_status pxf_encode(pxf_batch *images, const char *format, const pxf_encode_options *options,
                      pxf_encoded_batch **encoded) {
    PXF_REQUIRE(encoded);
    pxf_encoded_batch *made = NULL;
    PXF_TRY(pxf_encode_unsettled(images, format, options, &made));
    const pxf_status status = pxf_encoded_files_settle(made->files, made->count);
    if (status == PXF_OK)
        *encoded = made;
    else
        pxf_encoded_batch_release(made);
    return status;
}

void pxf_encoded_batch_release(pxf_encoded_batch *encoded) {
    for (size_t i = 0; i < pxf_encoded_batch_size(encoded); i++)
        pxf_encoded_file_clear(&encoded->files[i]);
    free(encoded);
}

size_t pxf_encoded_batch_size(const pxf_encoded_batch *encoded) {
    return encoded ? encoded->count : 0;
}

pxf_status pxf_encoded_batch_sample(const pxf_encoded_batch *encoded, size_t index,
                                    pxf_source *file) {
    PXF_REQUIRE(encoded);
    PXF_REQUIRE(file);
    if (index >= encoded->count)
        return pxf_fail(PXF_ERROR_ARGUMENT, "index %zu is outside a batch of %zu", index,
                        encoded->count);
    const pxf_output *output = &encoded->files[index].start;
    *file = (pxf_source){.data = output->data, .size = output->size};
    return PXF_OK;
}
