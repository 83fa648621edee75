#include "dataset/file_table.h"

#include "base/hash.h"
#include "dataset/files/names.h"
#include "dataset/files/spelling.h"

#include <errno.h>
#include <limits.h>
#include <sys/stat.h>
#include <unistd.h>

enum {
    PATH_ROOM = PATH_MAX + 1, /* a path that is cut to fit is still too long to open */
};

static const pxf_file_table *table_of(const pxf_dataset *dataset) {
    return (const pxf_file_table *)dataset;
}

static void join(const pxf_file_table *table, const char *path, bool starts_at_root,
                 char whole[PATH_ROOM]) {
    const char *root = starts_at_root && table->root[1] ? table->root : "";
    pxf_text_append(&(pxf_text){whole, PATH_ROOM, 0}, "%s%s%s", root, path[0] == '/' ? "" : "/",
                    path);
    pxf_respell_path(whole, PATH_ROOM);
}

static void locate_as_named(const pxf_file_table *table, const char *path, char whole[PATH_ROOM]) {
    join(table, path, path[0] != '/', whole);
    if (path[0] == '/' && table->root_may_precede_slash && access(whole, F_OK) != 0) {
        join(table, path, true, whole);
        if (access(whole, F_OK) != 0)
            join(table, path, false, whole);
    }
}

static bool is_folder(const char *path) {
    struct stat status;
    return stat(path, &status) == 0 && S_ISDIR(status.st_mode);
}

/* Many lists give each image's id, which is its name without the extension. */
static void locate(const pxf_file_table *table, const char *path, char whole[PATH_ROOM]) {
    locate_as_named(table, path, whole);
    if (pxf_is_image_name(path, strlen(path)) || (access(whole, F_OK) == 0 && !is_folder(whole)))
        return;
    char extension[PXF_EXTENSION_ROOM], longer[PATH_ROOM];
    for (size_t i = 0; pxf_image_extension(i, extension); i++) {
        pxf_text_append(&(pxf_text){longer, sizeof longer, 0}, "%s.%s", path, extension);
        locate_as_named(table, longer, whole);
        if (access(whole, F_OK) == 0)
            return;
    }
    locate_as_named(table, path, whole);
}

bool pxf_file_table_finds_folder(const pxf_file_table *table, const char *path) {
    char whole[PATH_ROOM];
    locate_as_named(table, path, whole);
    return is_folder(whole);
}

bool pxf_file_table_finds(const pxf_file_table *table, const char *path, bool may_add_extension) {
    char whole[PATH_ROOM];
    (may_add_extension ? locate : locate_as_named)(table, path, whole);
    return path[0] && access(whole, F_OK) == 0;
}

void pxf_file_table_name(const pxf_dataset *dataset, uint64_t index, pxf_text *name) {
    const pxf_file_table *table = table_of(dataset);
    const char *path = table->entries.items[index].path;
    if (table->respells) {
        char whole[PATH_ROOM];
        locate(table, path, whole);
        pxf_text_put(name, whole);
        return;
    }
    const size_t run = pxf_find_part(table->folder_starts.items, table->folder_starts.count, index);
    const char *folder = table->folders.count ? table->folders.items[run] : "";
    const char *const parts[] = {table->root[1] ? table->root : "", "/", folder,
                                 folder[0] ? "/" : "", path};
    for (size_t i = 0; i < PXF_COUNT_OF(parts); i++)
        pxf_text_put(name, parts[i]);
}

pxf_status pxf_file_table_open(const pxf_dataset *dataset, uint64_t index, pxf_file *image) {
    if (!image)
        return PXF_OK;
    char path[PATH_ROOM];
    pxf_file_table_name(dataset, index, &(pxf_text){path, sizeof path, 0});
    return pxf_file_open(path, image);
}

static pxf_status read_sample(const pxf_dataset *dataset, uint64_t index, pxf_example *example,
                              pxf_file *image) {
    if (example)
        PXF_TRY(pxf_example_set_integer(example, 1, table_of(dataset)->entries.items[index].label));
    return pxf_file_table_open(dataset, index, image);
}

void pxf_file_table_expect(const pxf_dataset *dataset, uint64_t index) {
    pxf_file image;
    if (pxf_file_table_open(dataset, index, &image) != PXF_OK)
        return;
    pxf_file_expect(&image);
    pxf_file_close(&image);
}

