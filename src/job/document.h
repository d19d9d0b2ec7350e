/* A job's XML, checked against the embedded schema and turned into a tree of elements. */
#pragma once

#include "job/element.h"

struct job_text {
    const char *path;   /* a job file, or NULL */
    const char *stages; /* else the text given with -e: stages, or a whole <job> */
    size_t definition_count;
    const char *const *definitions; /* "NAME=VALUE" */
};

/* The root, <job>; its elements point to `text->path`. Every failure is FAILURE_USAGE. */
struct element *document_read(const struct job_text *text, struct failure *failure);
void document_free(struct element *root);
