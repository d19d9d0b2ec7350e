/* What the fluctuations of one observable give. V is the number of sites, and P the Polyakov loop's modulus.
 *
 *     plaquette        susceptibility   V (<total^2> - <total>^2)
 *     polyakov         susceptibility   V / L (<P^2> - <P>^2), for loops of length L
 *     polyakov         binder           1 - <P^4> / (3 <P^2>^2)
 *     topology, flow   susceptibility   <charge^2> / V */
#pragma once

#include "report/derived.h"

/* Adds the rows, if any, that follow from the measured one of this name. */
void derive_fluctuations(struct derivation *derivation, const json_t *name, const struct estimate *measured);
