#include "stage/table.h"

#include <string.h>

/* One row for each element: `row` names the `struct stage_type row_type` of its file. */
#define STAGE_TABLE(ROW)                                                                                     \
    ROW(ape)                                                                                                 \
    ROW(stout)                                                                                               \
    ROW(hyp)                                                                                                 \
    ROW(hex)                                                                                                 \
    ROW(flow)                                                                                                \
    ROW(gauge_fix)                                                                                           \
    ROW(plaquette)                                                                                           \
    ROW(topology)                                                                                            \
    ROW(polyakov)                                                                                            \
    ROW(wilson_loops)                                                                                        \
    ROW(eigenvectors)                                                                                        \
    ROW(write_gauge)                                                                                         \
    ROW(repeat)                                                                                              \
    ROW(branch)                                                                                              \
    ROW(source)                                                                                              \
    ROW(jacobi)                                                                                              \
    ROW(wuppertal)                                                                                           \
    ROW(norm)                                                                                                \
    ROW(radius)                                                                                              \
    ROW(overlap)                                                                                             \
    ROW(write_source)

#define DECLARE(row) extern const struct stage_type row##_type;
STAGE_TABLE(DECLARE)
#define ADDRESS(row) &row##_type,
const struct stage_type *const stage_types[MAX_STAGE_TYPES] = {STAGE_TABLE(ADDRESS) NULL};

const struct stage_type *stage_type_named(const char *name) {
    const struct stage_type *const *type = stage_types;
    while (*type && strcmp((*type)->name, name) != 0)
        type++;
    return *type;
}

size_t stage_type_row(const struct stage_type *type) {
    size_t row = 0;
    while (stage_types[row] != type)
        row++;
    return row;
}
