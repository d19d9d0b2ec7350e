/* The report as text, for people. */
#pragma once

#include <jansson.h>

/* Prints what summary_create made to standard output. */
void table_print(json_t *summary);
