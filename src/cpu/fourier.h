/* The CPU's work on spectra, as `struct device` has it. Transforms are FFTW's. */
#pragma once

#include "backend.h"

bool cpu_fourier(const struct lattice *lattice, float *spectra, int count, bool inverse,
                 struct failure *failure);
void cpu_filter_modes(const struct mode_filter *filter);
