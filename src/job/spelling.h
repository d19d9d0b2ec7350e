/* Text as people type it: misspelt, or pasted from a page. */
#pragma once

/* A new string: `did you mean "x"? The choices are x, y, z`, without the question if none of the
 * NULL-terminated `names` is near. */
char *spelling_advice(const char *typed, const char *const *names);

/* Overwrites each no-break space, which only looks like a blank, with blanks. */
void blank_no_break_spaces(char *text);
