/* smearctl info: describes and verifies files. */
#include "base/memory.h"
#include "base/sum.h"
#include "base/text_file.h"
#include "cli/field_scan.h"
#include "cli/inline_job.h"
#include "cli/options.h"
#include "field/record_builder.h"
#include "io/checksum.h"
#include "log/json_text.h"
#include "log/log_reader.h"

#include <math.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <string.h>
#include <sys/param.h>

static void put_text(json_t *facts, const char *key, const char *text) {
    if (text)
        json_object_set_new(facts, key, json_string_nocheck(text));
}

static void put_integer(json_t *facts, const char *key, uint64_t number) {
    json_object_set_new(facts, key, json_integer((json_int_t)number));
}

static void put_checksum(json_t *facts, const char *key, enum checksum_kind kind, struct checksum sum) {
    put_text(facts, key, checksum_text(kind, sum).text);
}

static void describe_field(json_t *facts, const struct field_file *file) {
    const int *extent = file->lattice.extent;
    const struct encoding *encoding = &file->fields->encoding;
    const struct ensemble_labels *ensemble = &file->ensemble;
    put_text(facts, "format", file->format);
    put_text(facts, "kind",
             file->kind == FIELD_GAUGE          ? "gauge"
             : file->kind == FIELD_EIGENVECTORS ? "eigenvectors"
             : encoding->is_matrix              ? "transform"
                                                : "fermion");
    json_object_set_new(
        facts, "dims",
        json_pack("[iiii]", extent[0], extent[1], extent[2], extent[TIME] / MAX(file->eigenvector_count, 1)));
    put_integer(facts, "colors", (uint64_t)file->lattice.colors);
    put_text(facts, "precision", encoding->precision == PRECISION_SINGLE ? "single" : "double");
    put_text(facts, "byte_order", encoding->big_endian ? "big-endian" : "little-endian");
    if (file->kind == FIELD_GAUGE) {
        put_integer(facts, "rows", (uint64_t)encoding->rows);
        put_text(facts, "ensemble_id", *ensemble->id ? ensemble->id : NULL);
        put_text(facts, "ensemble_label", *ensemble->label ? ensemble->label : NULL);
        if (ensemble->sequence_number > 0)
            put_integer(facts, "sequence_number", (uint64_t)ensemble->sequence_number);
    } else if (file->kind == FIELD_EIGENVECTORS) {
        put_integer(facts, "count", (uint64_t)file->eigenvector_count);
    } else if (!encoding->is_matrix) {
        put_text(facts, "solver_format", file->solver_format);
        if (file->gauge_checksum.kind != CHECKSUM_NONE)
            put_checksum(facts, "gauge_checksum", file->gauge_checksum.kind, file->gauge_checksum.sum);
        put_integer(facts, "fields", (uint64_t)file->field_count);
        put_integer(facts, "spins", (uint64_t)encoding->spins);
        put_integer(facts, "vectors_per_site", (uint64_t)encoding->vectors);
    }
}

/* The facts that are known for a pipe only once it is read to its end. */
static void describe_container(json_t *facts, const struct field_file *file) {
    struct ancestry_text ancestry = ancestry_text(&file->ancestry);
    if (file->bytes > 0)
        put_integer(facts, "bytes", file->bytes);
    put_text(facts, "history", file->history);
    if (file->ancestry.files->kind != CHECKSUM_NONE)
        put_text(facts, "input_checksum", text_trim(ancestry.input));
    if (file->record_count == 0)
        return;
    json_t *records = json_array();
    for (const struct lime_record *record = file->records; record < file->records + file->record_count;
         record++)
        json_array_append_new(records, json_pack("{ss sI}", "type", record->type, "bytes",
                                                 (json_int_t)MIN(record->bytes, INT64_MAX)));
    json_object_set_new(facts, "records", records);
}

struct catalogue_checksum {
    uint64_t payload_bytes;
    _Atomic uint32_t shares;
};

