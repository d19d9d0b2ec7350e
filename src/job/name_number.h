/* The configuration's number in a file name, which is {number}.
 *
 * It is the last run of digits, except for those of suffixes such as ".stout2" and ".h5". A run is clearly a
 * number if it stands by itself, as in "conf.100", or follows a word such as "cfg" or the "n" of
 * "H101r000n100". If the last one is not, but an earlier one is, the name is ambiguous.
 *
 * A parameter with decimals that follows the number is passed over too. Unless it is as plain as in
 * "conf.100.flow0.5" the name is ambiguous, since "conf_16_b6.10" may be configuration 16 or 10. */
#pragma once

#include <stdbool.h>
#include <stddef.h>

/* Where it stands in `name`. Without digits, `length` is 0. */
const char *name_number(const char *name, size_t *length);

bool name_number_is_ambiguous(const char *name);