uint64_t pxf_file_table_fingerprint(const pxf_dataset *dataset) {
    const pxf_file_table *table = table_of(dataset);
    uint64_t hash = 0;
    for (size_t i = 0; i < table->entries.count; i++) {
        const pxf_entry *entry = &table->entries.items[i];
        const char *name = entry->path + strlen(entry->path);
        while (name != entry->path && name[-1] != '/' && name[-1] != '\\')
            name--;
        hash = pxf_hash_bytes(hash ^ (uint64_t)entry->label, name, strlen(name));
    }
    return hash;
}

static const char *class_name(const pxf_dataset *dataset, size_t label) {
    const pxf_file_table *table = table_of(dataset);
    return label < table->classes.count ? table->classes.items[label] : NULL;
}

void pxf_file_table_clear(pxf_dataset *dataset) {
    pxf_file_table *table = (pxf_file_table *)dataset;
    for (size_t i = 0; i < table->blocks.count; i++)
        free(table->blocks.items[i]);
    free((void *)table->blocks.items);
    free(table->root);
    free(table->entries.items);
    free((void *)table->classes.items);
    free((void *)table->folders.items);
    free(table->folder_starts.items);
}

const pxf_dataset_kind pxf_file_table_kind = {.read = read_sample,
                                              .name = pxf_file_table_name,
                                              .expect = pxf_file_table_expect,
                                              .fingerprint = pxf_file_table_fingerprint,
                                              .class_name = class_name,
                                              .clear = pxf_file_table_clear,
                                              .names_are_paths = true};

pxf_status pxf_fail_to_list(const char *folder) {
    pxf_set_error("cannot list the folder: %s", strerror(errno));
    pxf_blame_source(folder);
    return PXF_ERROR_IO;
}

/* Absolute, so that the paths survive a change of the working directory. */
static pxf_status set_root(pxf_file_table *table, const char *root) {
    struct stat status;
    table->root = realpath(root, NULL);
    if (!table->root || stat(table->root, &status) != 0)
        return pxf_fail_to_list(root);
    errno = ENOTDIR;
    return S_ISDIR(status.st_mode) ? PXF_OK : pxf_fail_to_list(root);
}

pxf_status pxf_file_table_create(const pxf_dataset_kind *kind, size_t size, const char *root,
                                 pxf_file_table **table) {
    pxf_dataset *made = NULL;
    PXF_TRY(pxf_dataset_allocate(kind, size, &made));
    pxf_status status = set_root((pxf_file_table *)made, root);
    if (status == PXF_OK)
        status = pxf_dataset_add_field(made, (pxf_field_info){"image"});
    if (status == PXF_OK && kind == &pxf_file_table_kind)
        status = pxf_dataset_add_field(made, (pxf_field_info){"label", .is_label = true});
    return pxf_dataset_finish(status, made, (pxf_dataset **)table);
}

pxf_status pxf_file_table_keep(pxf_file_table *table, void *block) {
    const pxf_status status = pxf_vector_reserve(&table->blocks, 1);
    if (status == PXF_OK)
        table->blocks.items[table->blocks.count++] = block;
    else
        free(block);
    return status;
}

pxf_status pxf_file_table_add_class(pxf_file_table *table, const char *name) {
    PXF_TRY(pxf_vector_reserve(&table->classes, 1));
    table->classes.items[table->classes.count++] = name;
    return PXF_OK;
}

pxf_status pxf_file_table_enter_folder(pxf_file_table *table, const char *folder) {
    PXF_TRY(pxf_vector_reserve(&table->folders, 1));
    PXF_TRY(pxf_vector_reserve(&table->folder_starts, 1));
    table->folders.items[table->folders.count++] = folder;
    table->folder_starts.items[table->folder_starts.count++] = table->entries.count;
    return PXF_OK;
}

pxf_status pxf_file_table_add(pxf_file_table *table, const char *path, int64_t label) {
    PXF_TRY(pxf_vector_reserve(&table->entries, 1));
    table->entries.items[table->entries.count++] = (pxf_entry){path, label};
    table->dataset.size = table->entries.count;
    return PXF_OK;
}
