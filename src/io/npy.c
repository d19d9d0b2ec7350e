/* NumPy's .npy: a header with a Python dictionary, and an array. Links have the shape (t, z, y, x, 4, Nc,
 * Nc), and eigenvectors (t, count, z, y, x, Nc). There is no room for a checksum or a history. */
#include "base/memory.h"
#include "io/bytes.h"
#include "io/format.h"

#include <stdlib.h>
#include <sys/param.h>

#define MAGIC "\x93NUMPY"
enum { MAGIC_BYTES = 6, LENGTH_OFFSET = 8, ALIGNMENT = 64, LINK_AXES = 7, EIGENVECTOR_AXES = 6 };

struct array {
    struct encoding encoding;
    int axes, shape[LINK_AXES + 1];
};

/* A new string. NumPy itself ends it with a comma. */
static char *dictionary_of(const struct array *array) {
    char shape[128] = "";
    for (int i = 0; i < array->axes; i++)
        snprintf(shape + strlen(shape), sizeof shape - strlen(shape), "%s%d", i ? ", " : "", array->shape[i]);
    return text_format("{'descr': '<c%d', 'fortran_order': False, 'shape': (%s)}",
                       2 * (int)array->encoding.precision, shape);
}

static bool recognises(const unsigned char *head, size_t bytes) {
    return bytes >= MAGIC_BYTES && memcmp(head, MAGIC, MAGIC_BYTES) == 0;
}

static const char *value_of(const char *dictionary, const char *key) {
    const char *at = strstr(dictionary, key);
    return at ? at + strlen(key) + strspn(at + strlen(key), "'\": (") : "";
}

static bool parse_dictionary(const char *dictionary, struct array *array, struct failure *failure) {
    const char *type = value_of(dictionary, "descr");
    int bytes = (*type == '<' || *type == '>') && type[1] == 'c' ? atoi(type + 2) : 0;
    if (bytes != 2 * PRECISION_SINGLE && bytes != 2 * PRECISION_DOUBLE)
        return fail(failure, FAILURE_DATA, "is a NumPy array of another type than complex64 and complex128");
    if (strncmp(value_of(dictionary, "fortran_order"), "False", strlen("False")) != 0)
        return fail(failure, FAILURE_DATA,
                    "is a NumPy array in Fortran's order; save numpy.ascontiguousarray of it");
    array->encoding = (struct encoding){
        .precision = (enum precision)(bytes / 2), .big_endian = *type == '>', .checksum = CHECKSUM_SCIDAC};
    char *end = NULL;
    for (const char *at = value_of(dictionary, "shape"); array->axes <= LINK_AXES;
         at = end + strspn(end, "L, ")) {
        long length = strtol(at, &end, 10);
        if (end == at)
            break;
        array->shape[array->axes++] = (int)MAX(0, MIN(length, MAX_EXTENT + 1));
    }
    return true;
}

/* PyQUDA and others put the direction first. Where both orders fit, only our own spelling of the header
 * tells. */
static bool has_sure_order(const struct reader *reader, const struct array *array, const char *dictionary) {
    char *own = dictionary_of(array);
    bool is_sure =
        array->shape[0] != DIRECTIONS || reader->options.format || strncmp(dictionary, own, strlen(own)) == 0;
    free(own);
    return is_sure;
}

static bool add_array(struct reader *reader, struct array array, const char *dictionary, uint64_t offset,
                      struct failure *failure) {
    const int *shape = array.shape;
    int colors = array.axes ? shape[array.axes - 1] : 0;
    bool has_colors = colors == 2 || colors == 3;
    if (has_colors && array.axes == EIGENVECTOR_AXES) {
        reader->file.lattice = (struct lattice){{shape[4], shape[3], shape[2], shape[0]}, colors};
        return reader_add_eigenvectors(reader, shape[1], array.encoding, offset, failure);
    }
    if (!has_colors || array.axes != LINK_AXES || shape[4] != DIRECTIONS || shape[5] != colors)
        return fail(failure, FAILURE_DATA,
                    "is a NumPy array of another shape than those of links, (t, z, y, x, 4, Nc, Nc), and of "
                    "eigenvectors, (t, count, z, y, x, Nc)");
    if (!has_sure_order(reader, &array, dictionary))
        return fail(
            failure, FAILURE_DATA,
            "is a NumPy array whose first and fifth axes could both be the direction; if it is (t, z, y, x, "
            "4, Nc, Nc), give --input-format npy");
    reader->file.lattice = (struct lattice){{shape[3], shape[2], shape[1], shape[0]}, colors};
    array.encoding.rows = colors;
    return reader_add_links(reader, array.encoding, offset, failure);
}

static bool open_npy(struct reader *reader, struct failure *failure) {
    struct byte_source *source = &reader->source;
    int length_bytes = source->head_bytes > MAGIC_BYTES && source->head[MAGIC_BYTES] > 1 ? 4 : 2;
    size_t start = LENGTH_OFFSET + (size_t)length_bytes;
    size_t end =
        start +
        (source->head_bytes < start ? 0 : load_unsigned(source->head + LENGTH_OFFSET, length_bytes, false));
    if (!byte_source_extend_head(source, MIN(end, MAX_METADATA_BYTES), failure))
        return false;
    if (source->head_bytes < end)
        return fail(failure, FAILURE_DATA, "truncated or damaged in its header; copy or write it again");
    reader->file.format = "npy";
    char *dictionary = text_format("%.*s", (int)(end - start), (const char *)source->head + start);
    struct array array = {0};
    bool ok =
        parse_dictionary(dictionary, &array, failure) && add_array(reader, array, dictionary, end, failure);
    free(dictionary);
    return ok;
}

const struct input_format npy_input = {
    .recognises = recognises, .open = open_npy, .finish = reader_expect_end};

static struct array array_of(const struct file_description *description) {
    const int *extent = description->lattice.extent;
    int colors = description->lattice.colors, count = description->eigenvector_count;
    struct encoding encoding = description->fields->encoding;
    if (description->kind == FIELD_EIGENVECTORS)
        return (struct array){encoding,
                              EIGENVECTOR_AXES,
                              {extent[TIME] / count, count, extent[2], extent[1], extent[0], colors}};
    return (struct array){
        encoding, LINK_AXES, {extent[TIME], extent[2], extent[1], extent[0], DIRECTIONS, colors, colors}};
}

static void print_metadata(const struct file_contents *contents, int field, struct printer *printer) {
    if (field > 0)
        return;
    struct array array = array_of(&contents->description);
    char *dictionary = dictionary_of(&array);
    unsigned char start[LENGTH_OFFSET + 2] = MAGIC "\1";
    size_t length = howmany(sizeof start + strlen(dictionary) + 1, ALIGNMENT) * ALIGNMENT - sizeof start;
    store_unsigned(start + LENGTH_OFFSET, 2, false, length);
    fwrite(start, sizeof start, 1, printer->out);
    fprintf(printer->out, "%-*s\n", (int)length - 1, dictionary);
    free(dictionary);
}

/* The checksum goes to the log alone. */
const struct output_format npy_output = {
    .checksum = CHECKSUM_SCIDAC, .is_bare = true, .streams = true, .print_metadata = print_metadata};
