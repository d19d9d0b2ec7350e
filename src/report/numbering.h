/* Which digits of a name count the configurations. The others, such as a coupling or the number of a
 * replica, tell chains apart. To take one of those for the count would average different ensembles, so
 * digits must look like a count, as well as vary, to be preferred to those of {number}. */
#pragma once

#include <stddef.h>

struct digits {
    size_t offset, length; /* 0 and 0 if the name has no count */
};

/* A new string: the name with "0" for each run of digits. */
char *name_shape(const char *name);

/* Finds the count in each of `count` names, at least one, which have one shape. */
void numbering_find(const char *const *names, size_t count, struct digits *numbers);
