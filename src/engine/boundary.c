#include "engine/boundary.h"

#include "field/transfers.h"
#include "io/history.h"
#include "io/position.h"
#include "site/raw.h"

#include <complex.h>
#include <math.h>
#include <stdlib.h>
#include <sys/param.h>

enum { SAMPLE_SITES = 512 };

struct link {
    double complex element[MAX_COLORS * MAX_COLORS]; /* by rows */
};

static int sample_time(const struct field_file *file, int which) {
    return which == SAMPLE_FIRST ? 0 : file->lattice.extent[TIME] - (which == SAMPLE_LAST ? 1 : 2);
}

static size_t sample_bytes(const struct slice_sample *sample) {
    return sample->sites * site_bytes(&sample->file->fields->encoding, sample->file->lattice.colors);
}

static bool sample_create(struct slice_sample *sample, const struct field_file *file, uint64_t most_sites,
                          struct failure *failure) {
    *sample = (struct slice_sample){.file = file, .sites = MIN(most_sites, slice_sites(&file->lattice))};
    sample->raw = malloc(sample_bytes(sample));
    return sample->raw || fail(failure, FAILURE_DATA, "%s: no memory to look at its boundary", file->path);
}

static bool sample_read(struct slice_sample *sample, struct field_file *file, int which, uint64_t most_sites,
                        struct failure *failure) {
    uint64_t offset = (uint64_t)sample_time(file, which) * stored_slice_bytes(file, 0);
    return sample_create(sample, file, most_sites, failure) &&
           field_file_peek(file, 0, offset, sample_bytes(sample), sample->raw, failure);
}

bool samples_take_passing(struct boundary_samples *samples, const struct field_file *file,
                          const struct device *device, const char *raw, int time, struct failure *failure) {
    for (int which = 0; which < SAMPLES; which++) {
        struct slice_sample *sample = &samples->of[which];
        if (!sample->raw && sample_time(file, which) == time &&
            !(sample_create(sample, file, SAMPLE_SITES, failure) &&
              drain_to_host(device, sample->raw, raw, sample_bytes(sample), failure)))
            return false;
    }
    return true;
}

bool samples_complete(struct boundary_samples *samples, struct field_file *file, struct failure *failure) {
    for (int which = 0; which < SAMPLES; which++)
        if (!samples->of[which].raw && !sample_read(&samples->of[which], file, which, SAMPLE_SITES, failure))
            return false;
    return true;
}

void samples_destroy(struct boundary_samples *samples) {
    for (int which = 0; which < SAMPLES; which++)
        free(samples->of[which].raw);
}

static struct link link_at(const struct slice_sample *sample, uint64_t site, int mu) {
    const struct encoding *encoding = &sample->file->fields->encoding;
    int colors = sample->file->lattice.colors;
    struct link link = {0};
    struct recoding task = {
        .to = link.element,
        .from =
            sample->raw + (site * DIRECTIONS + (uint64_t)mu) * (site_bytes(encoding, colors) / DIRECTIONS),
        .to_encoding = {.precision = PRECISION_DOUBLE, .big_endian = HOST_IS_BIG_ENDIAN, .rows = colors},
        .from_encoding = *encoding,
        .colors = colors};
    for (int i = 0; i < 2 * colors * colors; i++)
        recode_real(&task, 0, i);
    return link;
}

static struct link diagonal_part(struct link link, int colors) {
    for (int i = 0; i < colors * colors; i++)
        link.element[i] *= i / colors == i % colors;
    return link;
}

static bool are_close(struct link a, struct link b) {
    for (int i = 0; i < MAX_COLORS * MAX_COLORS; i++)
        if (!(cabs(a.element[i] - b.element[i]) <= UNITARITY_TOLERANCE))
            return false;
    return true;
}

enum boundary boundary_of_link(const double complex *link, int colors) {
    const double complex *u = link;
    double determinant =
        creal(colors == 2 ? u[0] * u[3] - u[1] * u[2]
                          : u[0] * (u[4] * u[8] - u[5] * u[7]) - u[1] * (u[3] * u[8] - u[5] * u[6]) +
                                u[2] * (u[3] * u[7] - u[4] * u[6]));
    return determinant > 0.5 ? BOUNDARY_PERIODIC : determinant < -0.5 ? BOUNDARY_ANTIPERIODIC : BOUNDARY_OPEN;
}

