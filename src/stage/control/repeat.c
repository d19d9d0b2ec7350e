/* <repeat>. The plan unrolls it. */
#include "field/action.h"
#include "job/parameters.h"

static bool read_repeat(struct stage *stage, struct failure *failure) {
    return parameter_integer(stage, "times", 0, MAX_SMEARING_STEPS, &stage->times, failure);
}

const struct stage_type repeat_type = {.name = "repeat", .role = ROLE_REPEAT, .read = read_repeat};
