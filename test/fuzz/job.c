/* A job, from its bytes to its plan: as a file, and as inline stages. */
#include "target.h"

#include "base/memory.h"
#include "plan/plan.h"

#include <string.h>

static void plan(struct job_text text) {
    static const char *const definitions[] = {"ALPHA=0.5", "OUT=out/{name}"};
    text.definitions = definitions;
    text.definition_count = COUNT_OF(definitions);
    struct failure failure = {0};
    struct plan *made = plan_create(&text, 0, &failure);
    if ((made != NULL) != (failure.kind == FAILURE_NONE))
        abort();
    if (made)
        plan_destroy(made);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    if (size % 2 == 0) {
        plan((struct job_text){.path = path_holding(data, size)});
    } else {
        char *stages = strndup((const char *)data, size);
        plan((struct job_text){.stages = stages});
        free(stages);
    }
    return 0;
}
