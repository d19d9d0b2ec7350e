/* The `struct peers` of a slab under --split. Slices travel through host memory, so any MPI will do. */
#pragma once

#include "engine/config_run.h"

/* NULL on a single rank. */
struct peers *exchange_create(struct config_run *run, const struct grid *grid);
void exchange_destroy(struct peers *peers);
