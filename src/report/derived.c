#include "report/derived.h"

#include "base/memory.h"

#include <stdlib.h>

json_t *derivation_add(struct derivation *derivation, const json_t *like, const char *key,
                       struct estimate estimate) {
    json_t *name = json_deep_copy(like);
    json_object_set_new(name, "key", json_string(key));
    derivation->rows = grown(derivation->rows, derivation->count, sizeof *derivation->rows);
    derivation->rows[derivation->count++] = (struct derived_row){derivation->after, name, estimate};
    return name;
}

void derivation_destroy(struct derivation *derivation) {
    for (size_t i = 0; i < derivation->count; i++) {
        json_decref(derivation->rows[i].name);
        free(derivation->rows[i].estimate.history);
    }
    free(derivation->rows);
}