/* A slice that is zero altogether is damage, which loading it will report. */
static bool lacks_time_links(const struct slice_sample *sample) {
    for (uint64_t site = 0; site < sample->sites; site++)
        if (!are_close(link_at(sample, site, TIME), (struct link){0}) ||
            boundary_of_link(link_at(sample, site, 0).element, sample->file->lattice.colors) !=
                BOUNDARY_PERIODIC)
            return false;
    return true;
}

/* Whether the links of the first `directions` are constant and diagonal. */
static bool is_fixed(const struct slice_sample *sample, int directions) {
    for (int mu = 0; mu < directions; mu++) {
        struct link fixed = diagonal_part(link_at(sample, 0, mu), sample->file->lattice.colors);
        for (uint64_t site = 0; site < sample->sites; site++)
            if (!are_close(link_at(sample, site, mu), fixed) ||
                boundary_of_link(fixed.element, sample->file->lattice.colors) != BOUNDARY_PERIODIC)
                return false;
    }
    return true;
}

/* Unit and abelian fields are diagonal throughout, and show nothing of their boundary. */
static bool fluctuates(const struct slice_sample *sample) {
    uint64_t diagonal = 0;
    for (uint64_t site = 0; site < sample->sites; site++) {
        struct link link = link_at(sample, site, 0);
        diagonal += are_close(link, diagonal_part(link, sample->file->lattice.colors));
    }
    return diagonal < sample->sites / 2;
}

/* U_t(n)^+ U_mu(n) U_t(n + mu): the sides of a temporal plaquette but for its link on the next slice. */
static struct link temporal_staple(const struct slice_sample *sample, uint64_t site, uint64_t next, int mu) {
    int colors = sample->file->lattice.colors;
    struct link down = link_at(sample, site, TIME), along = link_at(sample, site, mu),
                up = link_at(sample, next, TIME), staple = {0};
    for (int i = 0; i < colors; i++)
        for (int k = 0; k < colors; k++) {
            double complex half = 0;
            for (int j = 0; j < colors; j++)
                half += conj(down.element[j * colors + i]) * along.element[j * colors + k];
            for (int j = 0; j < colors; j++)
                staple.element[i * colors + j] += half * up.element[k * colors + j];
        }
    return staple;
}

/* The mean of the last slice's temporal plaquettes, closed in two ways. */
struct closings {
    double count;
    double periodic; /* by slice 0, if its sample is given */
    double sf;       /* by the constant diagonal links that make it largest */
};

static struct closings close_last_slice(const struct slice_sample *last, const struct slice_sample *first) {
    const struct lattice *lattice = &last->file->lattice;
    int colors = lattice->colors;
    struct closings sums = {0};
    uint64_t stride = 1;
    for (int mu = 0; mu < SPACE_DIRECTIONS; stride *= (uint64_t)lattice->extent[mu++]) {
        double complex diagonal[MAX_COLORS] = {0};
        for (uint64_t site = 0; site < last->sites; site++) {
            int at[DIRECTIONS];
            site_position(lattice, site, at);
            uint64_t next =
                at[mu] + 1 < lattice->extent[mu] ? site + stride : site - (uint64_t)at[mu] * stride;
            if (next >= last->sites)
                continue;
            struct link staple = temporal_staple(last, site, next, mu);
            struct link closing = first ? link_at(first, site, mu) : (struct link){0};
            for (int i = 0; i < colors * colors; i++)
                sums.periodic += creal(staple.element[i] * conj(closing.element[i]));
            for (int i = 0; i < colors; i++)
                diagonal[i] += staple.element[i * colors + i];
            sums.count++;
        }
        for (int i = 0; i < colors; i++)
            sums.sf += cabs(diagonal[i]);
    }
    double norm = sums.count * colors;
    return (struct closings){sums.count, sums.periodic / norm, sums.sf / norm};
}

/* Before an SF boundary, the staples line up with its fixed links, and have nothing to do with slice 0. In a
 * periodic field it is the other way round. Fixing its gauge lines them up with both, and then the first
 * mean exceeds the second by 1/4 at most. Noise makes an excess of 1 / sqrt(count) or so. */
