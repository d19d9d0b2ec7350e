/* The NERSC archive format: lines KEY = VALUE, then links in site order, with all rows or one fewer. */
#include "base/memory.h"
#include "io/bytes.h"
#include "io/format.h"
#include "io/history.h"
#include "io/tags.h"

#include <ctype.h>
#include <math.h>
#include <stdlib.h>

/* Some writers sum in single precision, so even many digits are no better than this. */
#define LEAST_TOLERANCE 1.1e-5
/* A bare 1 would otherwise agree with any links. */
#define MOST_TOLERANCE 0.1

enum {
    DIMENSION_1,
    DATATYPE = DIRECTIONS,
    FLOATING_POINT,
    CHECKSUM,
    PLAQUETTE,
    LINK_TRACE,
    INPUT_NOTE,
    EARLIER_NOTES,
    KEYS
};
static const char *const key_names[KEYS] = {"DIMENSION_1", "DIMENSION_2",    "DIMENSION_3",     "DIMENSION_4",
                                            "DATATYPE",    "FLOATING_POINT", "CHECKSUM",        "PLAQUETTE",
                                            "LINK_TRACE",  "SMEARCTL_INPUT", "SMEARCTL_EARLIER"};

/* The history is cut into numbered, quoted lines, few and short enough for other readers' buffers. Some take
 * only one '=' on a line, so that of each XML attribute is written as ':'. */
#define HISTORY_KEY "SMEARCTL_HISTORY_"
enum { HISTORY_LINE_BYTES = 100, HISTORY_LINES = 64 };

struct header {
    char values[KEYS][VALUE_BYTES]; /* empty if missing */
    char history[HISTORY_LINES * HISTORY_LINE_BYTES + 1];
    size_t bytes;
};

static bool recognises(const unsigned char *head, size_t bytes) {
    static const char start[] = "BEGIN_HEADER";
    for (; bytes > 0 && isspace(*head); bytes--)
        head++;
    return bytes >= strlen(start) && memcmp(head, start, strlen(start)) == 0;
}

/* Leaves the header and the first link in the source's head. */
static bool find_end(struct byte_source *source, size_t *header_bytes, struct failure *failure) {
    static const char mark[] = "END_HEADER";
    for (size_t wanted = 1 << 12; wanted <= MAX_METADATA_BYTES; wanted *= 16) {
        if (!byte_source_extend_head(source, wanted, failure))
            return false;
        const char *head = (const char *)source->head, *end;
        for (const char *line = head; (end = memchr(line, '\n', source->head_bytes - (size_t)(line - head)));
             line = end + 1) {
            char text[VALUE_BYTES];
            if (copy_trimmed(line, end, text) && strcmp(text, mark) == 0) {
                *header_bytes = (size_t)(end + 1 - head);
                return byte_source_extend_head(source, *header_bytes + RECOGNITION_BYTES, failure);
            }
        }
        if (source->head_bytes < wanted)
            return fail(failure, FAILURE_DATA, "truncated or damaged: no %s line; copy it again", mark);
    }
    return fail(failure, FAILURE_DATA, "has no %s line within the limit of %d bytes", mark,
                MAX_METADATA_BYTES);
}

static void append_history(struct header *header, const char *quoted) {
    size_t length = strlen(quoted), used = strlen(header->history);
    if (length > 2 && used + length - 2 < sizeof header->history)
        memcpy(header->history + used, quoted + 1, length - 2);
}

static bool read_line(struct header *header, const char *line, const char *end, struct failure *failure) {
    const char *equals = memchr(line, '=', (size_t)(end - line));
    char key[VALUE_BYTES], value[VALUE_BYTES];
    if (!equals || !copy_trimmed(line, equals, key) || !copy_trimmed(equals + 1, end, value))
        return true;
    if (strncmp(key, HISTORY_KEY, strlen(HISTORY_KEY)) == 0)
        append_history(header, value);
    for (int i = 0; i < KEYS; i++) {
        if (strcmp(key, key_names[i]) != 0)
            continue;
        /* The numbers are checked against the links, so there the last one may count, as in Grid. */
        if (i <= FLOATING_POINT && *header->values[i] && strcasecmp(header->values[i], value) != 0)
            return fail(failure, FAILURE_DATA, "its header gives %s as both %s and %s; remove the wrong line",
                        key, header->values[i], value);
        memcpy(header->values[i], value, strlen(value) + 1);
    }
    return true;
}

