/* A full GPU gives an error that says so, and the same call works once there is room. */
#include "support/batches.h"
#include "support/check.h"
#include "support/folders.h"

enum {
    SKIPPED = 77,      /* by ctest's convention */
    LIMIT_STEP = 4096, /* the smallest buffer, so that each allocation gets its turn to fail */
    HIGHEST_LIMIT = 64 << 20,
};

static jpeg_set set;
static pxf_transform *transform;
static pxf_dataset *dataset;
static pxf_batch *decoded_on_cpu, *decoded_on_gpu, *transformed;

static void limit_memory(size_t bytes) {
    char text[32];
    snprintf(text, sizeof text, "%zu", bytes);
    CHECK(setenv("STANDIN_MEMORY_LIMIT", text, 1) == 0);
}

/* Raises the limit until `attempt` works, and returns its result. The caller holds on to that, so
 * that the next test finds no idle buffer in its place. */
static pxf_batch *raise_limit_for(pxf_status (*attempt)(pxf_batch **), pxf_batch *expected) {
    pxf_batch *result = NULL;
    size_t failures = 0;
    for (size_t limit = 1; !result; limit += LIMIT_STEP + limit / 16) {
        describe_case("a limit of %zu bytes", limit);
        CHECK(limit < HIGHEST_LIMIT);
        limit_memory(limit);
        const pxf_status status = attempt(&result);
        if (status != PXF_OK) {
            CHECK_FAILS(status, PXF_ERROR_MEMORY, "out of memory");
            CHECK(!result);
            failures++;
        }
    }
    CHECK(failures > 0);
    CHECK(batches_are_equal(result, expected));
    return result;
}

static pxf_status upload(pxf_batch **result) {
    return pxf_batch_to(decoded_on_cpu, GPU, result);
}

static pxf_status apply(pxf_batch **result) {
    return pxf_transform_apply(transform, decoded_on_gpu, NULL, result);
}

/* A lack of memory is not the fault of a sample, so keeping bad ones must not hide it. */
static pxf_status decode(pxf_batch **result) {
    const pxf_decode_options options = {.device = GPU, .on_error = PXF_ON_ERROR_KEEP};
    return pxf_transform_decode(transform, set.sources, set.count, &options, NULL, result);
}

static pxf_status load(pxf_batch **result) {
    const pxf_loader_options options = {
        .decode.device = GPU, .batch_size = (int32_t)set.count, .prefetch = 1};
    pxf_loader *loader = NULL;
    CHECK_OK(pxf_loader_create(dataset, transform, &options, &loader));
    const pxf_status status = pxf_loader_next(loader, result, NULL);
    pxf_loader_release(loader);
    return status;
}

static void every_entry_point_recovers(void) {
    set = random_jpegs(4, 90);
    add_jpeg(&set, (jpeg_recipe){50, 60, SAMPLING_420, .quality = 80, .progressive = true});
    add_jpeg(&set, (jpeg_recipe){50, 60, SAMPLING_420, .quality = 80, .arithmetic = true});
    dataset = write_dataset("photos", &set);
    transform = TRANSFORM(PXF_STEP("resize", PXF_NUMBERS("size", 50, 50)),
                          {.op = "rgb_to_grayscale"}, {.op = "to_tensor"});
    decoded_on_cpu = decode_set(&set, NULL, PXF_CPU);
    transformed = applied(transform, decoded_on_cpu, NULL);

    decoded_on_gpu = raise_limit_for(upload, decoded_on_cpu);
    pxf_batch *held[] = {decoded_on_cpu, decoded_on_gpu, transformed, NULL, NULL, NULL};
    held[3] = raise_limit_for(apply, transformed);
    held[4] = raise_limit_for(decode, transformed);
    held[5] = raise_limit_for(load, transformed);

    for (size_t i = 0; i < COUNT(held); i++)
        pxf_batch_release(held[i]);
    pxf_transform_release(transform);
    pxf_dataset_release(dataset);
    free_jpegs(&set);
}

int main(void) {
    if (!strstr(announce_gpu(), "stand-in")) {
        printf("skipped: only the stand-in driver can be told to run out of memory\n");
        return SKIPPED;
    }
    RUN(every_entry_point_recovers);
}
