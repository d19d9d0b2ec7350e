/* One table of GPU kernels. Compiled for each precision and number of colours. */
#include "smear.cuh"
#include "wuppertal.cuh"

#include "site/kernels.h"
