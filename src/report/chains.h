/* Configurations in the order of their Markov chains. A chain is those of one home whose names differ in
 * their number only. */
#pragma once

#include "report/configurations.h"

struct chain {
    struct configuration *members; /* by number */
    size_t count;
    size_t left_out;           /* the first members, as the ledger's `skip` has it */
    const struct entry *place; /* gives its job, and where it lay last */
    char *pattern;             /* the members' name, with "*" for the number */
    struct folders folders;    /* all in which it was logged */
    size_t replica_set; /* the first of the ledger's `replica_sets` that matches an entry, or NO_INDEX */
    bool shares_path;   /* with a chain of another folder */
    long spacing;       /* of the numbers */
};

struct chains {
    struct chain *chains; /* by folder, job and pattern */
    size_t count;
    struct configuration *configurations; /* the members of a chain follow one another */
    size_t configuration_count;
};

/* The entries have their homes, and get their `configuration`. */
struct chains chains_create(struct ledger *ledger);
void chains_destroy(struct chains *chains);

/* A new string: its `pattern`, in the folder as that was logged. */
char *chain_name(const struct chain *chain);
