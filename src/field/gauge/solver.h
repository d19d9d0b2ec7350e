/* One stretch of the iteration of fixing.h, in one precision. */
#pragma once

#include "field/gauge/slots.h"

/* Goes on from `transform` with the systems that are not done, until they reach the tolerance or their last
 * iteration. */
bool solver_run(const struct solver_task *task);
