#include "io/write_at.h"

#include <setjmp.h>
#include <stdarg.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

#include <cmocka.h>

enum { FILE_BYTES = (20 << 20) + 5, BLOCK_BYTES = 512 };

static const atomic_bool never = false, at_once = true;

static int file_in_memory(void) {
    int descriptor = memfd_create("output", MFD_CLOEXEC);
    assert_int_equal(ftruncate(descriptor, FILE_BYTES), 0);
    return descriptor;
}

static void reserved_pages_are_the_file(void **state) {
    (void)state;
    int descriptor = file_in_memory();
    struct reserved_pages pages = reserve_pages(descriptor, FILE_BYTES, &never);
    struct stat status;
    assert_int_equal(fstat(descriptor, &status), 0);
    assert_int_equal(pages.bytes, FILE_BYTES);
    assert_int_equal(status.st_size, FILE_BYTES);
    assert_true(status.st_blocks * BLOCK_BYTES >= FILE_BYTES);

    char end[sizeof "end"];
    memcpy(pages.start + FILE_BYTES - sizeof end, "end", sizeof end);
    release_pages(&pages);
    assert_null(pages.start);
    assert_int_equal(pread(descriptor, end, sizeof end, FILE_BYTES - sizeof end), sizeof end);
    assert_string_equal(end, "end");
    close(descriptor);
}

static void none_are_reserved_without_time_or_without_a_file(void **state) {
    (void)state;
    int descriptor = file_in_memory();
    assert_null(reserve_pages(descriptor, FILE_BYTES, &at_once).start);
    assert_null(reserve_pages(-1, FILE_BYTES, &never).start);
    close(descriptor);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(reserved_pages_are_the_file),
        cmocka_unit_test(none_are_reserved_without_time_or_without_a_file),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