static bool ends_in_sf(const struct boundary_samples *samples) {
    /* A few sites settle the usual case: in an SF field this mean is zero but for noise. */
    struct slice_sample few = samples->of[SAMPLE_LAST];
    few.sites = MIN(few.sites, SAMPLE_SITES / 8);
    struct closings first = close_last_slice(&few, &samples->of[SAMPLE_FIRST]);
    if (first.periodic > first.sf && first.periodic > 4 / sqrt(first.count))
        return false;
    struct closings mean = close_last_slice(&samples->of[SAMPLE_LAST], &samples->of[SAMPLE_FIRST]);
    return fabs(mean.periodic) < mean.sf / 2 && mean.sf - mean.periodic > fmax(0.3, 4 / sqrt(mean.count));
}

enum boundary boundary_ending_in_sf(const struct boundary_samples *samples) {
    return is_fixed(&samples->of[SAMPLE_FIRST], SPACE_DIRECTIONS) ? BOUNDARY_SF : BOUNDARY_OPEN_SF;
}

enum boundary boundary_of_samples(const struct boundary_samples *samples) {
    const struct slice_sample *first = &samples->of[SAMPLE_FIRST], *last = &samples->of[SAMPLE_LAST];
    if (lacks_time_links(last))
        return BOUNDARY_OPEN;
    bool is_negated =
        boundary_of_link(link_at(last, 0, TIME).element, last->file->lattice.colors) == BOUNDARY_ANTIPERIODIC;
    enum boundary closed = is_negated ? BOUNDARY_ANTIPERIODIC : BOUNDARY_PERIODIC;
    if (!fluctuates(&samples->of[SAMPLE_LAST_BUT_ONE]))
        return closed;
    if (is_fixed(first, DIRECTIONS) && is_fixed(last, DIRECTIONS))
        return BOUNDARY_PADDED_SF;
    if (is_fixed(first, SPACE_DIRECTIONS))
        return BOUNDARY_SF;
    return history_says_open_sf(last->file->history) || ends_in_sf(samples) ? BOUNDARY_OPEN_SF : closed;
}

bool largest_sf_plaquette(struct field_file *file, double *plaquette, struct failure *failure) {
    struct slice_sample last;
    bool ok = sample_read(&last, file, SAMPLE_LAST, MAX_SLICE_SITES, failure);
    if (ok)
        *plaquette = close_last_slice(&last, NULL).sf;
    free(last.raw);
    return ok;
}

static const struct {
    const char *name;
    const char *lack; /* why its last time links cannot be used; NULL if they can */
} boundaries[] = {
    [BOUNDARY_PERIODIC] = {"periodic", NULL},
    [BOUNDARY_ANTIPERIODIC] = {"antiperiodic", NULL},
    [BOUNDARY_OPEN] = {"open", "open boundaries and stores them as zeros"},
    [BOUNDARY_SF] = {"sf", "Schroedinger-functional boundaries, so they do not lead back to slice 0"},
    [BOUNDARY_OPEN_SF] = {"open-sf",
                          "an open and a Schroedinger-functional boundary, so they do not lead back "
                          "to slice 0"},
    [BOUNDARY_PADDED_SF] = {"sf", "Schroedinger-functional boundaries, so they are no part of its lattice"},
};

const char *boundary_name(enum boundary boundary) {
    return boundaries[boundary].name;
}

bool boundary_suits(enum boundary boundary, const struct action_list *list, const char *path,
                    struct failure *failure) {
    for (const struct action *action = list->actions; action < list->actions + list->count; action++) {
        if (action->is_idle)
            continue;
        const struct stage *stage = action->stage;
        if (boundaries[boundary].lack &&
            (stage->winds_around_time || (stage->smears_in_time && boundary != BOUNDARY_OPEN)))
            return action_fail(
                action, failure, "would use the time links of the last slice, but %s has %s; %s", path,
                boundaries[boundary].lack,
                stage->winds_around_time ? "no line winds around its time"
                                         : "only spatial smearing and Coulomb gauge work on it");
        if (boundary == BOUNDARY_PADDED_SF && stage->averages_all_slices)
            return action_fail(action, failure,
                               "would average over slice 0, but %s has Schroedinger-functional boundaries as "
                               "HiRep stores them, and that slice is no part of its lattice",
                               path);
    }
    return true;
}