/* The engine reads each byte once. */
static void add_to_catalogue_checksum(void *context, uint64_t offset, size_t bytes, const void *piece) {
    struct catalogue_checksum *sum = context;
    sum->shares ^= cksum_share(piece, bytes, sum->payload_bytes - offset - bytes);
}

static bool verify_links(json_t *facts, struct field_file *file, struct failure *failure) {
    const struct encoding *encoding = &file->fields->encoding;
    struct catalogue_checksum catalogue = {.payload_bytes = lattice_sites(&file->lattice) *
                                                            site_bytes(encoding, file->lattice.colors)};
    if (file->record_count > 0) {
        file->observe = add_to_catalogue_checksum;
        file->observer_context = &catalogue;
    }
    struct inline_job job = {.stages = "<plaquette/>", .file = file};
    if (inline_job_run(&job)) {
        json_t *input = json_array_get(job.records, 0), *plaquette = json_array_get(job.records, 1);
        json_object_set(facts, "checksum", json_object_get(input, "checksum"));
        put_checksum(facts, "computed_checksum", encoding->checksum, job.input_checksum);
        if (file->observe)
            put_integer(facts, "crcCheckSum", cksum_finish(catalogue.shares, catalogue.payload_bytes));
        json_object_set(facts, "boundary", json_object_get(input, "boundary"));
        json_object_set(facts, "plaquette", json_object_get(plaquette, "total"));
        json_object_set(facts, "plaquette_spatial", json_object_get(plaquette, "spatial"));
        json_object_set(facts, "plaquette_temporal", json_object_get(plaquette, "temporal"));
        json_object_set(facts, "link_trace", json_object_get(input, "link_trace"));
        put_text(facts, "unitarity", "ok");
    }
    if (file->plaquette.present)
        json_object_set_new(facts, "header_plaquette", json_real(file->plaquette.value));
    file->observe = NULL;
    file->observer_context = NULL;
    json_decref(job.records);
    *failure = job.failure;
    return !failure->kind;
}

static struct sum squares_of(const struct site_run *run) {
    struct sum own = {0};
    const double *number = run->numbers[0];
    for (size_t site = 0; site < run->site_count; site++) {
        double squares = 0;
        for (size_t i = 0; i < 2 * run->site_elements; i++, number++)
            squares += *number * *number;
        own = sum_add(own, squares);
    }
    return own;
}

/* Of each run of `sites`. */
struct squared_norms {
    struct sum *sums;
    uint64_t sites;
};

static void add_squares(void *context, const struct site_run *run) {
    const struct squared_norms *norms = context;
    struct sum own = squares_of(run), *total = &norms->sums[run->first_site / norms->sites];
#pragma omp critical(squares)
    *total = sum_join(*total, own);
}

static bool verify_fermions(json_t *facts, struct field_file *file, struct failure *failure) {
    struct sum squares = {0};
    enum checksum_verdict worst = VERDICT_OK;
    struct field_scan scan = {.file_count = 1,
                              .files = {file},
                              .visit = add_squares,
                              .context = &(struct squared_norms){&squares, UINT64_MAX}};
    for (; scan.field < file->field_count; scan.field++) {
        if (!field_scan_run(&scan, failure))
            return false;
        if (!isfinite(sum_value(squares)))
            return fail(failure, FAILURE_DATA, "%s: field %d is not finite: the file is damaged", file->path,
                        scan.field);
        worst = MAX(worst, scan.verdicts[0]);
    }
    put_text(facts, "checksum", verdict_name(worst));
    json_object_set_new(facts, "norm2", json_real(sum_value(squares)));
    return true;
}

