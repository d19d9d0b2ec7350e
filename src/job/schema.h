/* The embedded schema, configs/job.xsd: libxml2's validation against it, and its vocabulary, so that
 * the names in messages are written down nowhere else. */
#pragma once

#include "base/failure.h"

#include <libxml/tree.h>

/* A part of the schema (the declaration of an element or attribute) is a node of its XML. */
typedef const xmlNode declaration;

enum { SCHEMA_MAX_NAMES = 31 };

struct vocabulary {
    size_t count;
    const char *names[SCHEMA_MAX_NAMES + 1]; /* NULL-terminated */
    declaration *declarations[SCHEMA_MAX_NAMES];
};

enum vocabulary_kind { SCHEMA_CHILDREN, SCHEMA_ATTRIBUTES, SCHEMA_KEYWORDS };

/* To be released with xmlFreeDoc. Its root element declares the one child <job>. */
xmlDoc *schema_load(void);

/* The children or attributes that an element takes, or the keywords that an attribute takes. */
struct vocabulary schema_vocabulary(declaration *owner, enum vocabulary_kind kind);
/* NULL if `name` is not in it. */
declaration *vocabulary_find(const struct vocabulary *vocabulary, const char *name);

/* Whether the attribute is of the named type, or of one that restricts it. */
bool schema_has_type(declaration *attribute, const char *type);
bool schema_requires(declaration *attribute);

/* The name of the outermost element that takes a child `name`; NULL if none does. */
const char *schema_home(const xmlDoc *schema, const char *name);

bool schema_validate(xmlDoc *job, const char *file, struct failure *failure);
