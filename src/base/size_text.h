/* Numbers of bytes in messages, in powers of 1024. */
#pragma once

#include <stdint.h>

struct size_text {
    char text[64];
};

/* As "1.5 MiB (1572864 bytes)". */
struct size_text size_text(uint64_t bytes);

/* As --memory takes it, rounded up: "1536K". */
struct size_text size_as_option(uint64_t bytes);
