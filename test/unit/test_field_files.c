#include "base/memory.h"
#include "io/checksum.h"
#include "io/field_writer.h"
#include "io/lime_header.h"

#include <setjmp.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include <cmocka.h>

static void zeros_in_closed_form_equal_zeros_site_by_site(void **state) {
    (void)state;
    static const unsigned char site[48];
    uint64_t first = (UINT64_C(1) << 33) + 5;
    struct checksum sum = {0};
    for (uint64_t sites = 0; sites < 2 * 29 * 31 + 9; sites++) {
        struct checksum closed = scidac_zeros_checksum(first, sites, sizeof site);
        assert_memory_equal(&closed, &sum, sizeof sum);
        sum = checksum_join(CHECKSUM_SCIDAC, sum, scidac_site_checksum(first + sites, site, sizeof site));
    }
}

static void cksum_gives_the_check_value_however_it_is_cut(void **state) {
    (void)state;
    const char *text = "123456789";
    for (size_t cut = 0; cut <= 9; cut++)
        assert_int_equal(
            cksum_finish(cksum_share(text + cut, 9 - cut, 0) ^ cksum_share(text, cut, 9 - cut), 9),
            930766865);
}

/* Holds c-lime and the embedded code to the same bytes. */
static void a_lime_header_has_these_bytes(void **state) {
    (void)state;
    unsigned char expected[LIME_HEADER_BYTES] = "\x45\x67\x89\xab\0\x01\x80\0\0\0\0\x12\x34\x56\x78\x9a"
                                                "ildg-format";
    unsigned char bytes[LIME_HEADER_BYTES];
    memset(bytes, 0xff, sizeof bytes);
    lime_header_encode(&(struct lime_header){true, false, 0x123456789a, "ildg-format"}, bytes);
    assert_memory_equal(bytes, expected, sizeof bytes);
    struct lime_header header = lime_header_decode(expected);
    assert_int_equal(header.bytes, 0x123456789a);
    assert_string_equal(header.type, "ildg-format");
}

/* Two fields of 4.8 GB, all holes but for the last site of each. */
static void records_over_4_gib_are_written_and_read(void **state) {
    (void)state;
    char folder[] = P_tmpdir "/smearctl-test-XXXXXX", site[192] = "the last site", found[sizeof site];
    assert_non_null(mkdtemp(folder));
    char *path = text_format("%s/source", folder);
    struct written_field dirac = {.encoding = {.precision = PRECISION_DOUBLE, .vectors = 4, .spins = 4},
                                  .first_time = 95,
                                  .time_count = 1};
    struct file_description description = {.kind = FIELD_FERMION,
                                           .format = "scidac",
                                           .lattice = {{64, 64, 64, 96}, 3},
                                           .field_count = 2,
                                           .fields = (struct written_field[]){dirac, dirac},
                                           .fingerprint = "abc",
                                           .stages = ""};
    uint64_t slice = slice_sites(&description.lattice), last = lattice_sites(&description.lattice) - 1;
    struct checksum last_site = scidac_site_checksum(last, site, sizeof site);
    struct failure failure = {0};
    struct field_writer *writer = field_writer_plan(path, &description, &failure);
    struct sink *sink = &writer->sink;
    assert_true(sink_create(sink, &failure));
    for (int field = 0; field < 2; field++) {
        sink->checksums[field].sum = checksum_join(
            CHECKSUM_SCIDAC, scidac_zeros_checksum(95 * slice, slice - 1, sizeof site), last_site);
        assert_true(sink->write(sink, field, (slice - 1) * sizeof site, sizeof site, site, &failure));
    }
    assert_true(field_writer_seal(writer, &(struct file_closing){0}, &failure));
    assert_true(sink_publish(sink, false, &failure));
    assert_true(file_written_by(path, "abc"));
    assert_false(file_written_by(path, "abd"));

    struct field_file *file = field_file_open(path, FIELD_FERMION, &(struct read_options){0}, &failure);
    assert_int_equal(unlink(path) | rmdir(folder), 0);
    assert_non_null(file);
    assert_int_equal(file->bytes, sink->bytes);
    assert_true(last * sizeof site > UINT32_MAX);
    assert_true(field_file_read(file, 1, last * sizeof site, sizeof site, found, &failure));
    assert_memory_equal(found, site, sizeof site);
    enum checksum_verdict verdict;
    struct checksum whole =
        checksum_join(CHECKSUM_SCIDAC, scidac_zeros_checksum(0, last, sizeof site), last_site);
    assert_true(field_file_verify(file, 1, whole, &verdict, &failure));
    assert_int_equal(verdict, VERDICT_OK);
    field_file_close(file);
    sink_destroy(sink);
    free(path);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(zeros_in_closed_form_equal_zeros_site_by_site),
        cmocka_unit_test(cksum_gives_the_check_value_however_it_is_cut),
        cmocka_unit_test(a_lime_header_has_these_bytes),
        cmocka_unit_test(records_over_4_gib_are_written_and_read),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
