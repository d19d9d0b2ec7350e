/* What to tell someone who typed a name that does not exist. */
#pragma once

/* A new string: `did you mean "x"? The choices are x, y, z`, without the question if none of the
 * NULL-terminated `names` is near. */
char *spelling_advice(const char *typed, const char *const *names);
