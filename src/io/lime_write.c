/* The records around the payloads of ILDG, SciDAC and ETMC files. */
#include "io/lime_print.h"

#include "base/memory.h"
#include "io/history.h"

#include <inttypes.h>
#include <stdlib.h>

/* PLEGMA reads this line by line: each element stands alone, and no newline ends the last. */
static void print_ildg_format(const struct file_description *description, FILE *out) {
    const int *extent = description->lattice.extent;
    print_record(out, INSIDE, "ildg-format",
                 XML_DECLARATION "\n<ildgFormat xmlns=\"http://www.lqcd.org/ildg\">\n<version>1.0</version>\n"
                                 "<field>su%dgauge</field>\n<precision>%d</precision>\n"
                                 "<lx>%d</lx>\n<ly>%d</ly>\n<lz>%d</lz>\n<lt>%d</lt>\n</ildgFormat>",
                 description->lattice.colors, 8 * (int)description->fields->encoding.precision, extent[0],
                 extent[1], extent[2], extent[3]);
}

static void print_ensemble(const struct file_description *description, FILE *out) {
    const struct ensemble_labels *labels = &description->input->ensemble;
    char *text;
    if (labels->xlf_info) {
        text =
            *description->stages ? xlf_info_without_plaquette(labels->xlf_info) : text_copy(labels->xlf_info);
        print_record(out, INSIDE, "xlf-info", "%s", text);
        free(text);
    }
    if (ensemble_labels_known(labels)) {
        size_t bytes;
        FILE *lines = required(open_memstream(&text, &bytes));
        ensemble_labels_print(labels, lines);
        print_record(out, INSIDE, ENSEMBLE_RECORD, "%s", (char *)required(fclose(lines) == 0 ? text : NULL));
        free(text);
    }
}

static void print_scidac(const struct file_contents *contents, int field, struct printer *printer) {
    const struct file_description *description = &contents->description;
    FILE *out = printer->out;
    if (!begin_scidac_field(contents, field, out))
        return;
    print_private_record(description, field, FIRST, out);
    print_history(contents, "scidac-record-xml", out);
    if (description->kind == FIELD_GAUGE) {
        print_ildg_format(description, out);
        print_record(out, INSIDE, "ildg-data-lfn", "lfn://smearctl/%s/%016" PRIx64, description->fingerprint,
                     contents->opening_hash);
        if (description->input)
            print_ensemble(description, out);
    }
    print_named_links(description, field, out);
    print_header(out, INSIDE, description->kind == FIELD_GAUGE ? "ildg-binary-data" : "scidac-binary-data",
                 stored_bytes(description, field));
}

static void print_etmc(const struct file_contents *contents, int field, struct printer *printer) {
    const struct file_description *description = &contents->description;
    const int *extent = description->lattice.extent;
    FILE *out = printer->out;
    if (close_previous(contents, field, out))
        return;
    if (field == 0) {
        print_record(out, FIRST, "source-type", "DiracFermion_Source");
        print_field_count(description->field_count, LAST, CONTENTS_RECORD, out);
    }
    const struct encoding *encoding = &description->fields[field].encoding;
    print_record(out, FIRST, "etmc-source-format",
                 XML_DECLARATION "<etmcFormat><field>diracFermion</field><precision>%d</precision>"
                                 "<flavours>1</flavours><lx>%d</lx><ly>%d</ly><lz>%d</lz><lt>%d</lt>"
                                 "<spin>%d</spin><colour>%d</colour></etmcFormat>",
                 8 * (int)encoding->precision, extent[0], extent[1], extent[2], extent[3], encoding->vectors,
                 description->lattice.colors);
    print_history(contents, HISTORY_RECORD, out);
    print_named_links(description, field, out);
    print_header(out, INSIDE, "scidac-binary-data", stored_bytes(description, field));
}

/* An ILDG file is a SciDAC file of links, with more records. */
const struct output_format scidac_output = LIME_OUTPUT(print_scidac);
const struct output_format etmc_output = LIME_OUTPUT(print_etmc);
