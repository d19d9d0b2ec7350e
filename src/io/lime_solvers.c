/* The records that Chroma, MILC and Grid demand around a source (docs/solvers.md). */
#include "io/lime_print.h"

#include "base/memory.h"
#include "io/history.h"

#include <stdlib.h>

static char *optional_element(const char *tag, const char *text) {
    return text ? text_format("<%s>%s</%s>", tag, text, tag) : text_copy("");
}

/* Chroma copies this XML into the propagator and the correlators. It takes the origin of its momentum phases
 * from it, and names correlators after the type, which must be one that it knows. It has no type for a wall
 * with a momentum or on some sites, so those get elements that it only copies. */
static void print_make_source(const struct file_contents *contents, FILE *out) {
    const struct source_origin *origin = &contents->description.origin;
    const int *at = origin->at;
    const char *type = origin->is_wall ? "WALL_SOURCE" : origin->is_smeared ? "SHELL_SOURCE" : "POINT_SOURCE";
    char *place = origin->is_wall
                      ? text_format("<t_source>%d</t_source>", at[TIME])
                      : text_format("<t_srce>%d %d %d %d</t_srce>", at[0], at[1], at[2], at[TIME]);
    char *momentum = optional_element("momentum", origin->momentum);
    char *sites = optional_element("sites", origin->sites);
    print_record(out, INSIDE, "scidac-record-xml",
                 XML_DECLARATION "<MakeSource><version>1</version><PropSource><version>6</version><Source>"
                                 "<SourceType>%s</SourceType><j_decay>3</j_decay>%s%s%s</Source></PropSource>"
                                 "<Config_info>%s</Config_info></MakeSource>",
                 type, place, momentum, sites, contents->history);
    free(place);
    free(momentum);
    free(sites);
}

static void print_chroma(const struct file_contents *contents, int field, struct printer *printer) {
    const struct file_description *description = &contents->description;
    FILE *out = printer->out;
    if (!begin_scidac_field(contents, field, out))
        return;
    print_private_record(description, field, FIRST, out);
    print_make_source(contents, out);
    print_header(out, INSIDE, "scidac-binary-data", stored_bytes(description, field));
}

/* MILC counts spins fastest. Its "colours" only number the solves, and may be more than three. */
static void print_source_info(const struct file_description *description, int field, FILE *out) {
    int spins = description->fields[field].encoding.spins;
    char spin[32] = "";
    if (spins > 1)
        snprintf(spin, sizeof spin, "<spin>%d</spin>", field % spins);
    print_record(out, INSIDE, "scidac-record-xml",
                 XML_DECLARATION "<usqcdSourceInfo><version>1.0</version>%s<color>%d</color>"
                                 "<info>smearctl</info></usqcdSourceInfo>",
                 spin, field / spins);
}

/* The history has a record of its own, since QIO limits the length of `info`. */
static void print_milc(const struct file_contents *contents, int field, struct printer *printer) {
    const struct file_description *description = &contents->description;
    FILE *out = printer->out;
    if (!begin_scidac_field(contents, field, out))
        return;
    print_private_record(description, field, FIRST, out);
    print_source_info(description, field, out);
    if (field == 0)
        print_history(contents, HISTORY_RECORD, out);
    print_named_links(description, field, out);
    print_header(out, INSIDE, "scidac-binary-data", stored_bytes(description, field));
}

/* Grid reads every element of this, but uses none for a fermion. */
static void print_grid_format(const struct file_description *description, int field, FILE *out) {
    const int *extent = description->lattice.extent;
    print_record(out, FIRST, "grid-format",
                 XML_DECLARATION
                 "<FieldMetaData><nd>4</nd>"
                 "<dimension><elem>%d</elem><elem>%d</elem><elem>%d</elem><elem>%d</elem></dimension>"
                 "<boundary><elem>PERIODIC</elem><elem>PERIODIC</elem><elem>PERIODIC</elem>"
                 "<elem>PERIODIC</elem></boundary><data_start>0</data_start><hdr_version/><storage_format/>"
                 "<link_trace>0</link_trace><plaquette>0</plaquette><checksum>0</checksum>"
                 "<scidac_checksuma>0</scidac_checksuma><scidac_checksumb>0</scidac_checksumb>"
                 "<sequence_number>0</sequence_number><data_type/><ensemble_id/><ensemble_label/><ildg_lfn/>"
                 "<creator>smearctl</creator><creator_hardware/><creation_date/><archive_date/>"
                 "<floating_point>IEEE%dBIG</floating_point></FieldMetaData>",
                 extent[0], extent[1], extent[2], extent[TIME],
                 8 * (int)description->fields[field].encoding.precision);
}

/* Grid searches forward for each of these, so their order matters. The record XML is that of Hadrons. */
static void print_grid(const struct file_contents *contents, int field, struct printer *printer) {
    const struct file_description *description = &contents->description;
    FILE *out = printer->out;
    if (!begin_scidac_field(contents, field, out))
        return;
    print_grid_format(description, field, out);
    print_record(out, INSIDE, "scidac-record-xml",
                 XML_DECLARATION "<GenericFieldMetadata><name>source</name><moduleName>smearctl</moduleName>"
                                 "<moduleType>smearctl</moduleType><moduleXml/></GenericFieldMetadata>");
    print_private_record(description, field, INSIDE, out);
    if (field == 0)
        print_history(contents, HISTORY_RECORD, out);
    print_named_links(description, field, out);
    print_header(out, INSIDE, "ildg-binary-data", stored_bytes(description, field));
}

const struct output_format chroma_output = LIME_OUTPUT(print_chroma);
const struct output_format milc_source_output = LIME_OUTPUT(print_milc);
const struct output_format grid_output = LIME_OUTPUT(print_grid);
