#include "base/memory.h"
#include "io/bytes.h"
#include "io/checksum.h"
#include "io/chroma_mod.h"
#include "io/format.h"
#include "io/slice_crcs.h"

#include <libdeflate.h>
#include <stdlib.h>

static unsigned char *put_word(unsigned char *to, uint64_t word) {
    store_unsigned(to, MOD_WORD, true, word);
    return to + MOD_WORD;
}

static unsigned char *put_position(unsigned char *to, uint64_t offset) {
    memset(to, 0, MOD_POSITION / 2);
    store_unsigned(to + MOD_POSITION / 2, MOD_POSITION / 2, true, offset);
    return to + MOD_POSITION;
}

/* Each has the same width, whatever its value. */
static void print_eigenvalues(const double *values, int count, int slices, FILE *out) {
    fputs("<Weights>", out);
    for (int k = 0; k < count; k++) {
        fputs("<elem>", out);
        for (int time = 0; time < slices; time++)
            fprintf(out, "%s%-24.16e", time ? " " : "", values ? values[time * count + k] : 0);
        fputs("</elem>\n", out);
    }
    fputs("</Weights>", out);
}

/* A new string. The history comes early, where file_written_by looks for it. */
static char *xml_of(const struct file_contents *contents) {
    const int *extent = contents->description.lattice.extent;
    int count = contents->description.eigenvector_count, slices = extent[TIME] / count;
    char *xml = NULL;
    size_t bytes = 0;
    FILE *out = required(open_memstream(&xml, &bytes));
    fprintf(
        out,
        "<?xml version=\"1.0\"?>\n<MODMetaData><id>eigenVecsTimeSlice</id><lattSize>%d %d %d %d</lattSize>"
        "<decay_dir>3</decay_dir><num_vecs>%d</num_vecs>\n<" MOD_CHECKSUM_TAG ">%s</" MOD_CHECKSUM_TAG ">"
        "<" MOD_INPUT_TAG ">%s</" MOD_INPUT_TAG ">\n%s\n",
        extent[0], extent[1], extent[2], slices, count,
        checksum_text(CHECKSUM_SCIDAC, contents->checksums->sum).text,
        ancestry_text(&contents->closing.ancestry).input, contents->history);
    long weights = ftell(out);
    print_eigenvalues(contents->closing.eigenvalues, count, slices, out);
    fflush(out);
    fprintf(out, "<" MOD_WEIGHTS_TAG ">%08x</" MOD_WEIGHTS_TAG "></MODMetaData>\n",
            libdeflate_crc32(0, xml + weights, bytes - (size_t)weights));
    return required(fclose(out) == 0 ? xml : NULL);
}

static uint64_t header_bytes(const char *xml) {
    return 3 * MOD_WORD + strlen(MOD_MAGIC) + strlen(xml) + MOD_POSITION;
}

static void print_header(const struct file_description *description, const char *xml, FILE *out) {
    unsigned char *header = allocate(header_bytes(xml), 1), *at = put_word(header, strlen(MOD_MAGIC));
    at = put_word(mempcpy(at, MOD_MAGIC, strlen(MOD_MAGIC)), MOD_VERSION);
    at = mempcpy(put_word(at, strlen(xml)), xml, strlen(xml));
    put_position(at, header_bytes(xml) + stored_bytes(description, 0));
    fwrite(header, header_bytes(xml), 1, out);
    free(header);
}

static void print_index(const struct file_description *description, uint64_t first_record, FILE *out) {
    size_t records = (size_t)description->lattice.extent[TIME],
           count = (size_t)description->eigenvector_count;
    size_t bytes = MOD_WORD + records * MOD_ENTRY;
    unsigned char *index = allocate(bytes + CRC_BYTES, 1), *at = put_word(index, records);
    for (size_t i = 0; i < records; i++) {
        at = put_word(put_word(put_word(at, MOD_KEY), i / count), i % count);
        at = put_position(at, first_record + i * (stored_bytes(description, 0) / records));
    }
    put_word(at, libdeflate_crc32(0, index, bytes));
    fwrite(index, bytes + CRC_BYTES, 1, out);
    free(index);
}

static void print_metadata(const struct file_contents *contents, int field, struct printer *printer) {
    char *xml = xml_of(contents);
    if (field == 0)
        print_header(&contents->description, xml, printer->out);
    else
        print_index(&contents->description, header_bytes(xml), printer->out);
    free(xml);
}

const struct output_format chroma_mod_output = {.checksum = CHECKSUM_SCIDAC,
                                                .big_endian = true,
                                                .has_slice_crcs = true,
                                                .print_metadata = print_metadata};
