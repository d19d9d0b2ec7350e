/* What `smearctl bench` times: a short job for each stage. */
#pragma once

#include <stdbool.h>
#include <stddef.h>

struct bench_case {
    const char *name;
    const char *stages;
    const char *timed; /* the stage whose time counts; NULL for the whole configuration */
    int steps;         /* that the time is divided by */
    /* The links and colour vectors per site that a step reads or writes, if it touches each once. */
    int links, vectors;
    bool one_slice; /* on the sites of one slice only */
};

extern const struct bench_case bench_cases[];
extern const size_t bench_case_count;
