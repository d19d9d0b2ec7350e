/* <jacobi>: psi <- psi_0 + kappa H psi, which sums the powers of kappa H. */
#include "field/source/smearing.h"
#include "job/parameters.h"

static bool read_jacobi(struct stage *stage, struct failure *failure) {
    struct source_smearing *smearing = stage->parameters;
    *smearing = (struct source_smearing){.a = 1, .stride = 1, .is_jacobi = true};
    return parameter_steps(stage, failure) && parameter_real(stage, "kappa", &smearing->b, failure) &&
           (smearing->b >= 0 ||
            element_fail_value(stage->element, "kappa", "a negative one would roughen the source", failure));
}

const struct stage_type jacobi_type = {
    .name = "jacobi",
    .role = ROLE_ON_SOURCE,
    .parameter_bytes = sizeof(struct source_smearing),
    .read = read_jacobi,
    .workspace = source_smearing_workspace,
    .apply = apply_source_smearing,
};
