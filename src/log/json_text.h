/* JSON values as text. Unlike Jansson's own, which prints 0.1 with 17 digits, a real has the fewest that give
 * it back exactly, and a string need not be UTF-8 (make it with json_string_nocheck). */
#pragma once

#include <jansson.h>
#include <stdio.h>

/* On one line, without blanks or a newline. */
void json_print(FILE *stream, json_t *value);

/* An object without its braces. */
void json_print_members(FILE *stream, json_t *object);

/* A new string, in which each byte that is not UTF-8 has become the four characters \xNN. */
char *text_as_utf8(const char *bytes);
