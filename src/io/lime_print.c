#include "io/lime_print.h"

#include "base/memory.h"
#include "io/lime_header.h"

#include <stdlib.h>
#include <string.h>

void print_header(FILE *out, enum message_place place, const char *type, uint64_t bytes) {
    struct lime_header header = {
        .begins_message = place & FIRST, .ends_message = place & LAST, .bytes = bytes};
    unsigned char encoded[LIME_HEADER_BYTES];
    snprintf(header.type, sizeof header.type, "%s", type);
    lime_header_encode(&header, encoded);
    fwrite(encoded, sizeof encoded, 1, out);
}

void print_padding(FILE *out, uint64_t bytes) {
    static const char padding[LIME_ALIGNMENT];
    fwrite(padding, 1, lime_padding_after(bytes), out);
}

void print_record(FILE *out, enum message_place place, const char *type, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    char *text = text_vformat(format, arguments);
    va_end(arguments);
    print_header(out, place, type, strlen(text));
    fputs(text, out);
    print_padding(out, strlen(text));
    free(text);
}

void print_history(const struct file_contents *contents, const char *type, FILE *out) {
    print_record(out, INSIDE, type, XML_DECLARATION "%s", contents->history);
}

void print_checksum(struct checksum checksum, FILE *out) {
    print_record(out, LAST, "scidac-checksum",
                 XML_DECLARATION "<scidacChecksum><version>1.0</version><suma>%08x</suma><sumb>%08x</sumb>"
                                 "</scidacChecksum>",
                 checksum.a, checksum.b);
}

void print_ancestry(const struct file_contents *contents, FILE *out) {
    struct ancestry_text text = ancestry_text(&contents->closing.ancestry);
    print_record(out, ALONE, INPUT_RECORD,
                 XML_DECLARATION "<smearctlInput>%s<earlier>%s</earlier></smearctlInput>", text.input,
                 text.earlier);
}

void print_named_links(const struct file_description *description, int field, FILE *out) {
    const struct field_file *stored = description->stored;
    if (field == 0 && stored && stored->gauge_checksum.kind != CHECKSUM_NONE)
        print_record(out, INSIDE, LINKS_RECORD, XML_DECLARATION "<smearctlLinks>%s</smearctlLinks>",
                     ancestry_text(&(struct ancestry){{stored->gauge_checksum}}).input);
}

void print_field_count(int count, enum message_place place, const char *type, FILE *out) {
    print_record(out, place, type, XML_DECLARATION "<smearctlFields>%d</smearctlFields>", count);
}

bool close_previous(const struct file_contents *contents, int field, FILE *out) {
    if (field > 0)
        print_checksum(contents->checksums[field - 1].sum, out);
    if (field < contents->description.field_count)
        return false;
    print_ancestry(contents, out);
    return true;
}

static void print_scidac_file(const struct file_description *description, FILE *out) {
    const int *extent = description->lattice.extent;
    print_record(out, FIRST, "scidac-private-file-xml",
                 XML_DECLARATION "<scidacFile><version>1.1</version><spacetime>4</spacetime>"
                                 "<dims>%d %d %d %d</dims><volfmt>0</volfmt></scidacFile>",
                 extent[0], extent[1], extent[2], extent[3]);
    print_field_count(description->field_count, LAST, "scidac-file-xml", out);
}

bool begin_scidac_field(const struct file_contents *contents, int field, FILE *out) {
    if (field == 0)
        print_scidac_file(&contents->description, out);
    return !close_previous(contents, field, out);
}

static char *record_type_xml(const struct written_field *field, const int *extent) {
    if (!field->sub_box)
        return text_copy("<recordtype>0</recordtype>");
    return text_format("<recordtype>2</recordtype><spacetime>4</spacetime><hyperlower>0 0 0 %d</hyperlower>"
                       "<hyperupper>%d %d %d %d</hyperupper>",
                       field->first_time, extent[0] - 1, extent[1] - 1, extent[2] - 1,
                       field->first_time + field->time_count - 1);
}

void print_private_record(const struct file_description *description, int field, enum message_place place,
                          FILE *out) {
    const struct encoding *encoding = &description->fields[field].encoding;
    bool matrices = description->kind == FIELD_GAUGE || encoding->is_matrix;
    int colors = description->lattice.colors, spins = matrices ? 1 : encoding->spins;
    int item_vectors = matrices ? colors : encoding->propagator ? spins * spins * colors : spins;
    size_t item_bytes = (size_t)(item_vectors * colors * 2) * encoding->precision;
    const char *object = matrices               ? "ColorMatrix"
                         : encoding->propagator ? "DiracPropagator"
                         : spins == 4           ? "DiracFermion"
                                                : "ColorVector";
    char letter = encoding->precision == PRECISION_SINGLE ? 'F' : 'D';
    char *type = record_type_xml(&description->fields[field], description->lattice.extent);
    print_record(out, place, "scidac-private-record-xml",
                 XML_DECLARATION
                 "<scidacRecord><version>1.1</version><date>unknown</date>%s"
                 "<datatype>%s_%c%d_%s</datatype><precision>%c</precision><colors>%d</colors>"
                 "<spins>%d</spins><typesize>%zu</typesize><datacount>%zu</datacount></scidacRecord>",
                 type, matrices || encoding->propagator ? "QDP" : "USQCD", letter, colors, object, letter,
                 colors, spins, item_bytes, site_bytes(encoding, colors) / item_bytes);
    free(type);
}
