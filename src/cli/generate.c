/* smearctl generate: unit or Haar-random links, one time slice after another. */
#include "backend.h"
#include "base/hash.h"
#include "base/memory.h"
#include "cli/options.h"
#include "field/transfers.h"
#include "io/field_writer.h"

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/param.h>

static const char *const starts[] = {"unit", "random", NULL};
enum { START_UNIT, START_RANDOM };

struct request {
    int start;
    struct lattice lattice;
    enum precision precision;
    uint64_t seed;
    bool overwrite;
};

/* The memory of one slice. */
struct generator {
    const struct device *cpu;
    struct grid *grid; /* random links only, as is `links` */
    char *links, *raw;
};

static bool generator_create(struct generator *work, const struct request *request, size_t raw_bytes) {
    work->cpu = cpu_open(0);
    if (raw_bytes > work->cpu->free_bytes() / 2 || !(work->raw = work->cpu->allocate(raw_bytes)))
        return false;
    if (request->start == START_UNIT)
        return true;
    work->grid =
        work->cpu->kernels(PRECISION_DOUBLE, request->lattice.colors)->grid_create(&request->lattice, 12);
    return work->grid && (work->links = work->cpu->allocate(
                              DIRECTIONS * roundup(work->grid->link_slice_bytes, (size_t)DEVICE_ALIGNMENT)));
}

static void generator_destroy(struct generator *work) {
    if (work->grid)
        work->grid->kernels->grid_destroy(work->grid);
    work->cpu->release(work->links);
    work->cpu->release(work->raw);
}

static void make_unit_slice(const struct generator *work, const struct lattice *lattice,
                            struct encoding encoding) {
    int colors = lattice->colors;
    double site[DIRECTIONS * 3 * 3][2] = {0};
    for (int row = 0; row < DIRECTIONS * colors; row++)
        site[row * colors + row % colors][0] = 1;
    struct encoding plain = {.precision = PRECISION_DOUBLE, .big_endian = HOST_IS_BIG_ENDIAN, .rows = colors};
    work->cpu->recode_links(work->raw, encoding, site, plain, colors, ALL_LINKS, 1);
    size_t size = site_bytes(&encoding, colors);
    for (size_t n = 1; n < slice_sites(lattice); n++)
        memcpy(work->raw + n * size, work->raw, size);
}

static void make_random_slice(const struct generator *work, uint64_t seed, int time,
                              struct encoding encoding) {
    struct grid *grid = work->grid;
    struct links links;
    for (size_t mu = 0; mu < DIRECTIONS; mu++)
        links.along[mu] = work->links + mu * roundup(grid->link_slice_bytes, (size_t)DEVICE_ALIGNMENT);
    struct slices slice = {0, 1, 1};
    struct noise noise = {.key = {(uint32_t)seed, (uint32_t)(seed >> 32)}, .first_time = time};
    grid->kernels->random_links(grid, links, noise, 0, slice);
    grid->kernels->encode_links(grid, work->raw, encoding, links, ALL_LINKS, 0, slice);
}

static bool write_links(struct field_writer *writer, const struct request *request, struct failure *failure) {
    const struct lattice *lattice = &request->lattice;
    struct encoding encoding = writer->fields[0].encoding;
    uint64_t sites = slice_sites(lattice);
    size_t bytes = sites * site_bytes(&encoding, lattice->colors);
    struct generator work = {0};
    bool ok =
        generator_create(&work, request, bytes) ||
        fail(failure, FAILURE_DATA, "%s: no memory for a time slice of %zu bytes", writer->sink.path, bytes);
    for (int time = 0; ok && time < lattice->extent[TIME]; time++) {
        if (work.grid)
            make_random_slice(&work, request->seed, time, encoding);
        else if (time == 0)
            make_unit_slice(&work, lattice, encoding);
        struct checksum part =
            work.cpu->checksum(work.raw, encoding, lattice->colors, (uint64_t)time * sites, sites);
        struct sink *sink = &writer->sink;
        sink->checksums->sum = checksum_join(encoding.checksum, sink->checksums->sum, part);
        ok = sink->write(sink, 0, (uint64_t)time * bytes, bytes, work.raw, failure);
    }
    generator_destroy(&work);
    return ok;
}

static void generate(const char *path, const struct request *request, struct failure *failure) {
    char *stage = request->start == START_UNIT
                      ? text_copy("<generate links=\"unit\"/>")
                      : text_format("<generate links=\"random\" seed=\"%" PRIu64 "\"/>", request->seed);
    char *fingerprint = text_format("%016" PRIx64, hash_text(HASH_START, stage));
    struct written_field links = {.encoding.precision = request->precision,
                                  .time_count = request->lattice.extent[TIME]};
    struct file_description description = {.kind = FIELD_GAUGE,
                                           .format = "ildg",
                                           .lattice = request->lattice,
                                           .field_count = 1,
                                           .fields = &links,
                                           .fingerprint = fingerprint,
                                           .stages = stage};
    struct field_writer *writer = field_writer_plan(path, &description, failure);
    if (writer && sink_create(&writer->sink, failure) && write_links(writer, request, failure) &&
        field_writer_seal(writer, &(struct file_closing){0}, failure))
        sink_publish(&writer->sink, request->overwrite, failure);
    sink_destroy(writer ? &writer->sink : NULL);
    free(fingerprint);
    free(stage);
}

static bool read_operands(const char **words, struct request *request, struct failure *failure) {
    if (!parse_keyword(words[0], starts, &request->start, failure))
        return fail_within(failure, "links '%s'", words[0]);
    for (int mu = 0; mu < DIRECTIONS; mu++) {
        long extent;
        if (!parse_integer(words[1 + mu], 2, MAX_EXTENT, &extent, failure))
            return fail_within(failure, "extent '%s'", words[1 + mu]);
        request->lattice.extent[mu] = (int)extent;
    }
    return lattice_supported(&request->lattice, FAILURE_USAGE, failure);
}

int command_generate(int argc, char **argv) {
    struct request request = {.lattice.colors = 3, .precision = PRECISION_DOUBLE};
    const struct command_option options[] = {
        {"colors", "N", option_colors, &request.lattice.colors, "3 (the default) for SU(3), 2 for SU(2)", 0},
        {"seed", "N", option_unsigned, &request.seed, "of the random links (0)", 0},
        {"precision", "P", option_precision, &request.precision, "single or double (the default)", 0},
        {"overwrite", NULL, option_flag, &request.overwrite, "replace an existing output", 0},
    };
    const struct syntax syntax = {
        "unit|random LX LY LZ LT OUT",
        6,
        6,
        "Writes an ILDG file of unit links, or of random ones that are uniform on the group.\n"
        "'-' is standard output.",
        "smearctl generate random 8 8 8 16 conf.100 --seed 7",
        options,
        COUNT_OF(options)};
    const char **words = parse_command_line(&syntax, argc, argv).text;

    struct failure failure = {0};
    const char *path = words[1 + DIRECTIONS];
    if (read_operands(words, &request, &failure) && output_allowed(path, NULL, request.overwrite, &failure))
        generate(path, &request, &failure);
    return exit_status_of(&failure);
}
