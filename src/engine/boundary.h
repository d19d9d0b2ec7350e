/* Telling a configuration's boundary in time from some links of three slices, and what it rules out.
 *
 * No format states its boundary, so the links decide, and a field keeps its boundary when it is converted or
 * smeared. Open boundaries store zeros as the last time links. With the Schroedinger functional (SF), those
 * links lead to a slice of fixed diagonal links that is not stored. Slice 0 is fixed and diagonal too, or
 * else open (open-SF). HiRep stores both fixed slices, after a slice of unit links. A fixed gauge hides an
 * open-SF boundary, so there the history states it. */
#pragma once

#include "field/slab.h"
#include "plan/action_list.h"

/* The first sites of a slice, as the file encodes them. */
struct slice_sample {
    const struct field_file *file;
    uint64_t sites;
    unsigned char *raw; /* NULL until it is taken */
};

enum { SAMPLE_LAST_BUT_ONE, SAMPLE_LAST, SAMPLE_FIRST, SAMPLES };

struct boundary_samples {
    struct slice_sample of[SAMPLES];
};

/* Takes those that are of this raw slice on the device. Only so are a pipe's samples taken. */
bool samples_take_passing(struct boundary_samples *samples, const struct field_file *file,
                          const struct device *device, const char *raw, int time, struct failure *failure);
/* Reads those that are still missing. */
bool samples_complete(struct boundary_samples *samples, struct field_file *file, struct failure *failure);
void samples_destroy(struct boundary_samples *samples);

/* Of complete samples. */
enum boundary boundary_of_samples(const struct boundary_samples *samples);
/* Which of the two that openQCD has, for a field that is known to end in an SF boundary. */
enum boundary boundary_ending_in_sf(const struct boundary_samples *samples);

/* The largest mean that the last slice's temporal plaquettes can have with any constant diagonal links after
 * that slice. The links that a field was generated with come close to it. Reads the whole slice. */
bool largest_sf_plaquette(struct field_file *file, double *plaquette, struct failure *failure);

/* The boundary that a time link would stand for, by its determinant of 1, -1 or 0. */
enum boundary boundary_of_link(const double _Complex *link, int colors);

/* As the log has it. */
const char *boundary_name(enum boundary boundary);

/* Fails for the first action that this one rules out. */
bool boundary_suits(enum boundary boundary, const struct action_list *list, const char *path,
                    struct failure *failure);
