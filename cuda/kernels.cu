/* One table of GPU kernels. Compiled for each precision and number of colours. */
#include "hopping_step.cuh"
#include "smear.cuh"
#include "wuppertal.cuh"

#include "site/kernels.h"
