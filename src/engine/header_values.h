/* Holding the links to the plaquette and the link trace that their file's header states. */
#pragma once

#include "engine/config_run.h"

/* On rank 0, with complete totals and samples. An openQCD header can show an SF boundary that the samples did
 * not, and then changes the run's `boundary`. */
bool stated_values_verify(struct config_run *run);
