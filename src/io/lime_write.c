/* The records around the payloads of ILDG, SciDAC and ETMC files. */
#include "io/lime_records.h"

#include "base/memory.h"
#include "io/history.h"
#include "io/lime_header.h"

#include <stdlib.h>
#include <string.h>

#define DECLARATION "<?xml version=\"1.0\" encoding=\"UTF-8\"?>"

/* A record's place in its message. */
enum place { INSIDE = 0, FIRST = 1, LAST = 2, ALONE = FIRST | LAST };

static void print_header(FILE *out, enum place place, const char *type, uint64_t bytes) {
    struct lime_header header = {
        .begins_message = place & FIRST, .ends_message = place & LAST, .bytes = bytes};
    unsigned char encoded[LIME_HEADER_BYTES];
    snprintf(header.type, sizeof header.type, "%s", type);
    lime_header_encode(&header, encoded);
    fwrite(encoded, sizeof encoded, 1, out);
}

__attribute__((format(printf, 4, 5))) static void print_record(FILE *out, enum place place, const char *type,
                                                               const char *format, ...) {
    static const char padding[LIME_ALIGNMENT];
    va_list arguments;
    va_start(arguments, format);
    char *text = text_vformat(format, arguments);
    va_end(arguments);
    print_header(out, place, type, strlen(text));
    fputs(text, out);
    fwrite(padding, 1, lime_padding_after(strlen(text)), out);
    free(text);
}

static void print_history(const struct file_description *description, const char *type, FILE *out) {
    char *history = history_compose(description);
    print_record(out, INSIDE, type, DECLARATION "%s", history);
    free(history);
}

/* With this, we notice when a file is cut between two of its fields. */
static void print_field_count(const struct file_description *description, const char *type, FILE *out) {
    print_record(out, LAST, type, DECLARATION "<smearctlFields>%d</smearctlFields>",
                 description->field_count);
}

/* Prints what follows the payload before `field`, which needs no padding. True if no field follows. */
static bool close_previous(const struct file_contents *contents, int field, FILE *out) {
    if (field > 0)
        print_record(out, LAST, "scidac-checksum",
                     DECLARATION "<scidacChecksum><version>1.0</version><suma>%08x</suma><sumb>%08x</sumb>"
                                 "</scidacChecksum>",
                     contents->checksums[field - 1].a, contents->checksums[field - 1].b);
    if (field < contents->description.field_count)
        return false;
    char note[INPUT_NOTE_LENGTH + 1];
    history_input_note(&contents->closing, note);
    print_record(out, ALONE, INPUT_RECORD, DECLARATION "<smearctlInput>%s</smearctlInput>", note);
    return true;
}

static int spins_of(const struct encoding *encoding) {
    return encoding->spins ? encoding->spins : encoding->vectors % 4 == 0 ? 4 : 1;
}

static char *record_type_xml(const struct file_description *description) {
    const int *extent = description->lattice.extent;
    if (!description->sub_box)
        return text_copy("<recordtype>0</recordtype>");
    return text_format("<recordtype>2</recordtype><spacetime>4</spacetime><hyperlower>0 0 0 %d</hyperlower>"
                       "<hyperupper>%d %d %d %d</hyperupper>",
                       description->first_time, extent[0] - 1, extent[1] - 1, extent[2] - 1,
                       description->first_time + description->time_count - 1);
}

static void print_private_record(const struct file_description *description, int field, FILE *out) {
    const struct encoding *encoding = &description->encodings[field];
    bool links = description->kind == FIELD_GAUGE;
    int colors = description->lattice.colors, spins = links ? 1 : spins_of(encoding);
    int item_vectors = links ? colors : encoding->propagator ? spins * spins * colors : spins;
    size_t item_bytes = (size_t)(item_vectors * colors * 2) * encoding->precision;
    const char *object = links                  ? "ColorMatrix"
                         : encoding->propagator ? "DiracPropagator"
                         : spins == 4           ? "DiracFermion"
                                                : "ColorVector";
    char letter = encoding->precision == PRECISION_SINGLE ? 'F' : 'D', *type = record_type_xml(description);
    print_record(out, FIRST, "scidac-private-record-xml",
                 DECLARATION
                 "<scidacRecord><version>1.1</version><date>unknown</date>%s"
                 "<datatype>%s_%c%d_%s</datatype><precision>%c</precision><colors>%d</colors>"
                 "<spins>%d</spins><typesize>%zu</typesize><datacount>%zu</datacount></scidacRecord>",
                 type, links || encoding->propagator ? "QDP" : "USQCD", letter, colors, object, letter,
                 colors, spins, item_bytes, site_bytes(encoding, colors) / item_bytes);
    free(type);
}

