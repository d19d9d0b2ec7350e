#include "base/size_text.h"

#include <inttypes.h>
#include <stdio.h>
#include <sys/param.h>

struct size_text size_text(uint64_t bytes) {
    struct size_text size;
    double amount = (double)bytes / 1024;
    const char *unit = "KMGTPE";
    while (amount >= 1024) {
        amount /= 1024;
        unit++;
    }
    if (bytes < 1024)
        snprintf(size.text, sizeof size.text, "%" PRIu64 " bytes", bytes);
    else
        snprintf(size.text, sizeof size.text, "%.1f %ciB (%" PRIu64 " bytes)", amount, *unit, bytes);
    return size;
}

/* A new string, which is the same for configurations that take the same. */
struct size_text size_as_option(uint64_t bytes) {
    struct size_text size;
    int shift = bytes >= 10ULL << 30 ? 30 : bytes >= 10 << 20 ? 20 : 10;
    snprintf(size.text, sizeof size.text, "%" PRIu64 "%c", howmany(bytes, UINT64_C(1) << shift),
             "KMG"[shift / 10 - 1]);
    return size;
}
