/* A job's bytes, in any encoding, to libxml2's tree; and libxml2's errors to failures. */
#pragma once

#include "base/failure.h"

#include <libxml/tree.h>
#include <libxml/xmlerror.h>

/* Refuses a DOCTYPE, so that no entity is ever expanded or fetched, and text other than blanks. May rearrange
 * `bytes`, which end in a NUL. Every failure is FAILURE_USAGE. */
xmlDoc *xml_parse(char *bytes, size_t size, const char *file, struct failure *failure);

#if LIBXML_VERSION >= 21200
typedef const xmlError xml_error;
#else
typedef xmlError xml_error;
#endif

struct xml_errors {
    const char *file;
    struct failure *failure;
};

/* A structured error handler whose context is a `struct xml_errors`. */
void xml_record_error(void *context, xml_error *error);
