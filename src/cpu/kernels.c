/* One table of CPU kernels. Compiled for each vector width, precision and number of colours. */
#include "cpu/hopping_step.h"
#include "cpu/smear.h"
#include "cpu/wuppertal.h"

#include "site/kernels.h"