static bool read_header(struct byte_source *source, struct header *header, struct failure *failure) {
    if (!find_end(source, &header->bytes, failure))
        return false;
    const char *line = (const char *)source->head, *stop = line + header->bytes;
    for (const char *end; (end = memchr(line, '\n', (size_t)(stop - line))); line = end + 1)
        if (!read_line(header, line, end, failure))
            return false;
    return true;
}

/* The first type is the original one, and is meant where none is named. */
static bool read_datatype(const char *name, int *colors, int *rows, struct failure *failure) {
    static const struct {
        const char *name;
        int colors, rows;
    } types[] = {{"4D_SU3_GAUGE", 3, 2},
                 {"4D_SU3_GAUGE_3x3", 3, 3},
                 {"4D_SU2_GAUGE", 2, 1},
                 {"4D_SU2_GAUGE_2x2", 2, 2}};
    for (size_t i = 0; i < COUNT_OF(types); i++) {
        *colors = types[i].colors;
        *rows = types[i].rows;
        if (*name == '\0' || strcasecmp(name, types[i].name) == 0)
            return true;
    }
    return fail(failure, FAILURE_DATA,
                "DATATYPE \"%s\" is not supported; known are 4D_SU3_GAUGE, 4D_SU3_GAUGE_3x3, 4D_SU2_GAUGE "
                "and 4D_SU2_GAUGE_2x2",
                name);
}

static bool is_unit_row(const unsigned char *row, int colors, enum precision precision, bool big_endian) {
    double norm = 0;
    for (int i = 0; i < 2 * colors; i++)
        norm += pow(load_real(row + i * (int)precision, precision, big_endian), 2);
    return fabs(norm - 1) < 1e-4;
}

/* Plain IEEE32 and IEEE64 are big-endian to most codes and little-endian to Grid: the first link tells. */
static bool read_number_format(const struct reader *reader, const struct header *header,
                               struct encoding *encoding, struct failure *failure) {
    const char *name = *header->values[FLOATING_POINT] ? header->values[FLOATING_POINT] : "IEEE32";
    bool single = strncasecmp(name, "IEEE32", 6) == 0;
    const char *order = single || strncasecmp(name, "IEEE64", 6) == 0 ? name + 6 : "unknown";
    encoding->precision = single ? PRECISION_SINGLE : PRECISION_DOUBLE;
    encoding->big_endian = strcasecmp(order, "LITTLE") != 0;
    if (*order)
        return !encoding->big_endian || strcasecmp(order, "BIG") == 0 ||
               fail(failure, FAILURE_DATA,
                    "FLOATING_POINT \"%s\" is not supported; known are IEEE32 and IEEE64, plain or followed "
                    "by BIG or LITTLE",
                    name);
    const unsigned char *row = reader->source.head + header->bytes;
    int colors = reader->file.lattice.colors;
    if (reader->source.head_bytes >= header->bytes + RECOGNITION_BYTES)
        encoding->big_endian = is_unit_row(row, colors, encoding->precision, true) ||
                               !is_unit_row(row, colors, encoding->precision, false);
    return true;
}

/* One unit of the last digit, since some writers cut and do not round; and a little for their sum. */
static double tolerance_of(const char *number) {
    const char *point = strchr(number, '.'), *exponent = strpbrk(number, "eE");
    double decimals = point ? (double)strspn(point + 1, "0123456789") : 0;
    double unit = pow(10, (exponent ? strtod(exponent + 1, NULL) : 0) - decimals);
    return fmin(fmax(unit + 1e-6, LEAST_TOLERANCE), MOST_TOLERANCE);
}

/* Writers that do not compute a value leave it at 0. */
static bool read_stated(const struct header *header, int key, struct stated_value *stated,
                        struct failure *failure) {
    char number[VALUE_BYTES], *end;
    memcpy(number, header->values[key], sizeof number);
    char *fortran_exponent = strpbrk(number, "dD");
    if (fortran_exponent)
        *fortran_exponent = 'e';
    double value = strtod(number, &end);
    *stated = (struct stated_value){value != 0, value, tolerance_of(number)};
    return (*end == '\0' && isfinite(value)) ||
           fail(failure, FAILURE_DATA, "%s \"%s\" in its header is not a number; mend or remove that line",
                key_names[key], header->values[key]);
}