static void print_scidac(const struct file_contents *contents, int field, FILE *out) {
    const struct file_description *description = &contents->description;
    const int *extent = description->lattice.extent;
    if (close_previous(contents, field, out))
        return;
    if (field == 0) {
        print_record(out, FIRST, "scidac-private-file-xml",
                     DECLARATION "<scidacFile><version>1.1</version><spacetime>4</spacetime>"
                                 "<dims>%d %d %d %d</dims><volfmt>0</volfmt></scidacFile>",
                     extent[0], extent[1], extent[2], extent[3]);
        print_field_count(description, "scidac-file-xml", out);
    }
    print_private_record(description, field, out);
    print_history(description, "scidac-record-xml", out);
    if (description->kind == FIELD_GAUGE) {
        print_record(out, INSIDE, "ildg-format",
                     DECLARATION "<ildgFormat xmlns=\"http://www.lqcd.org/ildg\"><version>1.0</version>"
                                 "<field>su%dgauge</field><precision>%d</precision>"
                                 "<lx>%d</lx><ly>%d</ly><lz>%d</lz><lt>%d</lt></ildgFormat>",
                     description->lattice.colors, 8 * (int)description->encodings->precision, extent[0],
                     extent[1], extent[2], extent[3]);
        print_record(out, INSIDE, "ildg-data-lfn", "lfn://smearctl/%s", description->fingerprint);
    }
    print_header(out, INSIDE, description->kind == FIELD_GAUGE ? "ildg-binary-data" : "scidac-binary-data",
                 stored_bytes(description, field));
}

static bool etmc_accepts(const struct file_description *description, struct failure *failure) {
    if (description->sub_box)
        return fail(failure, FAILURE_USAGE,
                    "the ETMC format has no sub-box; write the full extent, or scidac");
    for (int i = 0; i < description->field_count; i++)
        if (description->encodings[i].vectors != spins_of(&description->encodings[i]))
            return fail(
                failure, FAILURE_DATA,
                "an ETMC record holds one fermion, not a propagator or a set of vectors; write scidac");
    return true;
}

static void print_etmc(const struct file_contents *contents, int field, FILE *out) {
    const struct file_description *description = &contents->description;
    const int *extent = description->lattice.extent;
    if (close_previous(contents, field, out))
        return;
    if (field == 0) {
        print_record(out, FIRST, "source-type", "DiracFermion_Source");
        print_field_count(description, CONTENTS_RECORD, out);
    }
    const struct encoding *encoding = &description->encodings[field];
    print_record(out, FIRST, "etmc-source-format",
                 DECLARATION "<etmcFormat><field>diracFermion</field><precision>%d</precision>"
                             "<flavours>1</flavours><lx>%d</lx><ly>%d</ly><lz>%d</lz><lt>%d</lt>"
                             "<spin>%d</spin><colour>%d</colour></etmcFormat>",
                 8 * (int)encoding->precision, extent[0], extent[1], extent[2], extent[3], encoding->vectors,
                 description->lattice.colors);
    print_history(description, HISTORY_RECORD, out);
    print_header(out, INSIDE, "scidac-binary-data", stored_bytes(description, field));
}

/* An ILDG file is a SciDAC file of links, with two more records. */
const struct output_format scidac_output = {
    .checksum = CHECKSUM_SCIDAC, .big_endian = true, .streams = true, .print_metadata = print_scidac};

const struct output_format etmc_output = {.checksum = CHECKSUM_SCIDAC,
                                          .big_endian = true,
                                          .streams = true,
                                          .accepts = etmc_accepts,
                                          .print_metadata = print_etmc};
