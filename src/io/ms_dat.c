#include "io/ms_dat.h"

#include "base/memory.h"
#include "io/byte_source.h"
#include "io/bytes.h"
#include "io/field_file.h"

#include <stdlib.h>

enum { INTEGER_BYTES = 4, DN_OFFSET = 0, NN_OFFSET = 4, TMAX_OFFSET = 8, EPS_OFFSET = 12, HEADER_BYTES = 20 };

struct ms_dat {
    struct sink sink; /* first, so that each points to the other */
    struct ms_header header;
};

size_t ms_dat_reals(struct ms_header header) {
    return MS_ARRAYS * ((size_t)header.nn + 1) * (size_t)header.tmax;
}

static size_t record_bytes(struct ms_header header) {
    return INTEGER_BYTES + ms_dat_reals(header) * PRECISION_DOUBLE;
}

static void release(struct sink *sink) {
    free(sink);
}

static bool put(struct sink *sink, uint64_t offset, const void *from, size_t bytes, struct failure *failure) {
    return sink_put(sink, offset, from, bytes, failure) || fail_in_sink(sink, failure);
}

struct sink *ms_dat_create(const char *path, struct ms_header header, size_t count, struct failure *failure) {
    struct ms_dat *file = allocate(1, sizeof *file);
    struct sink *sink = &file->sink;
    sink_init(sink, path);
    sink->bytes = HEADER_BYTES + count * record_bytes(header);
    sink->release = release;
    file->header = header;
    unsigned char bytes[HEADER_BYTES];
    store_unsigned(bytes + DN_OFFSET, INTEGER_BYTES, false, (uint64_t)header.dn);
    store_unsigned(bytes + NN_OFFSET, INTEGER_BYTES, false, (uint64_t)header.nn);
    store_unsigned(bytes + TMAX_OFFSET, INTEGER_BYTES, false, (uint64_t)header.tmax);
    store_double(bytes + EPS_OFFSET, false, header.eps);
    if (sink_create(sink, failure) && put(sink, 0, bytes, sizeof bytes, failure))
        return sink;
    sink_destroy(sink);
    return NULL;
}

bool ms_dat_put(struct sink *sink, size_t place, int number, const double *reals, struct failure *failure) {
    struct ms_header header = ((struct ms_dat *)sink)->header;
    size_t bytes = record_bytes(header);
    unsigned char *record = allocate(bytes, 1);
    store_unsigned(record, INTEGER_BYTES, false, (uint64_t)number);
    for (size_t i = 0; i < ms_dat_reals(header); i++)
        store_double(record + INTEGER_BYTES + i * PRECISION_DOUBLE, false, reals[i]);
    bool ok = put(sink, HEADER_BYTES + place * bytes, record, bytes, failure);
    free(record);
    return ok;
}

static bool fits_header(const unsigned char *head, uint64_t file_bytes) {
    struct ms_header header = {
        (int)load_word(head + DN_OFFSET, false), (int)load_word(head + NN_OFFSET, false),
        (int)load_word(head + TMAX_OFFSET, false), load_real(head + EPS_OFFSET, PRECISION_DOUBLE, false)};
    return header.dn > 0 && header.nn > 0 && header.tmax > 0 && header.tmax <= MAX_EXTENT && header.eps > 0 &&
           (file_bytes - HEADER_BYTES) % record_bytes(header) == 0;
}

bool is_ms_dat(const char *path) {
    struct failure ignored = {0};
    struct byte_source source;
    unsigned char head[HEADER_BYTES];
    bool fits = byte_source_open(&source, path, &ignored) &&
                byte_source_read(&source, 0, sizeof head, head, &ignored) && fits_header(head, source.bytes);
    byte_source_close(&source);
    return fits;
}