static bool open_nersc(struct reader *reader, struct failure *failure) {
    struct field_file *file = &reader->file;
    struct header header = {0};
    struct encoding encoding = {.checksum = CHECKSUM_NERSC};
    file->format = "nersc";
    if (!read_header(&reader->source, &header, failure))
        return false;
    bool sized = true;
    for (int mu = 0; mu < DIRECTIONS; mu++)
        sized = sized && parse_integers(header.values[DIMENSION_1 + mu], &file->lattice.extent[mu], 1);
    if ((!sized && !reader_given_extents(reader, &file->lattice, failure)) ||
        !read_datatype(header.values[DATATYPE], &file->lattice.colors, &encoding.rows, failure) ||
        !read_number_format(reader, &header, &encoding, failure) ||
        !read_stated(&header, PLAQUETTE, &file->plaquette, failure) ||
        !read_stated(&header, LINK_TRACE, &file->link_trace, failure) ||
        !reader_add_links(reader, encoding, header.bytes, failure))
        return false;
    file->fields->has_checksum = parse_hex(header.values[CHECKSUM], &file->fields->checksum.a);
    reader->placements->checksum_unreadable = *header.values[CHECKSUM] && !file->fields->has_checksum;
    for (char *at = header.history; (at = strstr(at, ":\""));)
        *at = '=';
    file->history = history_extract(header.history);
    ancestry_parse(&file->ancestry, 0, header.values[INPUT_NOTE]);
    ancestry_parse(&file->ancestry, 1, header.values[EARLIER_NOTES]);
    char *lines = text_format("%.*s", (int)header.bytes, (const char *)reader->source.head);
    ensemble_labels_read(&file->ensemble, lines);
    free(lines);
    return true;
}

const struct input_format nersc_input = {
    .recognises = recognises, .open = open_nersc, .finish = reader_expect_end};

/* In a fixed width: a minus sign takes the place of the last digit. */
static void print_mean(FILE *out, int key, double value) {
    fprintf(out, "%s = %.*f\n", key_names[key], signbit(value) ? 15 : 16, value);
}

static void print_history(const struct file_contents *contents, FILE *out) {
    char *history = text_copy(contents->history);
    for (char *at = history; (at = strpbrk(at, "\r\n="));)
        *at = *at == '=' ? ':' : ' ';
    const char *rest = history;
    for (int line = 1; *rest && line <= HISTORY_LINES; line++) {
        size_t length = strnlen(rest, HISTORY_LINE_BYTES);
        while (length > 1 && (rest[length] & 0xc0) == 0x80) /* within a UTF-8 character */
            length--;
        fprintf(out, HISTORY_KEY "%d = \"%.*s\"\n", line, (int)length, rest);
        rest += length;
    }
    free(history);
}

/* Other readers depend on one blank after each '='. */
static void print_metadata(const struct file_contents *contents, int field, struct printer *printer) {
    if (field > 0)
        return;
    FILE *out = printer->out;
    const struct file_description *description = &contents->description;
    int colors = description->lattice.colors;
    fprintf(out, "BEGIN_HEADER\nHDR_VERSION = 1.0\nDATATYPE = 4D_SU%d_GAUGE_%dx%d\nSTORAGE_FORMAT = 1.0\n",
            colors, colors, colors);
    for (int mu = 0; mu < DIRECTIONS; mu++)
        fprintf(out, "%s = %d\n", key_names[DIMENSION_1 + mu], description->lattice.extent[mu]);
    print_mean(out, LINK_TRACE, contents->closing.link_trace);
    print_mean(out, PLAQUETTE, contents->closing.plaquette);
    for (int mu = 0; mu < DIRECTIONS; mu++)
        fprintf(out, "BOUNDARY_%d = PERIODIC\n", mu + 1);
    fprintf(out, "CHECKSUM = %08x\n", contents->checksums->sum.a);
    ensemble_labels_print(description->input ? &description->input->ensemble : &(struct ensemble_labels){0},
                          out);
    fprintf(out, "CREATOR = smearctl\nFLOATING_POINT = IEEE%dBIG\n",
            8 * (int)description->fields->encoding.precision);
    print_history(contents, out);
    struct ancestry_text notes = ancestry_text(&contents->closing.ancestry);
    fprintf(out, "%s = %s\n%s = %s\nEND_HEADER\n", key_names[INPUT_NOTE], notes.input,
            key_names[EARLIER_NOTES], notes.earlier);
}

const struct output_format nersc_output = {.checksum = CHECKSUM_NERSC,
                                           .big_endian = true,
                                           .states_plaquette = true,
                                           .print_metadata = print_metadata};
