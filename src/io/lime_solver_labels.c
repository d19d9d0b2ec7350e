/* What solvers say of the fermions in their files. */
#include "io/lime_records.h"

#include "base/memory.h"

#include <stdlib.h>
#include <string.h>
#include <sys/param.h>

static bool has_root(const char *xml, const char *start) {
    const char *root = xml ? strstr(xml, start) : NULL;
    return root && root > xml && root[-1] == '<';
}

static const char *solver_format(const struct field_file *file, const struct binary_record *record) {
    char *const *labels = record->labels;
    char datatype[VALUE_BYTES];
    if (record->named_ildg)
        return "grid";
    if (!labels[LABEL_RECORD])
        return "etmc";
    if (tag_exists(labels[LABEL_USER], "PropSource") || tag_exists(labels[LABEL_FILE_USER], "PropSource"))
        return "chroma";
    if (has_root(labels[LABEL_USER], "usqcd"))
        return "milc";
    const struct encoding *encoding = &file->fields->encoding;
    bool is_set = !encoding->propagator && encoding->vectors > encoding->spins;
    return is_set || (tag_text(labels[LABEL_RECORD], "datatype", datatype) && strstr(datatype, "QUDA_"))
               ? "quda"
               : "scidac";
}

static int labelled_number(const char *xml, const struct encoding *encoding, int colors) {
    int spin = 0, color;
    bool labelled = has_root(xml, "usqcd") && tag_integers(xml, "color", &color, 1) && color < colors &&
                    (encoding->spins == 1 || tag_integers(xml, "spin", &spin, 1)) && spin < encoding->spins;
    return labelled ? spin * colors + color : -1;
}

/* MILC has the two sums of its own format here, and zeros if it read another. */
static void read_milc_gauge_checksum(struct field_file *file, const char *xml) {
    static const char key[] = "gauge.checksums";
    const char *text = xml ? strstr(xml, key) : NULL;
    if (!text)
        return;
    text += strlen(key);
    char *end;
    struct checksum sum;
    sum.a = (uint32_t)strtoul(text + strspn(text, " =\""), &end, 16);
    sum.b = (uint32_t)strtoul(end, NULL, 16);
    if (sum.a != 0 && sum.b != 0)
        file->gauge_checksum = (struct file_checksum){.kind = CHECKSUM_MILC, .sum = sum};
}

/* Such as DiracFermion_Source_Sink_Pairs. A scalar source is no fermion, and so none of the fields. */
static bool names_pairs(char *const *labels) {
    char usqcd_type[VALUE_BYTES];
    const char *type =
        tag_text(labels[LABEL_FILE_USER], "type", usqcd_type) ? usqcd_type : labels[LABEL_ETMC_TYPE];
    return type && strstr(type, "_Source_Sink_Pairs");
}

void lime_read_solver_labels(struct field_file *file, const struct binary_record *record) {
    char *const *labels = record->labels;
    int index = file->field_count - 1;
    struct stored_field *field = &file->fields[index];
    if (index == 0) {
        file->solver_format = solver_format(file, record);
        read_milc_gauge_checksum(file, labels[LABEL_FILE_USER]);
    }
    field->number = labelled_number(labels[LABEL_USER], &field->encoding, file->lattice.colors);
    /* tmLQCD calls a file of pairs DiracFermion_Sink too, but gives the sources their own format record. */
    field->is_source = names_pairs(labels) ? index % 2 == 0 : record->has_source_format;
}

/* MILC's sources that are one number at each site. Its others have as many colours as the user asks for. */
static bool names_scalar_source(const char *xml) {
    static const char *const kinds[] = {"point",         "multi_point", "gaussian", "wavefunction",
                                        "complex_field", "CORNER",      "even_",    "random_complex_wall"};
    char info[VALUE_BYTES];
    if (!has_root(xml, "usqcdSourceInfo") || !tag_text(xml, "info", info))
        return false;
    for (size_t i = 0; i < COUNT_OF(kinds); i++)
        if (strncmp(info, kinds[i], strlen(kinds[i])) == 0)
            return true;
    return false;
}

bool lime_implies_all_solutions(char *const *labels) {
    char type[VALUE_BYTES];
    return tag_text(labels[LABEL_FILE_USER], "type", type) &&
           (strstr(type, "_TwelveSink") || strstr(type, "_ThreeSink") ||
            (names_pairs(labels) && names_scalar_source(labels[LABEL_USER])));
}

/* MILC has all spins of one colour after another, and Chroma all colours of each spin in turn. */
bool lime_check_solutions(const struct field_file *file, bool implies_all, struct failure *failure) {
    int count = 0, spins = 1, first_numbers[2] = {-1, -1};
    for (const struct stored_field *field = file->fields; field < file->fields + file->field_count; field++) {
        if (field->is_source)
            continue;
        if (count < 2)
            first_numbers[count] = field->number;
        spins = field->encoding.spins;
        count += field->encoding.vectors / spins;
    }
    bool is_numbered = first_numbers[0] == 0,
         is_colour_fastest = is_numbered && spins > 1 && first_numbers[1] == 1;
    int due = implies_all || is_colour_fastest ? spins * file->lattice.colors
              : is_numbered                    ? roundup(count, spins)
                                               : count;
    return count >= due || fail(failure, FAILURE_DATA,
                                "truncated: it ends after %d of the %d or more fields that its labels call "
                                "for; copy or write it again",
                                count, due);
}

static void put_sources_last(struct reader *reader, int solutions) {
    struct field_file *file = &reader->file;
    struct stored_field *fields = allocate((size_t)file->field_count, sizeof *fields);
    struct payload_place *placements = allocate((size_t)file->field_count, sizeof *placements);
    for (int i = 0, next_solution = 0, next_source = solutions; i < file->field_count; i++) {
        int place = file->fields[i].is_source ? next_source++ : next_solution++;
        fields[place] = file->fields[i];
        placements[place] = reader->placements[i];
        if (file->fields[i].is_source)
            placements[place].checksum = subset_checksum;
    }
    free(file->fields);
    free(reader->placements);
    file->fields = fields;
    reader->placements = placements;
    file->left_out_count = file->field_count - solutions;
    file->field_count = solutions;
}

bool lime_settle_pairs(struct reader *reader, char *const *labels, struct failure *failure) {
    struct field_file *file = &reader->file;
    if (names_pairs(labels) && file->field_count % 2 != 0)
        return fail(
            failure, FAILURE_DATA,
            "truncated: it holds pairs of source and solution, but ends after a source; copy or write "
            "it again");
    int solutions = 0;
    for (int i = 0; i < file->field_count; i++)
        solutions += !file->fields[i].is_source;
    for (int i = 0; solutions == 0 && i < file->field_count; i++)
        file->fields[i].is_source = false;
    if (reader->options.solutions_only && solutions > 0)
        put_sources_last(reader, solutions);
    return true;
}
