/* The host memory that this process can still take without swapping or meeting a cgroup's limit. */
#pragma once

#include <stddef.h>

size_t free_host_bytes(void);