/* Other programs compute in single precision, or stop at a tolerance, whatever they store. */
static bool verify_eigenvectors(json_t *facts, struct field_file *file, struct failure *failure) {
    const double tolerance = 1e-5;
    int vectors = file->lattice.extent[TIME], count = file->eigenvector_count;
    struct squared_norms norms = {allocate((size_t)vectors, sizeof(struct sum)), slice_sites(&file->lattice)};
    struct field_scan scan = {.file_count = 1, .files = {file}, .visit = add_squares, .context = &norms};
    bool ok = field_scan_run(&scan, failure);
    double worst = 0;
    for (int i = 0; ok && i < vectors; i++) {
        double norm = sqrt(sum_value(norms.sums[i]));
        worst = fmax(worst, fabs(norm - 1));
        ok = fabs(norm - 1) <= tolerance || fail(failure, FAILURE_DATA,
                                                 "%s: vector %d of time slice %d has the norm %.8g: the file "
                                                 "is damaged, or holds no eigenvectors",
                                                 file->path, i % count, i / count, norm);
    }
    free(norms.sums);
    if (ok) {
        put_text(facts, "checksum", verdict_name(scan.verdicts[0]));
        json_object_set_new(facts, "norm_error", json_real(worst));
    }
    return ok;
}

static json_t *examine(const char *path, const struct read_options *read, struct failure *failure) {
    json_t *facts = json_object();
    put_text(facts, "path", path);
    struct field_file *file = field_file_open(path, FIELD_ANY, read, failure);
    if (file) {
        describe_field(facts, file);
        (file->kind == FIELD_GAUGE     ? verify_links
         : file->kind == FIELD_FERMION ? verify_fermions
                                       : verify_eigenvectors)(facts, file, failure);
        if (file->field_count == 1 && file->fields->has_checksum)
            put_checksum(facts, "stored_checksum", file->fields->encoding.checksum, file->fields->checksum);
        describe_container(facts, file);
    }
    put_text(facts, "status", failure->kind ? "failed" : "ok");
    put_text(facts, "error", failure->kind ? failure->message : NULL);
    field_file_close(file);
    return facts;
}

static void print_value(const char *key, json_t *value) {
    size_t i;
    json_t *item;
    if (strcmp(key, "dims") == 0) {
        json_array_foreach(value, i, item) {
            printf("%s%" JSON_INTEGER_FORMAT, i ? "x" : "", json_integer_value(item));
        }
    } else if (json_is_array(value)) {
        printf("%zu", json_array_size(value));
        json_array_foreach(value, i, item) {
            printf("\n    %-28s%14" JSON_INTEGER_FORMAT " bytes", record_text(item, "type"),
                   json_integer_value(json_object_get(item, "bytes")));
        }
    } else if (json_is_string(value)) {
        fputs(json_string_value(value), stdout);
    } else {
        json_print(stdout, value);
    }
}

static void print_table(json_t *facts) {
    const char *key;
    json_t *value;
    fputs(record_text(facts, "path"), stdout);
    json_object_foreach(facts, key, value) {
        if (strcmp(key, "path") == 0 || strcmp(key, "error") == 0)
            continue;
        printf("\n  %-20s", key);
        print_value(key, value);
    }
}

int command_info(int argc, char **argv) {
    struct read_options read = {0};
    bool as_json = false;
    const struct command_option options[] = {
        {"json", NULL, option_flag, &as_json, "print one JSON object per file, each on a line", 0},
        OPTION_DIMS(&read),
        OPTION_INPUT_FORMAT(&read),
        OPTION_IGNORE_CHECKSUM(&read),
    };
    const struct syntax syntax = {
        "FILE...",
        1,
        ANY_NUMBER,
        "Describes gauge, fermion and eigenvector files: format, size, records and history. Reads each\n"
        "whole, and verifies its checksum, unitarity, header plaquette or norms. Exit status 1 if a file\n"
        "is damaged.",
        "smearctl info conf.100",
        options,
        COUNT_OF(options)};
    struct words paths = parse_command_line(&syntax, argc, argv);

    int status = EXIT_DONE;
    for (size_t i = 0; i < paths.count; i++) {
        struct failure failure = {0};
        json_t *facts = examine(paths.text[i], &read, &failure);
        if (as_json)
            json_print(stdout, facts);
        else
            print_table(facts);
        putchar('\n');
        fflush(stdout);
        json_decref(facts);
        int own_status = exit_status_of(&failure);
        status = MAX(status, own_status);
    }
    return status;
}
