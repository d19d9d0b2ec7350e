/* Reading a stage's attributes. Each value read, or its default, is also noted in `stage->resolved`,
 * from which the log, the fingerprint and the files' history are made. */
#pragma once

#include "job/stage.h"

enum { MAX_SMEARING_STEPS = 1000000 };

/* Attributes without a default. */
bool parameter_real(struct stage *stage, const char *name, double *value, struct failure *failure);
bool parameter_integer(struct stage *stage, const char *name, long least, long most, long *value,
                       struct failure *failure);

/* `value` holds the default. */
bool parameter_optional_real(struct stage *stage, const char *name, double *value, struct failure *failure);
bool parameter_optional_integer(struct stage *stage, const char *name, long least, long most, long *value,
                                struct failure *failure);
int parameter_keyword(struct stage *stage, const char *name, const char *const *keywords, int absent);

/* For an attribute that is added to a released element. It is noted only where it differs from its default,
 * so jobs that do not use it keep their fingerprints. The default must mean what the element did before. */
int parameter_added_keyword(struct stage *stage, const char *name, const char *const *keywords, int absent);

/* "false" or "true", likewise. */
bool parameter_added_switch(struct stage *stage, const char *name);

/* Whether an attribute that has been read is absent, and so takes its value from a stored file. It is then
 * noted as "stored", but keeps its place in the fingerprint with the default that it has elsewhere. */
bool parameter_left_to_input(struct stage *stage, const char *name);

/* The attributes that many elements share. */
bool parameter_steps(struct stage *stage, struct failure *failure);
void parameter_label(struct stage *stage);
/* The `read` of a measurement that has no other attribute. */
bool read_label_only(struct stage *stage, struct failure *failure);
/* "spatial" or "all": SPATIAL_LINKS or ALL_LINKS. */
unsigned parameter_directions(struct stage *stage, const char *name, unsigned absent);
/* 0 if it is absent, and so is the default. */
enum precision parameter_precision(struct stage *stage, enum precision absent);
/* A pattern that may use the `allowed` placeholders, besides those that are known everywhere. */
bool parameter_path(struct stage *stage, const char *name, unsigned allowed, const char **pattern,
                    struct failure *failure);

/* Which of the NULL-terminated `names` is given: exactly one must be. `choices` lists them for the user. */
bool parameter_one_of(const struct stage *stage, const char *const *names, const char *choices, int *given,
                      struct failure *failure);
/* Fails if the attribute is given; `reason` completes "takes no NAME ...". */
bool parameter_refuse(const struct stage *stage, const char *name, const char *reason,
                      struct failure *failure);

/* Notes what a parameter is in another code's convention: null if it has no finite value there. */
void note_equivalent(struct stage *stage, const char *name, double value);

/* Whether the stage has unstable="allow". That decides no result, so it is not in `resolved`. */
bool parameter_allows_unstable(const struct stage *stage);
